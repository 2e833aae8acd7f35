#include "reconcile/plan/survey.hpp"

#include <gtest/gtest.h>

#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

TEST(Outdated, OnlyAFileOfAnEarlierUpgradeIs) {
  struct Row {
    const char* harvester; // Of the file, whose fleet is 2+up2.0.0 and whose Rancher is v2.11.0.
    const char* from;      // Of the running upgrade. With none of these three, there is none.
    const char* to;
    const char* awaited;
    const char* rancher;
    bool is_outdated;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"v1.5.0", "", "", "", "v2.11.0", false},
    {"v1.5.0", "", "", "", "v2.11.0-rc3", false},
    {"v1.5.0", "", "", "", "v2.10.1", false},
    {"v1.5.0", "", "", "", "master-head", false},
    {"v1.5.0", "", "", "", "v2.11.2", true},
    {"v1.5.0", "v1.4.2", "v1.5.0", "2+up2.0.0", "v2.10.1", false},
    {"v1.5.0", "v1.5.0", "v1.5.0", "", "v2.11.0", false}, // An upgrade to the same version.
    {"v1.5.0", "v1.5.0", "v1.5.1", "2+up2.0.0", "v2.11.0", false}, // It has the same targets.
    {"v1.5.0", "v1.5.0", "v1.5.1", "3+up3.0.0", "v2.11.0", true},
    {"v1.5.0", "v1.5.0", "v1.5.1", "2+up2.0.0-rc.1", "v2.11.0", true},
    {"v1.5.0", "v1.5.0", "v1.5.1", "", "v2.11.0", true}, // Its file is out of reach.
    {"v1.5.0", "v1.5.0", "", "", "v2.11.0", true},       // Its ISO is not there yet.
    {"v1.5.0", "v1.4.2", "", "", "v2.10.1", false},
    {"", "v1.5.0", "v1.5.1", "3+up3.0.0", "v2.11.0", true},
    {"", "v1.4.2", "v1.5.0", "2+up2.0.0-rc.1", "v2.11.0", false},
  };
  // clang-format on
  const auto fleet = [](const char* version) {
    return make_target("cattle-fleet-system", "fleet", version);
  };
  for (const auto& row : rows) {
    TargetSet set{.targets = {fleet("2+up2.0.0")},
                  .rancher_version = "v2.11.0",
                  .harvester = HarvesterRelease{row.harvester}};
    if (*row.from != '\0') set.upgrade = {UpgradeState::Is::running, "hvst", row.from, row.to};
    if (*row.awaited != '\0') set.upgrade.targets = {fleet(row.awaited)};
    EXPECT_EQ(check_outdated(set, row.rancher).has_value(), row.is_outdated)
        << "row " << &row - rows.data();
  }
}

} // namespace
} // namespace reconcile
