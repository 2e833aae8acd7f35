#include "reconcile/plan/plan.hpp"

#include <fmt/core.h>

#include "chartcache/base/yaml.hpp"
#include "reconcile/plan/undo.hpp"
#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

TEST(Plan, EveryStateHasAnAnswer) {
  struct Row {
    const char* history;
    ReleaseState state;
    const char* answer;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"1:deployed:3", ReleaseState::current, ""},
    {"1:deployed:1", ReleaseState::behind, "get-values:1 upgrade"},
    {"1:deployed:4", ReleaseState::ahead, "refused:release-ahead"},
    {"1:deployed:3+abc", ReleaseState::unordered, "refused:version-unordered"},
    {"1:deployed:1 2:pending-upgrade:1", ReleaseState::pending, "get-values:1 mark-failed:2 upgrade"},
    {"1:deployed:1 2:pending-upgrade:3", ReleaseState::pending, "get-values:1 mark-failed:2 upgrade"},
    {"1:deployed:1 2:pending-upgrade:2", ReleaseState::pending, "get-values:1 mark-failed:2 upgrade(sees:1)"},
    {"1:deployed:4 2:pending-upgrade:3", ReleaseState::pending, "refused:release-ahead"},
    {"2:deployed:2 3:pending-rollback:1", ReleaseState::pending, "get-values:2 mark-failed:3 upgrade(sees:2)"},
    {"1:deployed:1 2:failed:2 3:pending-rollback:1", ReleaseState::pending, "get-values:1 mark-failed:3 upgrade(sees:1)"},
    {"1:pending-install:1", ReleaseState::pending, "get-values:1 mark-failed:1 upgrade"},
    {"1:deployed:1 2:failed:3", ReleaseState::failed, "get-values:1 upgrade"},
    {"1:deployed:1 2:failed:2 3:failed:4", ReleaseState::failed, "get-values:1 upgrade(sees:1)"},
    {"1:deployed:3 2:failed:2", ReleaseState::failed, "get-values:1 upgrade(sees:1)"},
    {"1:failed:1 2:failed:2", ReleaseState::failed, "get-values:2 upgrade(sees:2)"},
    {"1:superseded:1", ReleaseState::failed, "get-values:1 upgrade"},
    {"1:superseded:1 2:superseded:2 3:failed:1", ReleaseState::failed, "get-values:2 upgrade(sees:3)"},
    {"1:superseded:1 2:superseded:4 3:failed:1", ReleaseState::failed, "refused:release-ahead"},
    {"1:deployed:1 2:deployed:2", ReleaseState::behind, "get-values:2 upgrade(sees:2) mark-superseded:1"},
    {"1:deployed:1 2:deployed:3", ReleaseState::current, "remove mark-superseded:1"},
    {"1:deployed:1 2:failed:3 3:failed:1:copy", ReleaseState::failed, "get-values:1 remove-copy:3 upgrade"},
    {"1:deployed:1 2:failed:3 3:failed:1:copy 4:pending-upgrade:3", ReleaseState::pending, "get-values:1 close-copy:3 mark-failed:4 upgrade"},
    {"3:superseded:1:copy 4:deployed:3", ReleaseState::current, "close-copy:3"},
    {"3:deployed:1 9:failed:1", ReleaseState::failed, "get-values:3 upgrade"},
    {"1:pending-upgrade:2 2:deployed:3", ReleaseState::current, ""},
    {"", ReleaseState::missing, "refused:release-missing"},
    {"1:uninstalled:1", ReleaseState::missing, "refused:release-missing"},
    {"1:uninstalling:1", ReleaseState::uninstalling, "refused:helm-uninstalling"},
    {"1:deployed:1 2:failed:?", ReleaseState::corrupt, "refused:helm-corrupt"},
    {"1:deployed:1 2:odd:2", ReleaseState::corrupt, "refused:helm-corrupt"},
    {"1:deployed:? 2:failed:2", ReleaseState::failed, "refused:helm-corrupt"},
  };
  // clang-format on
  for (const auto& row : rows) {
    const Situation situation(row.history);
    EXPECT_EQ(name_of(situation.facts.assessment.state), name_of(row.state)) << row.history;
    EXPECT_EQ(situation.answer(), row.answer) << row.history;
  }
}

TEST(Plan, APendingRevisionIsLeftWhileItsWriterMayLive) {
  const std::string history = "1:deployed:1 2:pending-upgrade:3";
  EXPECT_EQ(
      Situation(history, Upgrade{make_target("ns", "app", "3")}, {.stale_after = 61min}).answer(),
      "busy:helm-pending");
  Situation situation(history);
  situation.facts.activity = {.rancher_operations = {"helm-operation-x"}};
  EXPECT_EQ(situation.answer(), "busy:rancher-operation");
}

TEST(Plan, AMinimumIsNeverDowngradedTo) {
  Target minimum = make_target("ns", "app", "3");
  minimum.match = Target::Match::minimum;
  EXPECT_EQ(Situation("1:deployed:4", Upgrade{minimum}).answer(), "");
  EXPECT_EQ(Situation("1:deployed:4 2:pending-upgrade:5", Upgrade{minimum}).answer(),
            "rollback:1(sees:2) mark-failed:2");
}

TEST(Plan, ARunThatDoesMoreThanUpgradeIsMarkedOnce) {
  Situation situation("1:deployed:1 2:pending-upgrade:3");
  situation.facts.change.target_set = "set";
  EXPECT_EQ(situation.answer(), "get-values:1 mark-run:2 mark-failed:2 upgrade");
  situation.facts.release.revisions.back().labels = io::parse_yaml(
      "{helm-reconcile/format: 1, helm-reconcile/revision: 2, helm-reconcile/set: set}");
  EXPECT_EQ(situation.answer(), "get-values:1 mark-failed:2 upgrade");
}

TEST(Plan, TwoDeployedRevisionsAreNamed) {
  EXPECT_EQ(ids_of(Situation("1:deployed:1 2:deployed:3").plan().findings), "helm-two-deployed");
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
