#include "reconcile/doctor/checks/upgrade_phase.hpp"

#include <string>
#include <vector>

#include "chartcache/base/yaml.hpp"
#include "tests/reconcile/findings.hpp"
#include "tests/reconcile/memory_cluster.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

ClusterSnapshot at_nodes(const std::string& drained_at) {
  MemoryCluster cluster;
  cluster.put({"harvesterhci.io/v1beta1", "upgrades", harvester_namespace}, io::parse_yaml(R"(
    metadata: {name: up, labels: {harvesterhci.io/latestUpgrade: 'true', harvesterhci.io/upgradeState: UpgradingNodes}}
    status:
      conditions:
        - {type: LogReady, status: 'False', reason: Disabled, lastUpdateTime: '2030-01-01T08:00:00Z'}
        - {type: SystemServicesUpgraded, status: 'True', lastUpdateTime: '2030-01-01T10:00:00Z'}
      nodeStatuses: {a: {state: Succeeded}, b: {state: Pre-drained}, c: {state: Images preloaded}})"));
  ClusterSnapshot snapshot{.now = io::parse_time("2030-01-01T12:00:00Z").value_or(io::Time()),
                           .grace = std::chrono::minutes(30),
                           .upgrade = read_unfinished_upgrade(cluster),
                           .cordoned_nodes = {"b", "c"}};
  note_node_step(
      io::parse_yaml("{metadata: {labels: {harvesterhci.io/upgrade: up, harvesterhci.io/node: b}}, "
                     "status: {completionTime: '2030-01-01T" +
                     drained_at + ":00Z'}}"),
      snapshot);
  return snapshot;
}

TEST(UpgradePhase, NamesThePhaseTheNodeAndTheTimes) {
  const ClusterSnapshot snapshot = at_nodes("11:15");
  const Finding finding = describe_upgrade_phase(snapshot).value_or(Finding{.id = "check-not-run"});
  EXPECT_TRUE(finding.message.starts_with("The upgrade has been in phase 4 (nodes) for 2h"))
      << finding.message;
  EXPECT_EQ(finding.evidence,
            "node b is \"Pre-drained\" for 45m: its pods are evicted, and RKE2 is upgraded");
  EXPECT_EQ(nodes_being_drained(snapshot), io::Strings{"b"});
}

TEST(UpgradePhase, LoggingThatWasTurnedOffIsNoFailure) {
  EXPECT_EQ(
      at_nodes("11:15").upgrade.value_or(HarvesterUpgrade{.failures = {"none read"}}).failures,
      io::Strings());
}

TEST(Drains, ABudgetHoldsThePodsThatTheApiServerWouldNotEvict) {
  struct Row {
    std::string budget;
    std::string pod_metadata;
    std::string ready;
    bool is_held;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"spec: {selector: {matchLabels: {app: vm}}}", "", "True", true},
    {"spec: {selector: {}}", "", "True", true},
    {"spec: {}", "", "True", false},
    {"spec: {selector: {matchLabels: {app: db}}}", "", "True", false},
    {"spec: {selector: {matchExpressions: [{key: app, operator: In, values: [db, vm]}, {key: x, operator: DoesNotExist}]}}", "", "True", true},
    {"spec: {selector: {matchExpressions: [{key: app, operator: NotIn, values: [vm]}]}}", "", "True", false},
    {"spec: {selector: {}}, status: {disruptionsAllowed: 1}", "", "True", false},
    {"spec: {selector: {}}", "namespace: other", "True", false},
    {"spec: {selector: {}}", "ownerReferences: [{kind: DaemonSet}]", "True", false},
    {"spec: {selector: {}}, status: {currentHealthy: 1, desiredHealthy: 1}", "", "False", false},
    {"spec: {selector: {}}, status: {desiredHealthy: 1}", "", "False", true},
    {"spec: {selector: {}, unhealthyPodEvictionPolicy: AlwaysAllow}, status: {desiredHealthy: 1}", "", "False", false},
  };
  // clang-format on
  for (const auto& [budget, metadata, ready, is_held] : rows) {
    const io::Value pod =
        io::parse_yaml("{metadata: {labels: {app: vm}, " + metadata +
                       "}, spec: {nodeName: b}, "
                       "status: {phase: Running, conditions: [{type: Ready, status: '" +
                       ready + "'}]}}");
    const auto severity = [&, budgets = std::vector{io::parse_yaml("{" + budget + "}")}](
                              const std::string& drained_at) {
      const auto finding = check_eviction(pod, budgets, at_nodes(drained_at));
      return finding ? name_of(finding->severity) : "";
    };
    EXPECT_EQ(severity("11:15"), is_held ? "blocker" : "") << budget << metadata;
    EXPECT_EQ(severity("11:55"), is_held ? "note" : "") << budget << metadata;
  }
}

} // namespace
} // namespace reconcile
