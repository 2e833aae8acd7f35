#include "reconcile/plan/survey.hpp"

#include <gtest/gtest.h>

#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

TEST(BeforeUpgrade, ABlockerIsWhatTheNewRancherWillNotGetPast) {
  struct Row {
    const char* chart;
    const char* rancher; // Of the release file.
    const char* target;
    const char* history;
    const char* blockers;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"fleet", "v2.15.0", "2+up2.0.0", "1:deployed:1+up1.0.0", ""},
    {"fleet", "v2.15.0", "2+up2.0.0", "1:deployed:1+up1.0.0-rc.1", ""},
    {"fleet", "v2.15.0", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", "rancher-skip-prerelease"},
    {"fleet", "v2.15.0", "2+up2.0.0", "1:deployed:3+up3.0.0", "release-ahead"},
    {"fleet", "v2.15.0", "2+up2.0.0", "1:deployed:1+up1.0.0 2:pending-upgrade:1+up1.0.0", "helm-pending"},
    {"fleet", "v2.15.0", "2+up2.0.0", "1:deployed:1+up1.0.0 2:failed:1+up1.0.0", ""},
    {"fleet", "v2.15.0", "2+up2.0.0-rc.1", "1:deployed:1+up1.0.0", "target-mismatch"},
    {"fleet", "v2.15.0-rc2", "2+up2.0.0-rc.1", "1:deployed:1+up1.0.0", ""},
    {"rancher-webhook", "v2.11.0", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", "rancher-skip-prerelease"},
    {"rancher-webhook", "v2.15.0", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", ""},
    {"rancher-webhook", "v2.15.0-rc2", "2+up2.0.0", "1:deployed:2+up2.0.0-rc.1", ""},
    {"rancher-webhook", "v2.11.0", "2+up2.0.0", "1:deployed:3+up3.0.0", ""},
  };
  // clang-format on
  for (const auto& row : rows) {
    const ReleaseId id = rancher::chart_named(row.chart)->id();
    const Target target = make_target(id.ns, id.name, row.target);
    const Survey survey = survey_before_upgrade(
        {assess(target, release_with(row.history, id), {}, {})}, {{"v2.10.1"}, row.rancher}, {});
    EXPECT_EQ(ids_of(blockers_in(survey.findings)), row.blockers) << "row " << &row - rows.data();
    for (const auto& finding : survey.findings)
      EXPECT_FALSE(io::contains(fix_of(finding), "helm-reconcile apply")) << fix_of(finding);
  }
}

TEST(BeforeUpgrade, ItIsOnlyWhereNoUpgradeIsKnownToRun) {
  const auto is_before = [](UpgradeState::Is is, const char* from, const char* rancher) {
    return is_before_upgrade({.harvester = HarvesterRelease{"v1.5.0"}, .upgrade = {is, "", from}},
                             {{rancher}, "v2.11.0"});
  };
  using enum UpgradeState::Is;
  EXPECT_TRUE(is_before(idle, "v1.4.2", "v2.10.1"));
  EXPECT_TRUE(is_before(idle, "v1.5.0-rc5", "v2.11.0"));
  EXPECT_FALSE(is_before(idle, "v1.5.0", "v2.11.0"));
  EXPECT_FALSE(is_before(running, "v1.4.2", "v2.10.1"));
  EXPECT_FALSE(is_before(unknown, "", "v2.10.1"));
}

} // namespace
} // namespace reconcile
