#include "reconcile/plan/owners.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

Situation owned_by(const Owner& owner, const std::string& history, Repair repair = {}) {
  repair.strategy = strategy_for(repair, release_with(history), owner);
  Situation situation(history, repair);
  situation.facts.owner = owner;
  return situation;
}

Owner helm_controller(HelmJob::State state, const std::string& policy = "reinstall") {
  return {.kind = Owner::Kind::helm_controller, .job = {"job", state, policy}};
}

TEST(Owners, EachGetsItsDue) {
  using enum HelmJob::State;
  const std::string stuck = "1:deployed:1 2:pending-upgrade:1";
  const std::string failed = "1:deployed:1 2:failed:1";
  const Repair unlock{Strategy::unlock};
  const Owner flux{Owner::Kind::flux};
  const Owner conflict{.kind = Owner::Kind::fleet,
                       .bundle = FleetBundle{.problem = "Apply failed with 1 conflict"}};
  // clang-format off
  const std::vector<std::pair<Situation, std::string>> rows{
    {owned_by(helm_controller(idle), stuck), "hold-job rollback:1 resume-job"},
    {owned_by(helm_controller(waiting), stuck), "hold-job rollback:1 resume-job"},
    {owned_by(helm_controller(held), stuck), "hold-job rollback:1 resume-job"},
    {owned_by(helm_controller(held), "1:deployed:1"), "resume-job"},
    {owned_by(helm_controller(waiting), "1:deployed:1"), ""},
    {owned_by(helm_controller(waiting, "abort"), failed), "hold-job rollback:1 resume-job"},
    {owned_by(helm_controller(waiting, "retry"), failed), ""},
    {owned_by(helm_controller(idle), stuck, unlock), "refused:owner-forbids"},
    {owned_by(helm_controller(idle, "retry"), stuck, unlock), "hold-job mark-failed:2 resume-job"},
    {owned_by(flux, stuck), "refused:owner-forbids"},
    {owned_by({.kind = Owner::Kind::flux, .flux = {false}}, stuck), "rollback:1 mark-failed:2"},
    {owned_by(flux, "1:superseded:1"), "rollback:1"},
    {owned_by(flux, "1:deployed:1", {.apis = {.rewritten = {1}}}), "copy-record:2 mark-superseded:1"},
    {owned_by(conflict, failed), "rollback:1 ask-owner"},
  };
  // clang-format on
  for (std::size_t i = 0; i < rows.size(); ++i)
    EXPECT_EQ(rows[i].first.answer(), rows[i].second) << "row " << i;
  EXPECT_EQ(ids_of(owned_by(helm_controller(gave_up), "1:deployed:1").plan().findings),
            "owner-gave-up");
  EXPECT_EQ(ids_of(owned_by(helm_controller(idle, "abort"), failed, unlock).plan().findings),
            "helm-failed owner-gave-up");
}

TEST(Owners, ARollbackOverAVersionThatHasRunIsADowngrade) {
  const auto pod = [](const std::string& tag) {
    return object_x("v1", "Pod", "spec: {containers: [{name: a, image: " + tag + "}]}");
  };
  const auto findings = [&](const std::string& chart, const std::string& running,
                            bool is_allowed = false) {
    Situation situation("1:deployed:1 2:pending-upgrade:2", Repair{},
                        {.allow_downgrade = is_allowed});
    std::get<Revision>(situation.facts.change.goal).chart = chart;
    const Plan plan = situation.in(1, pod("old")).in(2, pod("new")).live(pod(running)).plan();
    return ids_of(plan.findings) + (blockers_in(plan.findings).empty() ? "" : "!");
  };
  EXPECT_EQ(findings("rancher", "new"), "helm-pending rollback-downgrades!");
  EXPECT_EQ(findings("rancher", "new", true), "helm-pending rollback-downgrades");
  EXPECT_EQ(findings("rancher", "old"), "helm-pending");
  EXPECT_EQ(findings("app", "new"), "helm-pending rollback-downgrades");
}

} // namespace
} // namespace reconcile
