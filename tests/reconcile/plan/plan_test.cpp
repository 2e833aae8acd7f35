#include "reconcile/plan/plan.hpp"

#include <fmt/core.h>

#include "chartcache/base/yaml.hpp"
#include "reconcile/plan/undo.hpp"
#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// The blockers, or else the steps that write.
std::string answer(const Situation& situation, const Policy& policy = {}) {
  const Plan plan = make_plan({situation.facts()}, {}, policy);
  io::Strings words;
  for (const auto& finding : plan.findings) {
    if (finding.severity != Severity::blocker) continue;
    words.push_back(fmt::format("{}:{}", name_of(finding.fault), finding.id.name()));
  }
  if (!words.empty()) return io::join(words, " ");
  for (const auto& step : plan.releases[0].steps) {
    if (step.action == Action::pull || step.action == Action::verify) continue;
    words.push_back(fmt::format("{}{}", name_of(step.action),
                                step.revision > 0 ? fmt::format(":{}", step.revision) : ""));
  }
  return io::join(words, " ");
}

TEST(Plan, EveryStateHasAnAnswer) {
  struct Row {
    const char* history;
    State state;
    const char* answer;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"1:deployed:3", State::current, ""},
    {"1:deployed:1", State::behind, "get-values:1 upgrade"},
    {"1:deployed:4", State::ahead, "refused:release-ahead"},
    {"1:deployed:3+abc", State::unordered, "refused:version-unordered"},
    {"1:deployed:1 2:pending-upgrade:1", State::pending, "get-values:1 mark-failed:2 upgrade"},
    {"1:deployed:1 2:pending-upgrade:3", State::pending, "get-values:1 mark-failed:2 upgrade"},
    {"1:deployed:1 2:pending-upgrade:2", State::pending, "get-values:1 mark-failed:2 rollback:1 upgrade"},
    {"1:deployed:4 2:pending-upgrade:3", State::pending, "refused:release-ahead"},
    {"2:deployed:2 3:pending-rollback:1", State::pending, "get-values:2 mark-failed:3 rollback:2 upgrade"},
    {"1:deployed:1 2:failed:2 3:pending-rollback:1", State::pending, "get-values:1 mark-failed:3 remove upgrade"},
    {"1:pending-install:1", State::pending, "get-values:1 mark-failed:1 upgrade"},
    {"1:deployed:1 2:failed:3", State::failed, "get-values:1 upgrade"},
    {"1:deployed:1 2:failed:2 3:failed:4", State::failed, "get-values:1 remove rollback:1 upgrade"},
    {"1:deployed:3 2:failed:2", State::failed, "get-values:1 rollback:1 upgrade"},
    {"1:failed:1 2:failed:2", State::failed, "get-values:2 remove upgrade"},
    {"1:superseded:1", State::failed, "get-values:1 upgrade"},
    {"1:superseded:1 2:superseded:2 3:failed:1", State::failed, "get-values:2 remove upgrade"},
    {"1:superseded:1 2:superseded:4 3:failed:1", State::failed, "refused:release-ahead"},
    {"1:deployed:1 2:deployed:2", State::behind, "get-values:2 mark-superseded:1 upgrade"},
    {"1:deployed:1 2:deployed:3", State::current, "mark-superseded:1"},
    {"3:deployed:1 9:failed:1", State::failed, "get-values:3 upgrade"},
    {"1:pending-upgrade:2 2:deployed:3", State::current, ""},
    {"", State::missing, "refused:release-missing"},
    {"1:uninstalled:1", State::missing, "refused:release-missing"},
    {"1:uninstalling:1", State::uninstalling, "refused:helm-uninstalling"},
    {"1:deployed:1 2:failed:?", State::corrupt, "refused:helm-corrupt"},
    {"1:deployed:1 2:odd:2", State::corrupt, "refused:helm-corrupt"},
    {"1:deployed:? 2:failed:2", State::failed, "refused:helm-corrupt"},
  };
  // clang-format on
  for (const auto& row : rows) {
    const Situation situation(row.history);
    EXPECT_EQ(name_of(situation.assessed.assessment.state), name_of(row.state)) << row.history;
    EXPECT_EQ(answer(situation), row.answer) << row.history;
  }
}

