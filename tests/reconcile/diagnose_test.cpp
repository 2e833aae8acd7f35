#include "chartcache/io/yaml.hpp"
#include "reconcile/diagnose/pods.hpp"
#include "reconcile/diagnose/rollout.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

TEST(Rollout, SaysWhatIsStillAwaited) {
  // clang-format off
  const Rows rows{
    {"kind: Deployment, status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}", ""},
    {"kind: Deployment, spec: {replicas: 0}", ""},
    {"kind: Deployment, metadata: {generation: 2}, status: {observedGeneration: 1}", "its controller has not seen the change"},
    {"kind: Deployment, spec: {replicas: 3}, status: {updatedReplicas: 1}", "1 of 3 pods updated"},
    {"kind: Deployment, status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}", "old pods still serve in place of the new"},
    {"kind: Deployment, status: {replicas: 1, updatedReplicas: 1}", "0 of 1 pods ready"},
    {"kind: StatefulSet, spec: {updateStrategy: {type: OnDelete}}, status: {readyReplicas: 1}", ""},
    {"kind: StatefulSet, status: {readyReplicas: 1}", "0 of 1 pods updated"},
    {"kind: DaemonSet, status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1}", "1 of 2 pods ready"},
    {"kind: Job, status: {conditions: [{type: Complete, status: 'True'}]}", ""},
    {"kind: Job, status: {conditions: [{type: Failed, status: 'True', reason: Limit}]}", "failed: Limit"},
  };
  // clang-format on
  for (const auto& [workload, reason] : rows) {
    EXPECT_EQ(unreadiness_of(io::parse_yaml("{" + workload + "}")).value_or(""), reason)
        << workload;
  }
}

TEST(Pods, TheCauseIsNamed) {
  // clang-format off
  const Rows rows{
    {"conditions: [{type: Ready, status: 'True'}]", ""},
    {"phase: Succeeded", ""},
    {"conditions: [{type: PodScheduled, status: 'False'}]", "pod-unschedulable"},
    {"initContainerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]", "image-pull"},
    {"containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]", "crash-loop"},
    {"containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]", "container-config"},
    {"phase: Pending", "mount-failed"},
    {"phase: Running", "pod-not-ready"},
  };
  // clang-format on
  const std::vector events{io::parse_yaml("{reason: FailedMount, message: no such secret}")};
  for (const auto& [status, id] : rows) {
    const auto finding = diagnose_pod(io::parse_yaml("status: {" + status + "}"), events);
    EXPECT_EQ(finding.value_or(Finding()).id, id) << status;
  }
}

} // namespace
} // namespace reconcile
