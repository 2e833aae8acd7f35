#include "reconcile/plan/recovery.hpp"

#include "chartcache/base/yaml.hpp"
#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

std::string with_data(const std::string& data, const std::string& metadata = {}) {
  return object_x("v1", "ConfigMap", "data: {" + data + "}", metadata);
}

// The objects that Helm is shown; none if it sees the true record.
Objects shown_by(const Situation& situation) {
  Objects objects;
  const Plan plan = situation.plan();
  for (const auto& step : plan.releases[0].steps) {
    if (step.shown.compared.number > 0) objects = objects_in(step.shown.compared.manifest);
  }
  return objects;
}

TEST(Recovery, HelmIsShownTheFieldsOfEveryAttempt) {
  const Revision first = *release_with("1:deployed:1").newest();
  for (const Operation& operation : {Operation(Upgrade{make_target("ns", "app", "3")}),
                                     Operation(Repair{}), Operation(Undo{first})}) {
    Situation situation("1:deployed:1 2:failed:1 3:failed:1 4:failed:1:back", operation);
    situation.in(1, with_data("a: 1"))
        .in(2, with_data("b: 2"))
        .in(3, with_data("c: 3"))
        .in(4, with_data("a: 1"));
    situation.wanted(with_data("a: 1")).live(with_data("b: 2, c: 3, others: 4"));
    EXPECT_TRUE(object_in(shown_by(situation), {"ConfigMap", "x"})["data"] ==
                io::parse_yaml("{a: 1, b: 2, c: 3}"));
  }
}

TEST(Recovery, AFieldFromBeforeTheLastSuccessIsSomeoneElses) {
  Situation situation("1:superseded:1 2:superseded:1 3:failed:1:back", Repair{});
  situation.in(1, with_data("old: 1"))
      .in(2, with_data(""))
      .in(3, with_data(""))
      .live(with_data("old: 9"));
  EXPECT_EQ(situation.answer(), "rollback:2");
}

TEST(Recovery, WhatIsNotTheReleasesOwnIsLeftAlone) {
  const std::string keep = "annotations: {helm.sh/resource-policy: keep}";
  for (const auto& [live, owner] :
       {std::pair{with_data(""), "other"}, {with_data(""), ""}, {with_data("", keep), "app"}}) {
    for (const Operation& operation :
         {Operation(Upgrade{make_target("ns", "app", "3")}), Operation(Repair{})}) {
      Situation situation("1:deployed:1 2:pending-upgrade:1", operation);
      const Plan plan = situation.in(2, with_data("")).live(live, owner).plan();
      EXPECT_EQ(ids_of(blockers_in(plan.findings)), "");
      EXPECT_EQ(std::ranges::count(plan.releases[0].changes.removed, "ConfigMap x"), 0) << owner;
    }
  }
}

TEST(Recovery, AnOrphanWithDataStaysUnlessItIsNamed) {
  const std::string claim = object_x("v1", "PersistentVolumeClaim");
  Situation situation("1:deployed:1 2:failed:3");
  situation.in(2, claim).live(claim);
  EXPECT_EQ(situation.answer(), "get-values:1 upgrade");
  EXPECT_EQ(ids_of(situation.plan().findings), "helm-failed orphan-kept");
  situation.policy.deletable_data = {{"PersistentVolumeClaim", "x"}};
  EXPECT_EQ(ids_of(situation.plan().findings), "helm-failed data-deletion");
  EXPECT_TRUE(shown_by(situation).contains({"PersistentVolumeClaim", "x"}));
}

TEST(Recovery, ServerSideApplyIsTrustedOnlyWithItsOwnFields) {
  struct Row {
    bool deployed_is_server_side;
    bool attempt_is_server_side;
    const char* manager;
    ApplyMethod method;
  };
  for (const auto& row : std::vector<Row>{{true, true, "helm", ApplyMethod::server_side},
                                          {true, true, "another", ApplyMethod::client_side_forced},
                                          {true, false, "helm", ApplyMethod::client_side_forced},
                                          {false, true, "helm", ApplyMethod::client_side_forced},
                                          {false, false, "helm", ApplyMethod::client_side}}) {
    Situation situation("1:deployed:1 2:failed:1");
    situation.facts.helm = {4, 2};
    situation.facts.release.revisions[0].server_side_apply = row.deployed_is_server_side;
    situation.facts.release.revisions[1].server_side_apply = row.attempt_is_server_side;
    situation.in(1, with_data("")).in(2, with_data("b: 2")).wanted(with_data(""));
    situation.live(with_data(
        "b: 2", fmt::format("managedFields: [{{operation: Apply, manager: {}}}]", row.manager)));
    EXPECT_EQ(last_helm_step(situation.plan().releases[0].steps)->method, row.method);
    EXPECT_EQ(shown_by(situation).empty(), row.method == ApplyMethod::server_side);
  }
}

TEST(Recovery, AServerSideRollbackIsShownWhatTheAttemptDidNotYetDelete) {
  Revision first = *release_with("1:deployed:1").newest();
  first.server_side_apply = true;
  Situation situation("1:deployed:1 2:failed:1", Undo{first});
  situation.facts.helm = {4, 1};
  for (auto& revision : situation.facts.release.revisions) revision.server_side_apply = true;
  situation.inspection.live.objects.clear();
  situation.in(1, with_data(""))
      .live(with_data("", "managedFields: [{operation: Apply, manager: helm}]"));
  EXPECT_EQ(last_helm_step(situation.plan().releases[0].steps)->method, ApplyMethod::server_side);
  EXPECT_TRUE(shown_by(situation).contains({"ConfigMap", "x"}));
}

TEST(Recovery, AScriptRollsBackAndSaysWhatThatLeaves) {
  EXPECT_EQ(Situation("1:deployed:1 2:pending-upgrade:3", scripted()).answer(),
            "get-values:1 rollback:1 upgrade");
  EXPECT_EQ(Situation("1:deployed:1 2:failed:2", scripted()).answer(),
            "get-values:1 remove upgrade");
  Situation situation("1:deployed:1 2:failed:1 3:failed:1", scripted());
  situation.in(1, with_data(""))
      .in(3, with_data("c: 3"))
      .wanted(with_data(""))
      .live(with_data("b: 2, c: 3"));
  EXPECT_EQ(situation.answer(), "get-values:1 rollback:1 upgrade");
  EXPECT_EQ(ids_of(situation.plan().findings), "helm-failed");
  EXPECT_EQ(ids_of(situation.in(2, with_data("b: 2")).plan().findings), "helm-failed orphan-kept");
}

} // namespace
} // namespace reconcile