TEST(Plan, APendingRevisionIsLeftWhileItsWriterMayLive) {
  const Policy patient{.stale_after = 61min};
  EXPECT_EQ(answer(Situation("1:deployed:1 2:pending-upgrade:3", patient), patient),
            "busy:helm-pending");
  Situation situation("1:deployed:1 2:pending-upgrade:3");
  situation.activity.rancher_operations = {"helm-operation-x"};
  EXPECT_EQ(answer(situation), "busy:rancher-operation");
}

TEST(Plan, AScriptRecoversByRollingBack) {
  const Policy script{.for_script = true};
  EXPECT_EQ(answer(Situation("1:deployed:1 2:pending-upgrade:3"), script),
            "get-values:1 rollback:1 upgrade");
  EXPECT_EQ(answer(Situation("1:deployed:1 2:deployed:3"), script), "rollback:2");
}

TEST(Plan, AMinimumIsNeverDowngradedTo) {
  Target minimum = make_target("ns", "app", "3");
  minimum.match = Target::Match::minimum;
  EXPECT_EQ(answer(Situation("1:deployed:4", {}, minimum)), "");
  EXPECT_EQ(answer(Situation("1:deployed:4 2:pending-upgrade:5", {}, minimum)),
            "mark-failed:2 rollback:1");
}

TEST(Plan, RecoveryLeavesWhatIsNotItsToDelete) {
  const ObjectKey orphan = objects_of_version("2").begin()->first;
  for (const LiveObject& live :
       {LiveObject{.owner = "ns/other"}, LiveObject{.owner = "ns/app", .kept = true}}) {
    Situation situation("1:deployed:1 2:failed:2");
    situation.inspection.live[orphan] = live;
    EXPECT_EQ(answer(situation), "get-values:1 upgrade");
  }
}

TEST(Plan, AFieldThatAnUpgradeWouldLeaveCallsForARollback) {
  const auto with = [](const std::string& kind, const io::Strings& specs) {
    const auto objects = [&](const std::string& spec) {
      return parse_manifest(fmt::format("{{{}, metadata: {{name: x}}, spec: {}}}", kind, spec),
                            "ns")
          .objects;
    };
    Situation situation("1:deployed:1 2:failed:2");
    situation.inspection.manifests = {{1, {objects(specs[0])}}, {2, {objects(specs[1])}}};
    situation.inspection.wanted = {objects(specs[2])};
    return io::contains(answer(situation), "rollback");
  };
  const std::string built_in = "apiVersion: apps/v1, kind: Deployment";
  const std::string custom = "apiVersion: example.test/v1, kind: Thing";
  EXPECT_TRUE(with(built_in, {"{a: 1}", "{a: 1, b: 2}", "{a: 3}"}));
  EXPECT_TRUE(with(built_in, {"[{name: a}]", "[{name: a}, {name: b}]", "[{name: a}]"}));
  EXPECT_FALSE(with(built_in, {"{a: 1}", "{a: 2}", "{a: 1}"}));
  EXPECT_TRUE(with(custom, {"{a: 1}", "{a: 2}", "{a: 1}"}));
  EXPECT_FALSE(with(custom, {"{a: 1}", "{a: 2}", "{a: 3}"}));
}

TEST(Plan, ARollbackMustNotStripTheProtectionOfACrd) {
  const auto crd = [](const std::string& annotations) {
    return parse_manifest("{kind: CustomResourceDefinition, metadata: {name: x, annotations: {" +
                              annotations + "}}}",
                          "ns")
        .objects;
  };
  Situation situation("1:deployed:1 2:pending-upgrade:2");
  situation.inspection.manifests[1].objects.merge(crd(""));
  situation.inspection.manifests[2].objects.merge(crd("helm.sh/resource-policy: keep"));
  situation.inspection.live[crd("").begin()->first] = {.kept = true, .instances = 1};
  EXPECT_EQ(answer(situation), "get-values:1 mark-failed:2 remove upgrade");
  EXPECT_EQ(answer(situation, {.for_script = true}), "refused:crd-deletion");
}

