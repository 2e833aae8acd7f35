#include "reconcile/plan/repair.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(Repair, EachHistoryUnderEachStrategy) {
  struct Row {
    const char* history;
    std::optional<Strategy> strategy;
    const char* answer;
  };
  using enum Strategy;
  // clang-format off
  const std::vector<Row> rows{
    {"1:deployed:1", {}, ""},
    {"1:deployed:1", rollback, ""},
    {"1:deployed:1 2:failed:2", {}, ""},
    {"1:deployed:1 2:failed:2", unlock, ""},
    {"1:deployed:1 2:failed:1", rollback, "rollback:1"},
    {"1:deployed:1 2:pending-upgrade:1", {}, "rollback:1 mark-failed:2"},
    {"1:deployed:1 2:pending-upgrade:2", unlock, "mark-failed:2"},
    // Revision 1's object still exists, which Helm would not know from revision 2.
    {"1:deployed:1 2:pending-upgrade:2", {}, "rollback:1(sees:2) mark-failed:2"},
    {"1:deployed:1 2:pending-upgrade:2", finish, "rollback:2(sees:2) mark-failed:2"},
    {"1:deployed:1 2:pending-upgrade:2 3:failed:1:back", {}, "rollback:1(sees:3) mark-failed:2"},
    {"1:pending-install:1", {}, "rollback:1 mark-failed:1"},
    {"1:pending-install:1", rollback, "refused:helm-no-deployed"},
    {"1:failed:1", {}, "rollback:1"},
    {"1:superseded:1 2:superseded:1:never 3:failed:1:back", {}, "rollback:1"},
    {"1:deployed:1 2:deployed:1", {}, "mark-superseded:1"},
    // A working copy is never the goal.
    {"1:pending-install:1 2:pending-upgrade:1:copy", finish, "remove-copy:2 rollback:1 mark-failed:1"},
    {"1:failed:1 2:failed:1:copy", {}, "remove-copy:2 rollback:1"},
    {"1:deployed:1 2:pending-upgrade:2 3:pending-upgrade:1:copy", unlock, "remove-copy:3 mark-failed:2"},
    {"1:deployed:1 2:failed:2 3:failed:1:copy 4:failed:2", {}, "close-copy:3"},
    {"1:uninstalling:1", {}, "refused:helm-uninstalling"},
    {"1:uninstalling:1", uninstall, "uninstall"},
    {"1:uninstalling:1", forget, "refused:helm-uninstalling refused:wrong-strategy"},
    {"1:deployed:1 2:uninstalling:2", uninstall, "uninstall(sees:2)"},
    {"1:deployed:1 2:uninstalling:1", rollback, "rollback:1"},
    {"1:superseded:1 2:uninstalling:1", rollback, "rollback:2"},
    {"1:deployed:1", uninstall, "refused:wrong-strategy"},
    {"1:failed:1 2:pending-upgrade:1", forget, "forget"},
    {"1:superseded:1 2:failed:1", forget, "refused:wrong-strategy"},
    {"1:superseded:1 2:uninstalled:1", forget, "forget"},
    {"1:uninstalled:1", {}, "refused:release-missing"},
    {"1:uninstalled:1", rollback, "rollback:1"},
    {"1:deployed:1 2:pending-upgrade:?", {}, "refused:helm-corrupt"},
    {"1:deployed:? 2:pending-upgrade:2", {}, "refused:helm-corrupt"},
  };
  // clang-format on
  for (const auto& row : rows)
    EXPECT_EQ(Situation(row.history, Repair{row.strategy}).answer(), row.answer) << row.history;
}

TEST(Repair, HelmIsShownServedApis) {
  const std::string history = "1:deployed:1 2:pending-upgrade:1";
  EXPECT_EQ(Situation("1:deployed:1", Repair{.apis = {{1}}}).answer(),
            "copy-record:2 mark-superseded:1");
  EXPECT_EQ(Situation(history, Repair{.apis = {{1}}}).answer(), "rollback:1(served) mark-failed:2");
  EXPECT_EQ(Situation(history, Repair{.apis = {{2}}}).answer(), "rollback:1(sees:2) mark-failed:2");
  EXPECT_EQ(Situation(history, Repair{.strategy = Strategy::unlock, .apis = {{1}}}).answer(),
            "mark-failed:2 copy-record:4 copy-record:3 mark-superseded:1");
}

TEST(Repair, FinishRunsNoHookAndNamesThoseThatItSkips) {
  const auto hook = [](const std::string& event) {
    return object_x("batch/v1", "Job", "", "annotations: {helm.sh/hook: " + event + "}");
  };
  struct Row {
    const char* history;
    const char* event;
    bool is_missed;
  };
  // clang-format off
  for (const auto& [history, event, is_missed] : std::vector<Row>{
    {"1:deployed:1 2:pending-upgrade:2", "post-upgrade", true},
    {"1:deployed:1 2:pending-upgrade:2", "pre-rollback", false},
    {"1:pending-install:1", "post-install", true},
    {"1:pending-install:1", "post-upgrade", false},
    {"2:deployed:2 3:pending-rollback:2:back", "pre-rollback", true},
    {"1:deployed:1 2:failed:2 3:failed:2:back", "post-upgrade", true}, // After a `finish` that failed.
    {"1:deployed:1 2:failed:2 3:failed:2:back", "pre-rollback", false},
  }) { // clang-format on
    Situation situation(history, Repair{Strategy::finish});
    std::get<Revision>(situation.facts.change.goal).hooks = {{hook(event)}};
    for (auto& revision : situation.facts.release.revisions) revision.hooks = {{hook(event)}};
    const Plan plan = situation.wanted(hook(event)).plan();
    EXPECT_EQ(ids_of(blockers_in(plan.findings)), is_missed ? "hooks-skipped" : "")
        << history << " " << event;
    EXPECT_FALSE(last_helm_step(plan.releases[0].steps)->runs_hooks);
    EXPECT_EQ(plan.releases[0].changes.hooks, io::Strings());
  }
}

TEST(Repair, ACrdComesBackBeforeItsObjects) {
  const std::string widget = object_x("example.test/v1", "Widget");
  Situation situation("1:deployed:1 2:pending-upgrade:1", Repair{});
  situation.in(1, widget).inspection.unknown_kinds = objects_in(widget);
  EXPECT_EQ(situation.answer(), "refused:kind-unknown");
  situation.in(1, object_x("apiextensions.k8s.io/v1", "CustomResourceDefinition",
                           "spec: {group: example.test, names: {kind: Widget}}"));
  EXPECT_EQ(situation.answer(), "create-crds rollback:1 mark-failed:2");
  EXPECT_TRUE(situation.plan().releases[0].waits_for_earlier);
}

} // namespace
} // namespace reconcile
