#include "reconcile/hook/harvester_rollback.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr const char* done = "1:deployed:2";
constexpr const char* older = "1:deployed:1";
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
    EXPECT_EQ(forecast(version, {done, elsewhere}, 1h), "fleet now") << version;
  EXPECT_EQ(forecast("v1.7.1", {done, elsewhere}, 1h), "");
}

TEST(HarvesterRollback, FollowsHarvestersOrderAndClock) {
  struct Row {
    io::Strings histories;
    io::Duration age;
    const char* forecast;
  };
  const std::vector<Row> rows{
      {{done, elsewhere, done}, 3min, ""},
      {{done, elsewhere, done}, 4min, "fleet soon"},
      {{older, elsewhere, older}, 6min, "fleet now"},
      {{done, at_target, done}, 1h, ""},
      {{elsewhere, done, done}, 1h, "fleet-crd now"},
      {{elsewhere, older, done}, 1h, ""},
      {{done, older, elsewhere}, 1min, "rancher-webhook later"},
      {{done, elsewhere, elsewhere}, 1h, "fleet now, rancher-webhook later"},
      {{done, done, elsewhere}, 1h, "rancher-webhook now"},
  };
  for (const auto& row : rows)
    EXPECT_EQ(forecast("v1.8.0", row.histories, row.age), row.forecast)
        << io::join(row.histories, " | ");
}

} // namespace
} // namespace reconcile
