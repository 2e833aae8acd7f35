#include "chartcache/base/yaml.hpp"
#include "reconcile/doctor/checks/backends.hpp"
#include "reconcile/doctor/checks/cluster.hpp"
#include "reconcile/doctor/checks/harvester.hpp"
#include "reconcile/doctor/checks/pods.hpp"
#include "reconcile/doctor/checks/workloads.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/model/nfs.hpp"
#include "tests/reconcile/findings.hpp"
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
    {"kind: Deployment, status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}", "the new pods are not ready"},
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

ClusterSnapshot snapshot_at_noon() {
  return {.now = io::parse_time("2030-01-01T12:00:00Z").value_or(io::Time()),
          .grace = std::chrono::minutes(3)};
}

TEST(Pods, TheCauseIsNamed) {
  // clang-format off
  const Rows rows{
    {"phase: Pending, conditions: [{type: PodScheduled, status: 'False'}]", "pod-unschedulable"},
    {"phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: SchedulingGated}]", ""},
    {"initContainerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]", "image-pull"},
    {"containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]", "crash-loop"},
    {"containerStatuses: [{restartCount: 5, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}]", "crash-loop"},
    {"containerStatuses: [{state: {running: {}}, lastState: {terminated: {exitCode: 255, reason: Unknown}}}]", "pod-not-ready"},
    {"containerStatuses: [{state: {terminated: {exitCode: 1}}}], conditions: [{type: Ready, lastTransitionTime: '2030-01-01T11:59:00Z'}]", ""},
    {"phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: were unschedulable, lastTransitionTime: '2030-01-01T11:59:00Z'}]", ""},
    {"containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]", "container-config"},
    {"phase: Pending", "mount-failed"},
    {"phase: Pending, conditions: [{type: PodReadyToStartContainers, status: 'True'}]", "pod-not-ready"},
    {"phase: Running, conditions: [{type: Ready, lastTransitionTime: '2030-01-01T11:56:00Z'}]", "pod-not-ready"},
    {"phase: Running, conditions: [{type: Ready, lastTransitionTime: '2030-01-01T11:59:00Z'}]", ""},
  };
  // clang-format on
  ClusterSnapshot snapshot = snapshot_at_noon();
  snapshot.warnings["Pod/web"] = {io::parse_yaml("{reason: FailedMount, message: no such secret}")};
  for (const auto& [status, id] : rows) {
    const io::Value pod = io::parse_yaml("{metadata: {name: web}, status: {" + status + "}}");
    EXPECT_EQ(id_of(diagnose_pod(pod, snapshot)), id) << status;
  }
}

TEST(Pods, OneThatDoesNotGoAway) {
  for (const auto& [due, id] : Rows{{"11:50", "pod-terminating"}, {"11:59", ""}, {"12:30", ""}}) {
    const io::Value pod =
        io::parse_yaml("metadata: {deletionTimestamp: '2030-01-01T" + due + ":00Z'}");
    EXPECT_EQ(id_of(diagnose_pod(pod, snapshot_at_noon())), id) << due;
  }
}

io::Value pod_of_set(const std::string& name, const std::string& revision,
                     const std::string& volume = "") {
  return io::parse_yaml(
      "{metadata: {name: " + name +
      ", namespace: apps, uid: pod, ownerReferences: [{uid: set}], "
      "labels: {controller-revision-hash: " +
      revision + "}}, spec: {volumes: [" + volume +
      "]}, "
      "status: {containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}}");
}

ClusterSnapshot snapshot_with_set(const std::string& spec = "",
                                  const std::string& generation = "3") {
  ClusterSnapshot snapshot = snapshot_at_noon();
  snapshot.stateful_sets["apps/db"] =
      io::parse_yaml("{metadata: {uid: set, generation: " + generation + "}, spec: {" + spec +
                     "}, status: {observedGeneration: 3, updateRevision: new}}");
  return snapshot;
}

TEST(StatefulSets, APodBlocksTheRolloutOnlyIfANewOneWouldBeBetter) {
  const io::Value old = pod_of_set("db-0", "old");
  EXPECT_EQ(id_of(diagnose_pod(old, snapshot_with_set())), "pod-blocks-rollout");
  EXPECT_EQ(id_of(diagnose_pod(pod_of_set("db-0", "new"), snapshot_with_set())), "image-pull");
  EXPECT_EQ(id_of(diagnose_pod(old, snapshot_with_set("", "4"))), "image-pull");
  EXPECT_EQ(id_of(diagnose_pod(
                old, snapshot_with_set("updateStrategy: {rollingUpdate: {partition: 1}}"))),
            "image-pull");
  ClusterSnapshot both_bad = snapshot_with_set();
  both_bad.pods = {old, pod_of_set("db-1", "new")};
  EXPECT_EQ(id_of(diagnose_pod(old, both_bad)), "image-pull");
}

