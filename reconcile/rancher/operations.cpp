#include "reconcile/rancher/operations.hpp"

#include <algorithm>

#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

// An Operation that names no release yet may be about any.
bool concerns(const io::Value& status, const ReleaseId& id) {
  const std::string& release = status["releaseName"].text();
  const std::string& ns = status["namespace"].text();
  return release.empty() || (release == id.name && (ns.empty() || ns == id.ns));
}

// After Helm has failed or been killed, the pod's other container keeps it Running for an hour.
bool helm_has_ended(const io::Value& pod) {
  return std::ranges::any_of(pod["status"]["containerStatuses"].items(), [](const io::Value& each) {
    return each["name"].text() == "helm" && each["state"].has("terminated");
  });
}

} // namespace

io::Strings rancher_operations_on(ClusterReader& reader, const ReleaseId& id) {
  io::Strings pods;
  const Selection unfinished{.fields = "status.phase!=Succeeded,status.phase!=Failed"};
  reader.for_each({"v1", "pods", std::string(rancher::system_namespace)}, unfinished,
                  [&](const io::Value& pod) {
                    const std::string& name = pod["metadata"]["name"].text();
                    if (name.starts_with("helm-operation-") && !helm_has_ended(pod))
                      pods.push_back(name);
                  });
  if (pods.empty()) return pods;
  reader.for_each({"catalog.cattle.io/v1", "operations"}, {}, [&](const io::Value& operation) {
    const io::Value& status = operation["status"];
    if (!concerns(status, id)) std::erase(pods, status["podName"].text());
  });
  return pods;
}

} // namespace reconcile
