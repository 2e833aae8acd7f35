#include <map>
#include <string>
#include <vector>

#include "chartcache/base/yaml.hpp"
#include "reconcile/doctor/checks/bundles.hpp"
#include "reconcile/doctor/checks/managed_charts.hpp"
#include "reconcile/doctor/fleet_checks.hpp"
#include "tests/reconcile/findings.hpp"
#include "tests/reconcile/memory_cluster.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

ClusterSnapshot idle_at_noon() {
  return {.now = io::parse_time("2030-01-01T12:00:00Z").value_or(io::Time()),
          .grace = std::chrono::minutes(3),
          .knows_upgrade = true};
}

std::string all_of(const Finding& finding) {
  return finding.message + "\n" + finding.evidence + "\n" + fix_of(finding);
}

io::Value bundle(const std::string& name, const std::string& summary,
                 const std::string& spec = "") {
  const std::string owner =
      name.starts_with("mcc-") ? "{kind: ManagedChart, name: " + name.substr(4) + "}" : "";
  return io::parse_yaml("{metadata: {ownerReferences: [" + owner + "], name: " + name +
                        ", namespace: fleet-local}, spec: {defaultNamespace: apps, " + spec +
                        "}, status: {summary: {desiredReady: 1, " + summary + "}}}");
}

std::string error(const std::string& message) {
  return "errApplied: 1, nonReadyResources: [{message: '" + message + "'}]";
}

std::string drift(const std::string& objects) {
  return "modified: 1, nonReadyResources: [{modifiedStatus: [" + objects + "]}]";
}

struct Stall {
  std::string name;
  io::Value bundle;
  io::Strings said;
  std::string not_said = "issues/";
};

TEST(Bundles, EachStallHasItsOwnCauseAndFix) {
  const std::string denied =
      R"(admission webhook "validator.harvesterhci.io" denied the request: )";
  const std::string secret =
      R"({apiVersion: v1, kind: Secret, namespace: a, name: tls, patch: '{"data":{"a/b":"hunter2"}}'})";
  // clang-format off
  const std::vector<Stall> stalls{
    {"pending", bundle("mcc-a", error("another operation (install/upgrade/rollback) is in progress")), {"issues/3616", "helm-reconcile repair apps/mcc-a"}, "delete"},
    {"old records", bundle("mcc-harvester", error(denied + "no route match found for DELETE /v1, Kind=Secret a/sh.helm.release.v1.harvester.v2")),
     {"issues/7088", "delete validatingwebhookconfiguration harvester-validator", "longhorn-engine-manager"}, "7375"},
    {"default class", bundle("mcc-harvester", error(R"(cannot patch "harvester-longhorn": )" + denied + "default storage class x already exists")),
     {"issues/7375", R"("defaultStorageClass":false)"}, "delete"},
    {"another denial", bundle("mcc-harvester", error(denied + "no")), {"cannot apply", "denied the request: no"}},
    {"old CRD", bundle("mcc-harvester", drift(R"({kind: KubeVirt, name: kubevirt, patch: '{"spec":{"configuration":{"vmStateStorageClass":"a"}}}'})")),
     {"issues/8163", "differs in spec.configuration.vmStateStorageClass"}, "comparePatches"},
    {"no CDI", bundle("mcc-harvester", drift("{kind: CDI, name: cdi, missing: true}")), {"issues/8163"}, "comparePatches"},
    {"KubeVirt, by hand", bundle("mcc-harvester", drift(R"({kind: KubeVirt, name: kubevirt, patch: '{"spec":{"a":1}}'})")), {"/spec/a"}},
    {"storage network", bundle("mcc-rancher-monitoring", drift(R"({kind: Prometheus, name: p, patch: '{"spec":{"paused":false}}'})")),
     {"issues/3839", R"("jsonPointers":["/spec/paused"])"}, "repair"},
    {"unmarked", bundle("mcc-rancher-monitoring-crd", drift("{kind: ConfigMap, namespace: m, name: rancher-monitoring-crd-manifest, missing: true}")),
     {"issues/5505", "kubectl -n m label --overwrite configmap rancher-monitoring-crd-manifest objectset"}, "delete"},
    {"missing", bundle("mcc-a", drift("{kind: ConfigMap, namespace: a, name: b, missing: true}"), "namespace: b, helm: {releaseName: c}"),
     {"ConfigMap a/b is missing", "repair b/c"}, "comparePatches"},
    {"not owned", bundle("mcc-a", drift("{kind: Role, name: b, missing: true, exist: true}")), {"Role b lacks Fleet's label"}},
    {"extra", bundle("mcc-a", drift("{kind: Role, name: b, delete: true}")), {"Role b is not in the chart", "Remove that label"}, "repair"},
    {"a Secret", bundle("mcc-a", drift(secret)), {"Secret a/tls differs in data.a/b", "--type merge", "/data/a~1b"}, "hunter2"},
    {"keeps other patches", bundle("mcc-a", drift(secret), "diff: {comparePatches: [{}]}"), {"/spec/diff/comparePatches/-"}},
    {"no ManagedChart", bundle("a", drift(secret)), {"list them under diff.comparePatches"}, "managedchart"},
    {"a cut patch", bundle("mcc-a", drift("{kind: Role, name: b, patch: '{'}")), {"Role b differs\n"}},
  };
  // clang-format on
  for (const auto& [name, object, said, not_said] : stalls) {
    const Findings findings = check_bundle(object, idle_at_noon());
    ASSERT_EQ(findings.size(), 1) << name;
    const std::string text = all_of(findings[0]);
    for (const auto& words : said) EXPECT_TRUE(io::contains(text, words)) << name << ": " << text;
    EXPECT_FALSE(io::contains(text, not_said)) << name << ": " << text;
  }
}

