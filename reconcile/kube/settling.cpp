#include "reconcile/kube/settling.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

using io::Value;

std::string selector_of(const Value& workload) {
  const Value& selector = workload["spec"]["selector"];
  io::Strings terms;
  for (const auto& [key, value] : selector["matchLabels"].members())
    terms.push_back(key + "=" + value.text());
  for (const auto& term : selector["matchExpressions"].items()) {
    io::Strings values;
    for (const auto& value : term["values"].items()) values.push_back(value.text());
    const std::string operation = io::lowercase(term["operator"].text());
    terms.push_back(values.empty() ? (operation == "exists" ? "" : "!") + term["key"].text()
                                   : fmt::format("{} {} ({})", term["key"].text(), operation,
                                                 io::join(values, ",")));
  }
  return io::join(terms, ",");
}

Resource pods_beside(const Value& workload) {
  return {"v1", "pods", workload["metadata"]["namespace"].text()};
}

Selection running_pods_of(const Value& workload) {
  return {.labels = selector_of(workload), .fields = "status.phase=Running"};
}

// A Job's pod may have the same labels.
bool should_keep_running(const Value& pod) {
  return pod["spec"]["restartPolicy"].text() == "Always" &&
         !pod["metadata"].has("deletionTimestamp");
}

} // namespace

std::vector<Unready> Settling::look(ClusterReader& reader, LiveObjects& objects,
                                    const Objects& workloads,
                                    const std::string& release_namespace) {
  std::vector<Unready> unsettled;
  if (time_ == io::Duration::zero()) return unsettled;
  const auto once = reader.read_once();
  Objects watched = workloads;
  std::erase_if(watched, [](const auto& each) { return !each.first.is_workload(); });
  watched = objects.find_all(watched, release_namespace);
  std::erase_if(watched, [](const auto& each) { return each.second["spec"]["paused"].is_true(); });
  for (const auto& [key, live] : watched)
    reader.read_list_ahead(pods_beside(live), running_pods_of(live));

  for (const auto& [key, live] : watched) {
    std::optional<std::string> reason;
    bool has_settled_pod = false;
    for (const auto& pod : reader.list(pods_beside(live), running_pods_of(live))) {
      if (!should_keep_running(pod)) continue;
      bool has_settled = true;
      for (const auto& container : pod["status"]["containerStatuses"].items()) {
        auto found = why_unsettled(pod, container, reader.now());
        has_settled = has_settled && !found;
        if (found) reason = std::move(found);
      }
      has_settled_pod = has_settled_pod || has_settled;
    }
    if (reason) unsettled.push_back({key, *reason, live, has_settled_pod});
  }
  return unsettled;
}

std::optional<std::string> Settling::why_unsettled(const Value& pod, const Value& container,
                                                   io::Time now) {
  const auto time_in = [](const Value& value) {
    return io::parse_time(value.text()).value_or(io::Time());
  };
  const std::string& name = container["name"].text();
  const std::int64_t restarts = container["restartCount"].integer();
  const Value& running = container["state"]["running"];
  const bool is_new = time_in(pod["metadata"]["creationTimestamp"]) >= changed_at_ ||
                      (restarts > 0 && now - time_in(running["startedAt"]) < time_);

  const auto [entry, is_first_look] =
      watches_.try_emplace(pod["metadata"]["uid"].text() + "/" + name, Watch{restarts});
  Watch& watch = entry->second;
  if ((is_first_look && is_new) || restarts != watch.restarts || !running.is_map())
    watch = {restarts, io::Stopwatch()};
  if (!watch.running || watch.running->elapsed() >= time_) return std::nullopt;
  return fmt::format(
      "container {} has not run for {} yet{}", name, io::format_duration(time_),
      restarts == 0 ? "" : ", after " + io::counted(static_cast<std::size_t>(restarts), "restart"));
}

} // namespace reconcile
