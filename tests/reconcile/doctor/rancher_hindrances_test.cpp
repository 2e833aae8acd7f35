#include "reconcile/doctor/rancher.hpp"

#include <gtest/gtest.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/plan/survey.hpp"
#include "tests/reconcile/memory_cluster.hpp"
#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

// What `status` says of a fleet that Rancher wants to upgrade.
Findings survey(MemoryCluster& cluster, const std::string& history = "1:deployed:1.0.0") {
  const Target target = make_target("cattle-fleet-system", "fleet", "2.0.0");
  RancherView view{{"v2.11.0", {{target.id, {"fleet-version", target.version, true}}}}};
  const std::vector releases{assess(target, release_with(history, target.id), {}, {})};
  view.hindrances = find_hindrances(cluster, view, releases);
  return make_survey(releases, view, {}).findings;
}

TEST(Hindrances, WithNoneRancherIsExpectedToAct) {
  MemoryCluster cluster;
  EXPECT_EQ(ids_of(survey(cluster)), "rancher-will-upgrade");
  EXPECT_EQ(ids_of(survey(cluster, "1:deployed:1.0.0 2:failed:2.0.0")),
            "helm-failed rancher-will-not-upgrade");
}

TEST(Hindrances, AFailedOperationGivesHelmsErrorFromItsLog) {
  MemoryCluster cluster;
  cluster.put({"v1", "pods", "cattle-system"},
              io::parse_yaml("{metadata: {name: helm-operation-a}, status: {containerStatuses: "
                             "[{name: helm, state: {terminated: {exitCode: 1}}}]}}"));
  cluster.put(
      {"catalog.cattle.io/v1", "operations", "x"},
      io::parse_yaml(
          "{metadata: {name: a}, status: {podName: helm-operation-a, releaseName: fleet}}"));
  cluster.store().refusals
      ["GET "
       "/api/v1/namespaces/cattle-system/pods/helm-operation-a/log?tailLines=100&container=helm"] =
      {200,
       io::Value::map(
           {{"text",
             "helm upgrade --install fleet\nError: UPGRADE FAILED: template: nil pointer\n"}})};
  const Findings findings = survey(cluster);
  ASSERT_EQ(ids_of(findings), "rancher-operation-failed");
  EXPECT_EQ(findings[0].evidence, "pod helm-operation-a: UPGRADE FAILED: template: nil pointer");
}

TEST(Hindrances, AStaleIndex) {
  MemoryCluster cluster;
  cluster.put(cluster_repos(),
              io::parse_yaml("{metadata: {name: rancher-charts}, status: {indexConfigMapNamespace: "
                             "a, indexConfigMapName: b}}"));
  const std::string index = io::encode_base64(io::gzip(
      R"({"apiVersion": "v1", "entries": {"fleet": [{"name": "fleet", "version": "1.0.0"}]}})"));
  cluster.put({"v1", "configmaps", "a"},
              io::parse_yaml("{metadata: {name: b}, binaryData: {content: '" + index + "'}}"));
  EXPECT_EQ(ids_of(survey(cluster)), "rancher-index-stale");
}

TEST(Hindrances, ADeadWebhookStopsApplyOnlyIfItGuardsHelmsRecords) {
  const auto outages_with = [](const std::string& resource, const std::string& more = "") {
    MemoryCluster cluster;
    cluster.put({"admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"},
                io::parse_yaml("{metadata: {name: a}, webhooks: [{rules: [{apiGroups: [''], "
                               "operations: ['*'], resources: ['" +
                               resource + "']}], clientConfig: {service: {namespace: b, name: c}}" +
                               more + "}]}"));
    const Target target = make_target("cattle-fleet-system", "fleet", "2.0.0");
    return ids_of(find_outages(
        cluster, {assess(target, release_with("1:deployed:1.0.0", target.id), {}, {})}));
  };
  EXPECT_EQ(outages_with("secrets"), "webhook-no-endpoints");
  EXPECT_EQ(outages_with("*"), "webhook-no-endpoints");
  EXPECT_EQ(outages_with("pods"), "");
  EXPECT_EQ(outages_with("secrets", ", objectSelector: {matchLabels: {a: b}}"), "");
}

TEST(Hindrances, ADeadWebhook) {
  MemoryCluster cluster;
  cluster.put({"admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"},
              io::parse_yaml("{metadata: {name: a}, webhooks: [{rules: [{}], clientConfig: "
                             "{service: {namespace: b, name: c}}}]}"));
  EXPECT_EQ(ids_of(survey(cluster)), "webhook-no-endpoints");
}

} // namespace
} // namespace reconcile