TEST(Bundles, PausedIsWrongOnlyWhereNoUpgradeIsKnownToRun) {
  const io::Value paused = bundle("mcc-a", error("no"), "paused: true");
  ClusterSnapshot snapshot = idle_at_noon();
  EXPECT_EQ(ids_of(check_bundle(paused, snapshot)), "bundle-error bundle-not-ready");
  snapshot.knows_upgrade = false;
  EXPECT_EQ(ids_of(check_bundle(paused, snapshot)), "bundle-error");
  snapshot = {.knows_upgrade = true, .upgrade = {{.is_running = true}}};
  EXPECT_EQ(ids_of(check_bundle(paused, snapshot)), "bundle-error");
}

TEST(ManagedCharts, WhatTheBundleDoesNotShow) {
  struct Row {
    std::string chart;
    std::optional<MadeBundle> bundle;
    std::string said;
  };
  const MadeBundle ready{.version = "1", .is_ready = true};
  const std::string undefined =
      "status: {conditions: [{type: Defined, status: 'False', message: no chart version}]}";
  // clang-format off
  const std::vector<Row> rows{
    {"", ready, ""},
    {undefined, std::nullopt, "no chart version"},
    {"metadata: {creationTimestamp: '2030-01-01T11:59:00Z'}", std::nullopt, ""},
    {"spec: {version: '2'}, " + undefined, ready, "has made no Fleet Bundle"},
    {"spec: {version: '1'}, " + undefined, ready, ""},
    {"spec: {paused: true}", ready, R"({"spec":{"paused":false}})"},
    {"spec: {paused: true}", MadeBundle{.is_paused = true}, ""},
    {"status: {conditions: [{type: Ready, status: 'False'}]}", ready, "has not copied"},
    {"status: {conditions: [{type: Ready, status: 'False'}]}", MadeBundle{}, ""},
    {"metadata: {labels: {harvesterhci.io/upgradeLog: hvst-1-upgradelog}}", ready, "issues/9289"},
    {"metadata: {labels: {harvesterhci.io/upgradeLog: hvst-12-upgradelog}}", ready, ""},
  };
  // clang-format on
  ClusterSnapshot snapshot = idle_at_noon();
  snapshot.upgrade = {.name = "hvst-12"};
  for (const auto& [chart, made, said] : rows) {
    const auto finding = check_managed_chart(io::parse_yaml("{" + chart + "}"), made, snapshot);
    EXPECT_EQ(finding.has_value(), !said.empty()) << chart;
    EXPECT_TRUE(!finding || io::contains(all_of(*finding), said)) << chart;
  }
}

TEST(FleetAgent, CountsAsGoneAfterAnHourOfSilence) {
  for (const auto& [seen, id] :
       std::map<std::string, std::string>{{"null", "fleet-agent-not-registered"},
                                          {"2030-01-01T10:59:00Z", "fleet-agent-not-registered"},
                                          {"2030-01-01T11:40:00Z", ""}}) {
    const auto finding = check_fleet_agent(
        io::parse_yaml("status: {agentDeployedGeneration: 2, agent: {lastSeen: " + seen + "}}"),
        idle_at_noon());
    EXPECT_EQ(id_of(finding), id) << seen;
    EXPECT_TRUE(!finding || io::contains(fix_of(*finding), R"("redeployAgentGeneration":3)"));
  }
}

TEST(Addons, OneWhoseHelmHasFailed) {
  const auto with = [](const std::string& status) {
    return id_of(check_addon(io::parse_yaml(
        "status: {conditions: [{type: OperationFailed, status: '" + status + "'}]}")));
  };
  EXPECT_EQ(with("True"), "addon-failed");
  EXPECT_EQ(with("False"), "");
}

TEST(ManagedCharts, MonitoringThatOutlivesItsChart) {
  MemoryCluster cluster;
  const std::string ns = "cattle-monitoring-system";
  cluster.put({"apps/v1", "deployments", ns},
              io::parse_yaml("metadata: {name: grafana, annotations: {meta.helm.sh/release-name: "
                             "rancher-monitoring}}"));
  cluster.put({"apps/v1", "deployments", ns}, io::parse_yaml("metadata: {name: mine}"));
  const auto from = [&](const std::string& version) {
    const ClusterSnapshot snapshot{
        .upgrade = {{.state = "UpgradingSystemServices", .previous_version = version}}};
    Findings findings;
    FleetChecks(cluster, snapshot, findings).look_at_managed_charts();
    return findings;
  };
  EXPECT_EQ(ids_of(from("v1.1.2")), "managed-chart-left-over");
  EXPECT_TRUE(fix_of(from("v1.1.2").at(0)).ends_with("prometheus deployment/grafana"));
  EXPECT_EQ(ids_of(from("v1.2.1")), "");
  cluster.put({"harvesterhci.io/v1beta1", "addons", ns},
              io::parse_yaml("metadata: {name: rancher-monitoring}"));
  EXPECT_EQ(ids_of(from("v1.1.2")), "");
}

} // namespace
} // namespace reconcile
