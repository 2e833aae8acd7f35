#include "reconcile/hook/harvester_rollback.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr const char* upgraded = "1:deployed:2";
constexpr const char* behind = "1:deployed:1";
constexpr const char* elsewhere = "1:deployed:1 2:pending-upgrade:1";
constexpr const char* at_target = "1:deployed:1 2:pending-upgrade:2";

// `histories` are of fleet-crd, fleet and rancher-webhook, whose targets are 2.
std::string forecast(const char* harvester, const io::Strings& histories, io::Duration age) {
  Survey survey;
  for (std::size_t i = 0; i < histories.size(); ++i) {
    const ReleaseId id = rancher::system_charts.at(i).id();
    Release release = release_with(histories[i], id);
    release.seen_at = io::Time(std::chrono::duration_cast<std::chrono::seconds>(age));
    survey.releases.push_back(assess(make_target(id.ns, id.name, "2"), release, {}, {}));
  }
  const auto rollbacks = forecast_rollbacks(survey, HarvesterRelease{harvester});
  io::Strings words;
  if (rollbacks.next) words.push_back(rollbacks.next->name + (rollbacks.is_due ? " now" : " soon"));
  for (const auto& id : rollbacks.later) words.push_back(id.name + " later");
  return io::join(words, ", ");
}

TEST(HarvesterRollback, ComesFromVersion1Point8On) {
  for (const char* version : {"v1.8.0-rc1", "v1.8.0", "v1.10.2", "master-1a2b3c"})
    EXPECT_EQ(forecast(version, {upgraded, elsewhere}, 1h), "fleet now") << version;
  EXPECT_EQ(forecast("v1.7.1", {upgraded, elsewhere}, 1h), "");
}

TEST(HarvesterRollback, FollowsHarvestersOrderAndClock) {
  struct Row {
    io::Strings histories;
    io::Duration age;
    const char* forecast;
  };
  const std::vector<Row> rows{
      {{upgraded, elsewhere, upgraded}, 3min, ""},
      {{upgraded, elsewhere, upgraded}, 4min, "fleet soon"},
      {{behind, elsewhere, behind}, 6min, "fleet now"},
      {{upgraded, at_target, upgraded}, 1h, ""},
      {{elsewhere, upgraded, upgraded}, 1h, "fleet-crd now"},
      {{elsewhere, behind, upgraded}, 1h, ""},
      {{upgraded, behind, elsewhere}, 1min, "rancher-webhook later"},
      {{upgraded, elsewhere, elsewhere}, 1h, "fleet now, rancher-webhook later"},
      {{upgraded, upgraded, elsewhere}, 1h, "rancher-webhook now"},
  };
  for (const auto& row : rows)
    EXPECT_EQ(forecast("v1.8.0", row.histories, row.age), row.forecast)
        << io::join(row.histories, " | ");
}

} // namespace
} // namespace reconcile
