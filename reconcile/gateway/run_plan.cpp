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

} // namespace

io::Value to_value(const RunPlan& plan) {
  const auto& [records, limits, idle] = plan;
  io::Value deletable = io::Value::list();
  for (const auto& [kind, name, group, ns] : limits.deletable)
    deletable.append(io::Value::list_of({kind, name, group, ns}));
  io::Value reads = io::Value::list();
  for (const auto& [target, accept] : limits.reads)
    reads.append(io::Value::list_of({target, accept}));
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
       {"reads", reads}});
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
  for (const auto& read : value["reads"].items())
    plan.limits.reads.push_back({part(read, 0), part(read, 1)});
  for (const auto& digest : value["idleWrites"].items())
    plan.idle_writes.digests.insert(digest.text());
  for (const auto& write : value["doubtful"].items())
    plan.limits.doubtful.push_back(
        {part(write, 0), part(write, 1), part(write, 2), part(write, 3)});
  plan.limits.needs_working_pods = value["needsWorkingPods"].is_true();
  return plan;
}

} // namespace reconcile
