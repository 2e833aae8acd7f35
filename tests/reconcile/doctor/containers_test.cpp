#include <string>
#include <vector>

#include "chartcache/base/yaml.hpp"
#include "reconcile/doctor/checks/pods.hpp"
#include "tests/reconcile/findings.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

Finding diagnose(const std::string& status, const std::string& events) {
  ClusterSnapshot snapshot{.now = io::parse_time("2030-01-01T12:00:00Z").value_or(io::Time())};
  snapshot.warnings["Pod/web"] = io::parse_yaml("[" + events + "]").items();
  return diagnose_pod(io::parse_yaml("{metadata: {name: web}, status: {" + status + "}}"), snapshot)
      .value_or(Finding{.id = "check-not-run"});
}

TEST(Containers, AProbeThatKillsIsNotACrash) {
  struct Row {
    std::string end, probe, container, id;
  };
  const std::vector<Row> rows{
      {"exitCode: 137", "Liveness", "main", "probe-failed"},
      {"exitCode: 0", "Startup", "main", "probe-failed"},
      {"exitCode: 1", "Liveness", "main", "crash-loop"},
      {"exitCode: 137, reason: OOMKilled", "Liveness", "main", "crash-loop"},
      {"exitCode: 137", "Readiness", "main", "crash-loop"},
      {"exitCode: 137", "Liveness", "other", "crash-loop"}};
  for (const auto& [end, probe, container, id] : rows) {
    const Finding finding =
        diagnose("containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff}}, "
                 "lastState: {terminated: {" +
                     end + "}}}]",
                 "{message: '" + probe +
                     " probe failed: no', involvedObject: {fieldPath: 'spec.containers{" +
                     container + "}'}}");
    EXPECT_EQ(id_of(finding), id) << end << ", " << probe << ", " << container;
  }
}

TEST(Containers, TheInitContainerThatHangsIsNamedAndNotASidecar) {
  const Finding finding = diagnose(
      "phase: Pending, conditions: [{type: Initialized, status: 'False'}], initContainerStatuses: ["
      "{name: sidecar, state: {running: {}}}, {name: wait, state: {running: {startedAt: "
      "'2030-01-01T11:00:00Z'}}}, "
      "{name: later, state: {waiting: {reason: PodInitializing}}}]",
      "");
  EXPECT_EQ(id_of(finding), "init-not-finished");
  EXPECT_TRUE(fix_of(finding).ends_with("kubectl logs web -c wait"));
}

TEST(Containers, NoEventIsQuotedTwice) {
  const Finding finding = diagnose(
      "containerStatuses: [{state: {waiting: {reason: ImagePullBackOff, message: Back-off pulling "
      "a}}}]",
      "{reason: Failed, message: not found}, {reason: Failed, message: 'Error: ErrImagePull'}, "
      "{reason: Failed, message: not found}, {reason: BackOff, message: Back-off pulling a}");
  EXPECT_EQ(finding.evidence, "ImagePullBackOff: Back-off pulling a\nevent Failed: not found");
}

} // namespace
} // namespace reconcile