TEST(StatefulSets, NoDeleteIsPrintedIfAClaimCouldGoWithThePod) {
  ClusterSnapshot snapshot =
      snapshot_with_set("persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}");
  snapshot.claims = {{"apps/kept", io::parse_yaml("metadata: {}")},
                     {"apps/owned", io::parse_yaml("metadata: {ownerReferences: [{uid: pod}]}")},
                     {"apps/deleted", io::parse_yaml("metadata: {deletionTimestamp: x}")}};
  const auto fix = [&](const std::string& pod, const std::string& volume) {
    const auto finding = diagnose_pod(pod_of_set(pod, "old", volume), snapshot);
    return finding ? fix_of(*finding) : "";
  };
  const auto claim = [](const std::string& name) {
    return "{persistentVolumeClaim: {claimName: " + name + "}}";
  };
  EXPECT_TRUE(io::contains(fix("db-0", claim("kept")), "kubectl -n apps delete pod db-0"));
  EXPECT_TRUE(io::contains(fix("db-0", "{emptyDir: {}}"), "emptyDir"));
  for (const auto& [pod, volume] : Rows{{"db-0", claim("owned")},
                                        {"db-0", claim("deleted")},
                                        {"db-0", "{ephemeral: {}}"},
                                        {"db-1", claim("kept")}})
    EXPECT_TRUE(io::contains(fix(pod, volume), "describe pod")) << pod << volume;
}

TEST(Namespaces, WhatHoldsOneIsNamed) {
  const auto with = [](const std::string& type, const std::string& message) {
    return "status: {conditions: [{type: " + type + ", status: 'True', message: '" + message +
           "'}]}";
  };
  const std::string pods =
      with("NamespaceContentRemaining", "Some resources are remaining: pods. has 2 resource "
                                        "instances, widgets.example.test has 1 resource instances");
  const std::string api = with(
      "NamespaceDeletionDiscoveryFailure",
      "Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server "
      "APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery: metrics.k8s.io/v1beta1");
  const auto fix = [](const std::string& deleted, const std::string& rest) {
    const auto finding = diagnose_namespace(
        io::parse_yaml("{metadata: {name: shop, deletionTimestamp: '2030-01-01T" + deleted +
                       ":00Z'}, " + rest + "}"),
        snapshot_at_noon());
    return finding ? fix_of(*finding) : "";
  };
  EXPECT_EQ(id_of(diagnose_namespace(io::parse_yaml("metadata: {name: shop}"), snapshot_at_noon())),
            "");
  EXPECT_EQ(fix("11:59", pods), "");
  EXPECT_EQ(fix("11:59", "spec: {finalizers: [kubernetes]}"), "");
  EXPECT_TRUE(io::contains(fix("11:50", pods), "kubectl -n shop get pods,widgets.example.test"));
  EXPECT_TRUE(io::contains(fix("11:59", api), "describe apiservice v1beta1.metrics.k8s.io"));
  EXPECT_TRUE(io::contains(fix("11:50", "spec: {finalizers: [example.test/a]}"), "its controller"));
  EXPECT_TRUE(io::contains(fix("11:50", "spec: {}"), "kube-controller-manager"));
}

TEST(Claims, OneThatStaysPendingCountsUnlessItIsBeingFilled) {
  ClusterSnapshot snapshot = snapshot_at_noon();
  snapshot.storage_classes = {{"disk", io::Value::map()}};
  snapshot.claims = {
      {"a", io::parse_yaml("{metadata: {name: a}, spec: {storageClassName: disk}}")},
      {"b",
       io::parse_yaml("{metadata: {name: b}, spec: {storageClassName: disk, dataSourceRef: {}}}")}};
  const Findings findings = check_storage(snapshot);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].subject, "a");
}

