#include "reconcile/doctor/checks/cluster.hpp"

#include "reconcile/doctor/checks/object.hpp"

namespace reconcile {

std::optional<Finding> diagnose_node(const io::Value& node, const ClusterSnapshot& snapshot) {
  const io::Value& ready = condition_of(node, "Ready");
  if (!snapshot.has_lasted(ready["lastTransitionTime"])) return std::nullopt;
  return Finding{.id = "node-not-ready",
                 .subject = "node " + path_of(node),
                 .message = "The node is not ready, so its pods are not ready either.",
                 .evidence = reason_and_message(ready),
                 .fix = {"See whether it is up, and read its kubelet's log:",
                         kubectl_on(node, {"describe", "node"})}};
}

} // namespace reconcile
