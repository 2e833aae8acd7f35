#include <map>
#include <memory>
#include <string>
#include <vector>

#include "chartcache/base/gzip.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/gather/saved_cluster.hpp"
#include "reconcile/kube/selector.hpp"
#include "reconcile/rancher/upgrade_jobs.hpp"
#include "reconcile/targets/parse.hpp"
#include "tests/reconcile/findings.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using Files = std::map<std::string, std::string>;

std::string list_of(const std::string& item) {
  return "apiVersion: v1\nitems:\n- " + item + "\nkind: List\n";
}

std::string pod_in(const std::string& ns) {
  return "{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: " + ns + "}}";
}

// With the namespaces a and b.
Files bundle(Files more = {}) {
  more.insert({{"metadata.yaml",
                "bundlecreatedat: \"2030-01-01T12:00:00Z\"\nkubernetesversion: v1.30.1+rke2r1\n"},
               {"yamls/cluster/v1/componentstatuses.yaml", "not read: ["},
               {"yamls/namespaced/a/v1/pods.yaml", list_of(pod_in("a"))},
               {"yamls/namespaced/b/fleet.cattle.io/v1alpha1/gitrepos.yaml", ""},
               {"nodes/one.zip", "PK\x03\x04 not opened"}});
  Files files;
  for (const auto& [path, text] : more) files["bundle/" + path] = text;
  return files;
}

std::unique_ptr<SavedCluster> open(const Files& files) {
  const Scratch scratch;
  return std::make_unique<SavedCluster>(scratch.write("dump.tgz", io::gzip(io::write_tar(files))));
}

// What a list and a get of "other" come to.
std::string answers(Dump& dump, const Resource& resource) {
  const auto or_unknown = [](const auto& ask) -> std::string {
    try {
      return ask();
    } catch (const NotCollected&) {
      return "unknown";
    }
  };
  return or_unknown([&] {
           int count = 0;
           return dump.for_each(resource, {}, [&](const io::Value&) { ++count; })
                      ? std::to_string(count)
                      : "not served";
         }) +
         ", " + or_unknown([&] { return dump.get(resource, "other") ? "found" : "absent"; });
}

TEST(Dumps, WhatWasNotCollectedIsNeverAbsent) {
  struct Row {
    Files files;
    Resource resource;
    std::string answers;
  };
  const Files saved{{"pods.yaml", list_of(pod_in("a"))}};
  const Files refused =
      bundle({{"bundleGenerationError.log", "Failed to get /api/v1/namespaces/b/pods: timeout\n"}});
  const Files cut =
      bundle({{"yamls/namespaced/b/v1/pods.yaml", "apiVersion: v1\nitems:\n- " + pod_in("b")}});
  Files no_cluster = bundle();
  no_cluster.erase("bundle/yamls/cluster/v1/componentstatuses.yaml");
  // clang-format off
  const std::vector<Row> rows{
    {bundle(), {"v1", "pods", "a"}, "1, absent"},
    {bundle(), {"v1", "pods", "b"}, "0, absent"},
    {bundle(), {"v1", "pods", "c"}, "unknown, unknown"},
    {bundle(), {"v1", "secrets", "a"}, "unknown, unknown"},
    {bundle(), {"v1", "configmaps", "a"}, "unknown, unknown"},
    {bundle(), {"v1", "limitranges", "a"}, "unknown, unknown"},
    {bundle(), {"v1", "persistentvolumes"}, "0, absent"},
    {bundle(), {"fleet.cattle.io/v1alpha1", "bundles", "a"}, "0, absent"},
    {bundle(), {"harvesterhci.io/v1beta1", "settings"}, "not served, absent"},
    {no_cluster, {"v1", "persistentvolumes"}, "unknown, unknown"},
    {refused, {"v1", "pods", "a"}, "1, absent"},
    {refused, {"v1", "pods", "b"}, "unknown, unknown"},
    {refused, {"v1", "pods"}, "unknown, unknown"},
    {cut, {"v1", "pods", "b"}, "unknown, unknown"},
    {saved, {"v1", "pods", "a"}, "1, unknown"},
    {saved, {"v1", "pods", "b"}, "unknown, unknown"},
    {saved, {"v1", "services", "a"}, "unknown, unknown"},
    {{{"a/pods.json", R"({"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"name": "other", "namespace": "a"}}]})"}},
     {"v1", "pods", "a"}, "1, found"},
  };
  // clang-format on
  for (const auto& [files, resource, wanted] : rows)
    EXPECT_EQ(answers(open(files)->dump(), resource), wanted) << resource.path();
}

