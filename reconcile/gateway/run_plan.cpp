#include "reconcile/gateway/run_plan.hpp"

namespace reconcile {
namespace {

int int_of(const io::Value& value) { return static_cast<int>(value.integer()); }

io::Value shown_to_value(const ShownRevision& shown) {
  io::Value hooks = io::Value::list();
  for (const auto& hook : shown.hooks) hooks.append(hook.manifest);
  return io::Value::map({{"number", shown.number}, {"manifest", shown.manifest}, {"hooks", hooks}});
}

ShownRevision shown_from(const io::Value& value) {
  ShownRevision shown{int_of(value["number"]), value["manifest"].text()};
  for (const auto& hook : value["hooks"].items()) shown.hooks.push_back({hook.text()});
  return shown;
}

// A line each, since there are several for each object, and a value takes much more memory.
std::string reads_to_text(const std::vector<ApiRead>& reads) {
  std::string text;
  for (const auto& read : reads) text += read.target + ' ' + read.accept + '\n';
  return text;
}

std::vector<ApiRead> reads_from(const std::string& text) {
  std::vector<ApiRead> reads;
  for (const auto& line : io::split(text, '\n')) {
    if (const auto space = line.find(' '); space != std::string::npos)
      reads.push_back({line.substr(0, space), line.substr(space + 1)});
  }
  return reads;
}

} // namespace

io::Value to_value(const RunPlan& plan) {
  const auto& [records, limits, idle] = plan;
  io::Value deletable = io::Value::list();
  for (const auto& [kind, name, group, ns] : limits.deletable)
    deletable.append(io::Value::list_of({kind, name, group, ns}));
  io::Value doubtful = io::Value::list();
  for (const auto& [method, target, type, body] : limits.doubtful)
    doubtful.append(io::Value::list_of({method, target, type, body}));
  return io::Value::map(
      {{"namespace", records.id.ns},
       {"name", records.id.name},
       {"inSecrets", records.storage == Storage::secret},
       {"compared", shown_to_value(records.shown.compared)},
       {"goal", shown_to_value(records.shown.goal)},
       {"leaseNamespace", limits.lease.ns},
       {"leaseName", limits.lease.name},
       {"revision", limits.revision},
       {"newest", limits.newest},
       {"newestVersion", limits.newest_version},
       {"deletable", deletable},
       {"idleWrites", io::Value::list_of({idle.digests.begin(), idle.digests.end()})},
       {"doubtful", doubtful},
       {"needsWorkingPods", limits.needs_working_pods},
       {"reads", reads_to_text(limits.reads)}});
}

RunPlan run_plan_from(const io::Value& value) {
  RunPlan plan{{.id = {value["namespace"].text(), value["name"].text()},
                .storage = value["inSecrets"].is_true() ? Storage::secret : Storage::config_map,
                .shown = {shown_from(value["compared"]), shown_from(value["goal"])}},
               {.lease = {value["leaseNamespace"].text(), value["leaseName"].text()},
                .revision = int_of(value["revision"]),
                .newest = int_of(value["newest"]),
                .newest_version = value["newestVersion"].text()}};
  const auto part = [](const io::Value& list, std::size_t i) { return list.items().at(i).text(); };
  for (const auto& key : value["deletable"].items())
    plan.limits.deletable.insert({part(key, 0), part(key, 1), part(key, 2), part(key, 3)});
  plan.limits.reads = reads_from(value["reads"].text());
  for (const auto& digest : value["idleWrites"].items())
    plan.idle_writes.digests.insert(digest.text());
  for (const auto& write : value["doubtful"].items())
    plan.limits.doubtful.push_back(
        {part(write, 0), part(write, 1), part(write, 2), part(write, 3)});
  plan.limits.needs_working_pods = value["needsWorkingPods"].is_true();
  return plan;
}

} // namespace reconcile