TEST(Jobs, AHookThatHangs) {
  const auto count = [](const std::string& hook, const std::string& status) {
    const std::string job =
        "{metadata: {annotations: {helm.sh/hook: '" + hook + "'}}, status: {" + status + "}}";
    return check_job(io::parse_yaml(job), snapshot_at_noon()).size();
  };
  EXPECT_EQ(count("pre-upgrade", ""), 1);
  EXPECT_EQ(count("pre-upgrade", "conditions: [{type: Complete, status: 'True'}]") +
                count("test", "") + count("", ""),
            0);
}

TEST(ApiServices, OneWithAnEndpointGetsOtherAdvice) {
  const Backend served{.is_known = true, .service = io::Value::map(), .has_endpoint = true};
  const Findings findings = diagnose_api_service(io::Value::map(), served, snapshot_at_noon());
  EXPECT_TRUE(io::contains(fix_of(findings.at(0)), "network from the control plane"));
}

TEST(Nfs, OnlyAHostBelongsInTheServerField) {
  const Rows rows{{"192.0.2.7:/", "192.0.2.7"},
                  {"nas:/export", "nas"},
                  {"nas/export", "nas"},
                  {"nas:", "nas"},
                  {"nas:2049", "nas"},
                  {" nas ", "nas"},
                  {"nfs://nas/export", "nas"},
                  {"[fd00::1]:/x", "[fd00::1]"},
                  {"fd00::1:/x", "fd00::1"},
                  {"nas.example.test", ""},
                  {"192.0.2.7", ""},
                  {"fd00::1", ""},
                  {"fd00::", ""},
                  {"[fd00::1]", ""},
                  {"${pvc.metadata.name}:/", ""},
                  {"", ""}};
  for (const auto& [server, host] : rows)
    EXPECT_EQ(corrected_nfs_server(server).value_or(""), host) << server;
}