TEST(Dumps, TheCollectorsQuirksAreUndone) {
  const auto saved =
      open(bundle({{"yamls/namespaced/a/v1/pods.yaml", list_of(R"({apiVersion: v1, kind: Pod,
      metadata: {name: web, namespace: a, generation: 2.31131136e+08},
      status: {reason: "null", startTime: "null", message: 'no secret "tls"null'}})")}}));
  const io::Value pod = saved->dump().list({"v1", "pods"}).at(0);
  EXPECT_EQ(pod["metadata"]["generation"].integer(), 231131136);
  EXPECT_EQ(pod["status"],
            io::parse_yaml(R"({reason: '', startTime: null, message: 'no secret "tls"'})"));
}

TEST(Dumps, TheTimeIsTheDumpsOwn) {
  EXPECT_EQ(io::format_time(open(bundle())->dump().now()), "2030-01-01T12:00:00Z");
  const auto saved =
      open({{"a.yaml", "{apiVersion: v1, kind: Node, metadata: {name: a, deletionTimestamp: "
                       "'2031-01-01T00:00:00Z'}, "
                       "status: {conditions: [{lastHeartbeatTime: '2030-01-01T00:00:00Z'}]}}"}});
  EXPECT_EQ(io::format_time(saved->dump().now()), "2030-01-01T00:00:00Z");
  EXPECT_EQ(saved->limits().back().subject, "time");
}

TEST(Dumps, AnAppStandsInForARelease) {
  const auto saved = open(bundle({{"yamls/namespaced/a/catalog.cattle.io/v1/apps.yaml", list_of(R"({
      apiVersion: catalog.cattle.io/v1, kind: App, metadata: {name: web, namespace: a},
      spec: {version: 1e+06, chart: {metadata: {name: web, version: 1.0.0}},
             info: {status: pending-upgrade, lastDeployed: '2030-01-01T11:00:00Z'}}})")}}));
  const Release release = saved->history().read(ReleaseId{"a", "web"});
  ASSERT_EQ(release.revisions.size(), 1);
  EXPECT_EQ(release.newest()->number, 1000000);
  EXPECT_EQ(release.newest()->status, RevisionStatus::pending_upgrade);
  EXPECT_EQ(release.age(), std::chrono::hours(1));
  EXPECT_TRUE(release.is_from_listing);

  const TargetSet targets = saved->without_unrecorded(
      {.targets = {make_target("a", "web", "1.0.0"), make_target("a", "db", "1.0.0"),
                   make_target("c", "web", "1.0.0")}});
  EXPECT_EQ(targets.targets.size(), 1);
  EXPECT_EQ(ids_of(targets.findings), "check-not-run check-not-run");
}

TEST(Dumps, OfALongLogTheStartAndTheEndAreKept) {
  std::string log = "2030-01-01T00:00:00.1Z first\r\n";
  while (log.size() < io::mebibytes(2)) log += "2030-01-01T00:00:00.1Z waiting\n";
  const auto saved =
      open(bundle({{"logs/harvester-system/up-apply-manifests-a/apply.log", log + "last"}}));
  const std::string end =
      saved->dump().read_log("harvester-system", "up-apply-manifests-a", "apply");
  EXPECT_TRUE(end.starts_with("waiting\n") && end.ends_with("waiting\nlast\n") &&
              end.size() < io::mebibytes(1));
  EXPECT_TRUE(saved->dump()
                  .start_of_log("harvester-system", "up-apply-manifests-a", "apply")
                  .starts_with("first\nwaiting\n"));
}

TEST(Dumps, KubectlKeepsAPodsLogsInOneFile) {
  const auto part = [](const std::string& container, const std::string& text) {
    const std::string banner =
        " logs for container " + container + " of pod cattle-system/helm-operation-a ====\n";
    return "==== START" + banner + text + "==== END" + banner;
  };
  const auto saved = open({{"pods.yaml", pod_in("a")},
                           {"cattle-system/helm-operation-a/logs.txt",
                            part("proxy", "up\n") + part("helm", "Error: no")}});
  EXPECT_EQ(saved->dump().read_log("cattle-system", "helm-operation-a", "helm"), "Error: no\n");
}

TEST(Dumps, WhatMacOsAddsIsLeftOut) {
  Files files = bundle();
  files["__MACOSX/bundle/yamls/namespaced/a/v1/._pods.yaml"] = "\x05\x16\x07";
  files["bundle/yamls/namespaced/a/v1/._pods.yaml"] = "\x05\x16\x07";
  const auto saved = open(files);
  EXPECT_EQ(answers(saved->dump(), {"v1", "pods", "a"}), "1, absent");
  EXPECT_EQ(saved->limits().size(), open(bundle())->limits().size());
}

std::string json_list_with(const std::string& pod) {
  return R"({"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"namespace": "a", "name": ")" +
         pod + "\"}}]}";
}

TEST(Dumps, OneFileMayHoldSeveralJsonOutputs) {
  const std::string two = json_list_with("web") + json_list_with("other") + "\n";
  EXPECT_EQ(answers(open({{"a.json", two}})->dump(), {"v1", "pods", "a"}), "2, found");
  EXPECT_EQ(open({{"a.json", two + two}})->dump().list({"v1", "pods"}).size(), 2);
  EXPECT_EQ(open({{"a.json", two + R"({"kind": )"}})->limits().front().subject, "files");
}

TEST(Dumps, KubectlPrintsLogsBetweenItsLists) {
  const std::string banner =
      " logs for container helm of pod cattle-system/helm-operation-a ====\n";
  const std::string start = json_list_with("web") + "\n==== START" + banner + "{\"not\": json\n";
  const std::string text = start + "==== END" + banner + json_list_with("other");
  for (const std::string& each : {text, io::replace_all(text, "\n", "\r\n")}) {
    const auto saved = open({{"dump.json", each}});
    EXPECT_EQ(answers(saved->dump(), {"v1", "pods", "a"}), "2, found");
    EXPECT_EQ(saved->dump().read_log("cattle-system", "helm-operation-a", "helm"),
              "{\"not\": json\n");
  }
  EXPECT_TRUE(fails_with("cut short", [&] { open({{"dump.json", start}}); }));
}

TEST(Dumps, WhatIsNoDumpIsRefused) {
  Files two = bundle();
  two["other/yamls/cluster/v1/nodes.yaml"] = "";
  EXPECT_TRUE(fails_with("holds 2 support bundles", [&] { open(two); }));
  EXPECT_TRUE(fails_with("are for `explain`",
                         [] { open({{"logs/a.log", "text"}, {"values.yaml", "a: 1"}}); }));
  EXPECT_TRUE(fails_with("pods.yaml: it is cut short", [] {
    open({{"pods.yaml", "apiVersion: v1\nitems:\n- " + pod_in("a")}});
  }));
  EXPECT_EQ(open({{"pods.yaml", pod_in("a")}, {"bad.yaml", "a: ["}})->limits().front().subject,
            "files");
}

TEST(Dumps, AnEditedObjectIsNotDroppedInSilence) {
  const auto with = [](const std::string& metadata) {
    return open({{"a.yaml", list_of("{apiVersion: v1, kind: Pod, metadata: {" + metadata + "}}")}});
  };
  EXPECT_TRUE(fails_with("line 3: a Pod has no name", [&] { with(""); }));
  EXPECT_TRUE(
      fails_with("creationTimestamp", [&] { with("name: a, creationTimestamp: 2030/01/01"); }));
  EXPECT_FALSE(io::contains(with("name: a")->description(), "1970"));
}

TEST(Dumps, JsonMayEscapeAnEmoji) {
  const auto saved = open(
      {{"a.json",
        R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "note": "\ud83d\ude00"})"}});
  EXPECT_EQ(saved->dump().list({"v1", "pods"}).at(0)["note"].text(), "\U0001F600");
}

TEST(Selectors, MatchAsTheApiServerDoes) {
  const io::Value object =
      io::parse_yaml("{metadata: {labels: {a: b, x.io/y: ''}}, status: {phase: Running}}");
  for (const char* labels : {"", "a=b", "a!=c,z!=c", "x.io/y,a in (c,b),a"})
    EXPECT_TRUE(is_selected(object, {.labels = labels, .fields = "status.phase!=Failed"}))
        << labels;
  for (const char* labels : {"a=c", "a!=b", "z", "a in (c,d)", "a=b,z in (b)"})
    EXPECT_FALSE(is_selected(object, {.labels = labels})) << labels;
  EXPECT_FALSE(is_selected(object, {.fields = "status.phase=Failed"}));
}

TEST(UpgradeJobs, TheReleaseFileIsTakenFromTheLogOnlyIfItIsWhole) {
  const std::string file =
      "harvester: v1.5.0\nos: Harvester v1.5.0\nrancherDependencies:\n  fleet:\n    chart: 1.0.0\n";
  EXPECT_EQ(release_file_in_log("Wait for upgrade repo ready...\n" + file +
                                "Downloading the file\nCurrent version: 1\n"),
            file);
  EXPECT_EQ(release_file_in_log(file), "");
}

} // namespace
} // namespace reconcile
