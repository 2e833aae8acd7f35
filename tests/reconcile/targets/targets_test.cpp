#include "reconcile/targets/parse.hpp"
#include "reconcile/targets/select.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

std::string summary(const TargetSet& set) {
  io::Strings parts;
  for (const auto& target : set.targets)
    parts.push_back(target.id.name + "=" + target.version.text());
  return io::join(parts, " ");
}

TEST(Targets, FileOfFormat1) {
  const TargetSet set = parse_targets("releases:\n- {name: fleet, version: 1.10}\n"
                                      "- {name: a, namespace: b, chart: c, version: 2.0.0, "
                                      "appVersion: 3.10, policy: minimum, sha256: " +
                                          std::string(64, '1') + "}",
                                      "t.yaml");
  EXPECT_EQ(summary(set), "fleet=1.10 a=2.0.0");
  EXPECT_EQ(set.targets[0].id.ns, "cattle-fleet-system");
  const Target& full = set.targets[1];
  EXPECT_EQ(full.id.ns + " " + full.chart + " " + full.app_version, "b c 3.10");
  EXPECT_EQ(full.match, Target::Match::minimum);
  EXPECT_EQ(full.pin, chartcache::Sha256::try_parse(std::string(64, '1')));
}

TEST(Targets, HarvestersReleaseFile) {
  const TargetSet set =
      parse_targets("harvester: v9\nrancher: v2.11.0\nnewKey: x\nrancherDependencies:\n"
                    "  rancher-webhook: {chart: 2.0.0, app: 0.7.0}\n"
                    "  fleet: {chart: 1.0.0, app: 0.12.0}\n  fleet-crd: {chart: 1.0.0}\n",
                    "r.yaml");
  EXPECT_EQ(summary(set), "fleet-crd=1.0.0 fleet=1.0.0 rancher-webhook=2.0.0");
  EXPECT_EQ(set.targets[1].app_version + " " + set.rancher_version, "0.12.0 v2.11.0");
}

TEST(Targets, RanchersBuildFile) {
  const TargetSet set = parse_targets(
      "webhookVersion: 2.0.0\nturtlesVersion: 9\nfleetVersion: 1.0.0\n", "build.yaml");
  EXPECT_EQ(summary(set), "fleet-crd=1.0.0 fleet=1.0.0 rancher-webhook=2.0.0");
  EXPECT_EQ(set.targets[1].match, Target::Match::minimum);
  EXPECT_EQ(set.targets[2].match, Target::Match::exact);
}

TEST(Targets, BadFilesNameTheLineAndTheCause) {
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"image: {tag: x}", "looks like a Helm values file"},
           {"release:\n- name: fleet", "Did you mean \"releases\"?"},
           {"releases: []", "at least one release"},
           {"format: 2\nreleases: []", "format 1 only"},
           {"releases:\n- name: fleet", "line 2: \"version\" is missing"},
           {"releases:\n- {name: x, version: 1.0.0}", "needs a namespace"},
           {"releases:\n- {name: --force, namespace: a, version: 1.0.0}", "not a release's name"},
           {"releases:\n- {name: x, namespace: ../a, version: 1.0.0}", "not a namespace's name"},
           {"releases:\n- {name: fleet, version: 1.0.0, chart: repo/fleet}", "not a chart's name"},
           {"releases:\n- {name: fleet, version: 1.0.0, sha256: }", "\"sha256\" needs one value"},
           {"releases:\n- {name: fleet, version: 1.0.0, sha256: abc}", "64 hexadecimal digits"},
           {"releases:\n- {name: fleet, version: 1.0.0, policy: min}", "exact or minimum"},
           {"releases:\n- {name: fleet, version: 1}\n- {name: fleet, version: 2}",
            "line 3: cattle-fleet-system/fleet is listed twice"},
           {"harvesterChart: 1.0.0", "does not list fleet-crd"}}) {
    EXPECT_TRUE(fails_with(complaint, [text = text] { parse_targets(text, "t.yaml"); }));
  }
}

TEST(Targets, RanchersNamesMeanNothingInAnotherNamespace) {
  EXPECT_EQ(summary(select_targets({}, {"a/rancher-webhook=3", "a/fleet=2"}, {})),
            "rancher-webhook=3 fleet=2");
}

TEST(Targets, AreOrderedAndFleetImpliesItsCrds) {
  EXPECT_EQ(summary(select_targets({}, {"rancher-webhook=3", "a/x=1", "fleet=2", "a/x-crd=1"}, {})),
            "x-crd=1 x=1 fleet-crd=2 fleet=2 rancher-webhook=3");
  EXPECT_EQ(summary(select_targets({}, {"fleet=2", "fleet-crd=1"}, {})), "fleet-crd=1 fleet=2");
  EXPECT_TRUE(fails_with("twice", [] { select_targets({}, {"fleet=1", "fleet=2"}, {}); }));
}

TEST(Targets, AFlagOverridesTheFileAndDropsWhatBelongedToTheOtherBuild) {
  const TargetSet file = parse_targets(
      "releases: [{name: x, namespace: a, chart: c, version: 1, appVersion: 7}]", "t");
  const Target other = select_targets(file, {"x=2"}, {}).targets.at(0);
  EXPECT_EQ(other.id.text() + " " + other.chart + " " + other.app_version, "a/x c ");
  EXPECT_EQ(select_targets(file, {"x=1"}, {}).targets.at(0).app_version, "7");
}

TEST(Targets, OnlyLeavesTheFingerprintAlone) {
  const TargetSet part = select_targets({}, {"fleet=2"}, {"fleet"});
  EXPECT_EQ(summary(part), "fleet=2");
  EXPECT_EQ(part.fingerprint, select_targets({}, {"fleet=2"}, {}).fingerprint);
  EXPECT_NE(part.fingerprint, select_targets({}, {"fleet=3"}, {}).fingerprint);
}

} // namespace
} // namespace reconcile
