#include "reconcile/rancher/operations.hpp"

#include <algorithm>

#include "chartcache/chart/version.hpp"
#include "reconcile/rancher/settings.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

io::Time time_in(const io::Value& value) {
  return io::parse_time(value.text()).value_or(io::Time());
}

RancherOperation operation_in(const io::Value& pod) {
  RancherOperation operation{.pod = pod["metadata"]["name"].text(),
                             .began = time_in(pod["metadata"]["creationTimestamp"])};
  const std::string& phase = pod["status"]["phase"].text();
  if (phase == "Succeeded" || phase == "Failed") operation.ended = io::Time();
  for (const auto& container : pod["status"]["containerStatuses"].items()) {
    const io::Value& end = container["state"]["terminated"];
    if (container["name"].text() != "helm") continue;
    const io::Value& state = end.is_map() ? end : container["state"]["running"];
    operation.began = std::max(operation.began, time_in(state["startedAt"]));
    if (!end.is_map()) continue;
    operation.ended = time_in(end["finishedAt"]);
    operation.has_failed = end["exitCode"].integer() != 0;
  }
  return operation;
}

struct HelmCommand {
  ReleaseId release;
  std::string version;
  std::string timeout;
};

// Rancher fills in no chart and no version, and names only the last release. But status.command
// has the words of each Helm: `helm`, the verb, --flag=value words, the release and the chart.
std::vector<HelmCommand> commands_in(const io::Value& operation) {
  const io::Value& status = operation["status"];
  const HelmCommand unnamed{{status["namespace"].text()}};
  std::vector<HelmCommand> commands{unnamed};
  int operands = 0;
  for (const auto& item : status["command"].items()) {
    const std::string& word = item.text();
    const std::string value = word.substr(word.find('=') + 1);
    HelmCommand& command = commands.back();
    if (word.starts_with("--namespace=")) command.release.ns = value;
    if (word.starts_with("--version=")) command.version = value;
    if (word.starts_with("--timeout=")) command.timeout = value;
    if (word == ";") {
      commands.push_back(unnamed);
      operands = 0;
    } else if (!word.starts_with('-') && ++operands == 3 && is_release_name(word)) {
      command.release.name = word;
    }
  }
  if (commands.back().release.name.empty())
    commands.back().release.name = status["releaseName"].text();
  return commands;
}

Resource all_operations() { return {"catalog.cattle.io/v1", "operations"}; }

Resource ranchers_pods() { return {"v1", "pods", std::string(rancher::system_namespace)}; }

// `operations` keeps what was read before a failure.
void collect_operations(ClusterReader& reader, std::vector<RancherOperation>& operations) {
  const auto once = reader.read_once();
  read_operations_ahead(reader);
  reader.for_each(ranchers_pods(), {}, [&](const io::Value& pod) {
    if (pod["metadata"]["name"].text().starts_with("helm-operation-"))
      operations.push_back(operation_in(pod));
  });
  if (operations.empty()) return;
  reader.for_each(all_operations(), {}, [&](const io::Value& object) {
    const auto found =
        std::ranges::find(operations, object["status"]["podName"].text(), &RancherOperation::pod);
    if (found == operations.end()) return;
    RancherOperation operation = *found;
    operations.erase(found);
    for (const auto& command : commands_in(object)) {
      operation.release = command.release;
      operation.version = command.version;
      operations.push_back(operation);
    }
  });
  std::ranges::stable_sort(operations, {}, &RancherOperation::began);
}

} // namespace

void read_operations_ahead(ClusterReader& reader) {
  reader.read_list_ahead(ranchers_pods(), {});
  reader.read_list_ahead(all_operations(), {});
}

std::vector<RancherOperation> read_all_rancher_operations(ClusterReader& reader) {
  std::vector<RancherOperation> operations;
  rancher::read_if_installed(reader, [&] { collect_operations(reader, operations); });
  return operations;
}

std::vector<RancherOperation> read_rancher_operations(ClusterReader& reader) {
  std::vector<RancherOperation> operations;
  try {
    collect_operations(reader, operations);
  } catch (const Forbidden&) {
    return operations; // A pod whose Operation we may not read can be about any release.
  }
  return operations;
}

std::optional<io::Duration> read_operation_timeout(ClusterReader& reader, const Release& release) {
  std::optional<io::Duration> longest;
  reader.for_each(all_operations(), {}, [&](const io::Value& object) {
    for (const auto& command : commands_in(object)) {
      if (command.release == release.id &&
          chartcache::same_version(command.version, release.newest()->version))
        longest = std::max(longest, io::try_parse_duration(command.timeout));
    }
  });
  return longest;
}

io::Strings running_on(const ReleaseId& id, const std::vector<RancherOperation>& operations) {
  io::Strings pods;
  for (const auto& operation : operations) {
    if (!operation.ended && operation.may_concern(id) &&
        std::ranges::count(pods, operation.pod) == 0)
      pods.push_back(operation.pod);
  }
  return pods;
}

} // namespace reconcile