TEST(Excerpt, HoldsNoCredentialAndNoControl) {
  // clang-format off
  const Rows rows{
    {"Get https://me:p@ss@registry.test/v2/", "Get https://***@registry.test/v2/"},
    {"image \"me:pass@registry.test/app:1\"", "image \"***@registry.test/app:1\""},
    {"Head \"https://store.test/blob?Signature=abc\": EOF", "Head \"https://store.test/blob?***\": EOF"},
    {"Authorization: Bearer abcdefghijklmnop.q", "Authorization: Bearer ***"},
    {"-o username=me,password=hunter2,vers=3", "-o username=me,password=***,vers=3"},
    {R"({"apiKey": "two words"})", R"({"apiKey": ***})"},
    {"join --token abcdef.0123456789abcdef", "join --token ***"},
    {"a\033[2J\nb", "a\\x1b[2J b"},
    {"pull robot$a+b:p@ss/w0rd@registry.test/app:1", "pull ***@registry.test/app:1"},
    {"https://me:pa/ss@registry.test/app@sha256:0a1b", "https://***@registry.test/app@sha256:0a1b"},
    {R"({\"password\":\"a b\"} SECRET_KEY=c "tls.key":"d")", R"({\"password\":***} SECRET_KEY=*** "tls.key":***)"},
    {R"(patch: Invalid value: "{\"data\":{\"a\":\"b\"}}": no)", R"(patch: Invalid value: "{***}": no)"},
    {R"(patch: Invalid value: "{\"a\":\"{}\",\"data\":{\"a\":\"cut o)", R"(patch: Invalid value: "{***)"},
    {R"(patch: Invalid value: "map[data:map[a:b]]": no)", R"(patch: Invalid value: "map[***]": no)"},
    {R"(Object 'Kind' is missing in '{"data":{"a":"b"}}')", "Object 'Kind' is missing in '{***}'"},
    {".stringData.pin: expected string, got &value.valueUnstructured{Value:837}", ".stringData.pin: expected string, got &value.valueUnstructured{***}"},
    {R"(illegal base64, error found in #10 byte of ...hunter2"},"kind":...)", "illegal base64, error found in #10 byte of ***"},
    {"-----BEGIN PRIVATE KEY-----\nabc", "-----BEGIN PRIVATE KEY-----***"},
    {std::string(149, 'a') + "é" + std::string(300, 'b'), std::string(149, 'a') + " ... " + std::string(250, 'b')},
  };
  // clang-format on
  for (const auto& [text, quoted] : rows) EXPECT_EQ(excerpt(text), quoted);
  for (const std::string harmless :
       {"secret \"tls\" not found", "app:1@sha256:0123", "nas:/a", "a.test/external-secret:v1",
        "a.test/app:1@sha256:0123", "host.test:5000/app:1"}) {
    EXPECT_EQ(excerpt(harmless), harmless);
  }
}

struct Hop {
  std::string from, to, minimum;
  std::string refusal; // Words from Harvester's own; empty where it allows the hop.
};

// The results are those of Harvester's version guard, in strict mode.
TEST(UpgradePath, AgreesWithHarvester) {
  // clang-format off
  const std::vector<Hop> hops{
    {"v1.5.0", "v1.5.0", "v1.4.2", ""},
    {"1.5.0", "v1.5.0", "v1.4.2", ""},
    {"v1.5.0", "v1.5.0", "v1.6.0", ""},
    {"v1.5.0+a", "v1.5.0+b", "", ""},
    {"v1.4.2", "v1.5.0", "v1.4.2", ""},
    {"v1.4.1", "v1.5.0", "v1.4.2", "minimum"},
    {"v1.5.0", "v1.4.2", "v1.4.1", "downgrading"},
    {"v1.4.2", "v1.5.0-rc2", "v1.4.2", ""},
    {"v1.5.0-rc2", "v1.5.0-rc4", "v1.4.2", ""},
    {"v1.5.0-rc2", "v1.5.0", "v1.4.2", ""},
    {"v1.5.0", "v1.5.0-rc4", "v1.4.2", "downgrading"},
    {"v1.5.0-rc4", "v1.5.0-rc2", "v1.4.2", "downgrading"},
    {"v1.5.0-rc2", "v1.5.1", "v1.4.2", "cross-version"},
    {"v1.5.0-rc2", "v1.5.1-rc1", "", "cross-version"},
    {"v1.4.2-rc1", "v1.5.0", "v1.4.2", "minimum"},
    {"v1.5.0-rc2", "v1.4.2", "v1.4.1", "downgrading"},
    {"v1.5.0-rc9", "v1.5.0-rc10", "", "downgrading"},
    {"v1.5.0-rc10", "v1.5.0-rc9", "", ""},
    {"v1.5.0-rc.9", "v1.5.0-rc.10", "", ""},
    {"v1.5.0-rc2", "master-head", "", ""},
    {"v1.5.0-rc2", "master-e5a74a5d-head", "", ""},
    {"v1.5.0", "v1.2-head", "v1.9.0", ""},
    {"v1.5-head", "v1.5-head", "", ""},
    {"v1.5-head", "v1.5.0", "v1.4.2", "from dev"},
    {"f024f49a", "v1.5.0-rc1", "", "from dev"},
    {"v1.5", "v1.5.1", "", "from dev"},
    {"v1.05.0", "v1.5.1", "", "from dev"},
    {"v1.8.1", "v1.9.0-dev-20260510", "", ""},
    {"v1.9.0-dev-20260510", "v1.9.0-rc1", "", ""},
    {"v1.9.0-rc1", "v1.9.0-dev-20260705", "", "downgrading"},
    {"v1.8.1-dev-20260510", "v1.9.0-dev-20260510", "", "cross-version"},
    {"v1.6.1", "0.0.0-master-e5a74a5d", "", "downgrading"},
    {"v1.5.0-rc2", "v1.5.0-master-head", "", "downgrading"},
    {"v1.1.0", "v1.8.0", "", ""},
    {"v1.4.2", "v1.5.0", "v1.4-head", "incomparable"},
    {"v1.5.0-zeta", "v1.5.0", "", "downgrading"},
  };
  // clang-format on
  for (const auto& [from, to, minimum, refusal] : hops) {
    const Findings findings = check_upgrade_path(from, {to, minimum});
    const Finding* first = deciding_blocker(findings);
    EXPECT_EQ(first == nullptr, refusal.empty()) << from << " to " << to;
    EXPECT_TRUE(first == nullptr || io::contains(first->evidence, refusal)) << from << " to " << to;
  }
}

TEST(UpgradePath, TellsAllAtOnceAndNothingOfAnUnchangedVersion) {
  EXPECT_EQ(check_upgrade_path("v1.4.2-rc1", {"v1.5.0", "v1.4.2"}).size(), 2);
  EXPECT_TRUE(check_upgrade_path("v1.5.0-rc2", {"1.5.0-rc2", "v1.6.0"}).empty());
  EXPECT_EQ(check_upgrade_path("v1.5.0-rc2", {"v1.5.0", "v1.4.2"}).at(0).severity,
            Severity::warning);
}

} // namespace
} // namespace reconcile
