#include "reconcile/hook/decision.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr const char* done = "1:deployed:2+up2.0.0";
constexpr const char* older = "1:deployed:1+up1.0.0";
constexpr const char* candidate = "1:deployed:2+up2.0.0-rc.1";
constexpr const char* pending = "1:deployed:1+up1.0.0 2:pending-upgrade:2+up2.0.0";

// Of fleet-crd, fleet and rancher-webhook, whose targets and pins are 2+up2.0.0.
Survey survey_of(const io::Strings& histories, const Policy& policy) {
  std::vector<AssessedRelease> releases;
  RancherView view{{"v2.11.0"}};
  for (std::size_t i = 0; i < histories.size(); ++i) {
    const rancher::SystemChart& chart = rancher::system_charts.at(i);
    const Target target = make_target(chart.id().ns, chart.id().name, "2+up2.0.0");
    view.settings.pins.emplace(target.id,
                               rancher::Pin{"setting", target.version, chart.is_minimum});
    releases.push_back(assess(target, release_with(histories[i], target.id), {}, policy));
  }
  return make_survey(std::move(releases), view, policy);
}

std::string text_of(const HookDecision& decision) {
  io::Strings due;
  for (const auto& id : decision.due) due.push_back(id.name);
  if (decision.passes) return "pass";
  return due.empty() ? "wait for " + decision.waiting_for : "act on " + io::join(due, " ");
}

TEST(HookDecision, StepsInOnlyWhereRancherWillNotOrHasHadItsTime) {
  struct Row {
    io::Strings histories;
    bool grace_is_over;
    io::Duration stale_after;
    const char* decision;
  };
  // clang-format off
  const std::vector<Row> rows{
    {{done, done, done}, false, 15min, "pass"},
    {{older, older, done}, false, 15min, "wait for Rancher to upgrade fleet-crd, fleet"},
    {{older, older, done}, true, 15min, "act on fleet fleet-crd"},
    {{done, candidate, older}, false, 15min, "act on fleet"},
    {{older, candidate, done}, false, 15min, "act on fleet fleet-crd"},
    {{done, pending, done}, false, 15min, "act on fleet"},
    {{candidate, pending, done}, true, 2h, "wait for the pending revision of fleet to end or grow stale"},
  };
  // clang-format on
  for (const auto& row : rows) {
    const Policy policy{.stale_after = row.stale_after};
    const std::string text =
        text_of(decide(survey_of(row.histories, policy), row.grace_is_over, {}));
    EXPECT_EQ(text.substr(0, text.find(':')), row.decision); // Without the writer's reason.
  }
}

TEST(HookDecision, DoesNotFightAnotherWriter) {
  const ReleaseId fleet = rancher::chart_named("fleet")->id();
  EXPECT_TRUE(fails_with("has left it again",
                         [&] { decide(survey_of({done, candidate}, {}), true, {fleet}); }));
  // Rancher's own rewrite at the same version is repaired, but only once.
  EXPECT_EQ(text_of(decide(survey_of({done, pending}, {}), true, {fleet})), "act on fleet");
  EXPECT_TRUE(fails_with("has left it again",
                         [&] { decide(survey_of({done, pending}, {}), true, {fleet, fleet}); }));
}

} // namespace
} // namespace reconcile