TEST(Plan, DeletingDataIsRefused) {
  const auto deleting = [](const std::string& kind, std::optional<std::size_t> instances,
                           const Policy& policy = {}) {
    Situation situation("1:deployed:1");
    situation.inspection.manifests[1] =
        parse_manifest("{apiVersion: v1, kind: " + kind + ", metadata: {name: x}}", "ns");
    situation.inspection.live[situation.inspection.manifests[1].objects.begin()->first] = {
        .instances = instances};
    return answer(situation, policy);
  };
  EXPECT_EQ(deleting("CustomResourceDefinition", 0), "get-values:1 upgrade");
  EXPECT_EQ(deleting("CustomResourceDefinition", 2), "refused:crd-deletion");
  EXPECT_EQ(deleting("CustomResourceDefinition", std::nullopt), "refused:crd-deletion");
  EXPECT_EQ(deleting("CustomResourceDefinition", 2, {.deletable_crds = {"y"}}),
            "refused:crd-deletion");
  EXPECT_EQ(deleting("CustomResourceDefinition", 2, {.deletable_crds = {"x"}}),
            "get-values:1 upgrade");
  EXPECT_EQ(deleting("PersistentVolumeClaim", std::nullopt), "refused:data-deletion");
}

TEST(Plan, AnOrphanWithDataStays) {
  Situation situation("1:deployed:1 2:failed:2");
  situation.inspection.manifests[2] =
      parse_manifest("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: x}}", "ns");
  situation.inspection.live[situation.inspection.manifests[2].objects.begin()->first] = {
      .owner = "ns/app"};
  EXPECT_EQ(answer(situation), "get-values:1 upgrade");
  EXPECT_EQ(ids_of(make_plan({situation.facts()}, {}, {}).findings), "helm-failed orphan-kept");
}

TEST(Plan, TwoDeployedRevisionsAreNamed) {
  EXPECT_EQ(ids_of(make_plan({Situation("1:deployed:1 2:deployed:3").facts()}, {}, {}).findings),
            "helm-two-deployed");
}

TEST(Mask, HidesAValueInEachOfItsForms) {
  const Mask mask(
      {.id = {"ns", "app"},
       .revisions = {
           {.values = io::parse_yaml(
                R"({a: [secretive], b: "line one\nq\"uote two", c: x, d: app, e: 7})")}}});
  EXPECT_EQ(mask("topsecretive c2VjcmV0aXZl\n  line one\n  q\"uote two"), "top*** ***\n  ***");
  EXPECT_EQ(mask("x box app 7"), "*** box app 7");
}

Revision marked(int number, const std::string& labels, int second) {
  const std::string yaml = io::replace_all(io::replace_all(labels, "=", ": "), ",", "\n");
  return {.number = number,
          .created = io::Time(std::chrono::seconds(second)),
          .labels = io::parse_yaml(yaml)};
}

TEST(Undo, MarksOfFormat1) {
  EXPECT_EQ((Mark{"abc", 2, 14, 13}.labels()),
            "helm-reconcile/format=1,helm-reconcile/set=abc,helm-reconcile/position=2,"
            "helm-reconcile/revision=14,helm-reconcile/previous=13,helm-reconcile/"
            "run=0,helm-reconcile/last=false");
}

TEST(Undo, TakesTheNewestSetInReverseAndIgnoresInheritedMarks) {
  const auto last = last_run({{{"ns", "first"}, {marked(2, Mark{"new", 1, 2, 1}.labels(), 20)}},
                              {{"ns", "retried"},
                               {marked(5, Mark{"new", 2, 5, 4}.labels(), 20),
                                marked(6, Mark{"new", 1, 6, 4}.labels(), 30)}},
                              {{"ns", "second"}, {marked(2, Mark{"new", 3, 2, 1}.labels(), 20)}},
                              {{"ns", "older"},
                               {marked(2, Mark{"old", 1, 2, 1}.labels(), 10),
                                marked(3, Mark{"old", 1, 2, 1}.labels(), 40)}}});
  io::Strings order;
  for (const auto& each : last.upgrades)
    order.push_back(fmt::format("{}:{}", each.id.name, each.mark.revision));
  EXPECT_EQ(io::join(order, " "), "retried:6 second:2 first:2");
}

} // namespace
} // namespace reconcile
