#include "reconcile/rancher/operations.hpp"

#include <algorithm>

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
    if (container["name"].text() != "helm" || !end.is_map()) continue;
    operation.ended = time_in(end["finishedAt"]);
    operation.has_failed = end["exitCode"].integer() != 0;
  }
  return operation;
}

} // namespace

std::vector<RancherOperation> read_rancher_operations(ClusterReader& reader) {
  std::vector<RancherOperation> operations;
  reader.for_each({"v1", "pods", std::string(rancher::system_namespace)}, {},
                  [&](const io::Value& pod) {
                    if (pod["metadata"]["name"].text().starts_with("helm-operation-"))
                      operations.push_back(operation_in(pod));
                  });
  if (operations.empty()) return operations;

  reader.for_each({"catalog.cattle.io/v1", "operations"}, {}, [&](const io::Value& object) {
    const io::Value& status = object["status"];
    const auto found =
        std::ranges::find(operations, status["podName"].text(), &RancherOperation::pod);
    if (found == operations.end()) return;
    found->release = {status["namespace"].text(), status["releaseName"].text()};
    found->version = status["version"].text();
  });
  std::ranges::stable_sort(operations, {}, &RancherOperation::began);
  return operations;
}

io::Strings running_on(const ReleaseId& id, const std::vector<RancherOperation>& operations) {
  io::Strings pods;
  for (const auto& operation : operations) {
    if (!operation.ended && operation.may_concern(id)) pods.push_back(operation.pod);
  }
  return pods;
}

} // namespace reconcile
