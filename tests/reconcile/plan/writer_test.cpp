#include "reconcile/plan/writer.hpp"

#include <span>

#include <gtest/gtest.h>

#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Time written{};

RancherOperation operation(const std::string& version, io::Time began,
                           std::optional<io::Time> ended) {
  return {"pod", {"ns", "app"}, version, began, ended};
}

// The newest revision was written a minute ago.
std::string verdict(const std::string& history, const Controllers& controllers,
                    const Policy& policy = {}) {
  Release release = release_with(history);
  release.seen_at = written + 1min;
  const WriterVerdict found = judge_writer(release, controllers, policy);
  if (found.state != WriterVerdict::State::unknown) return found.is_gone() ? "dead" : "alive";
  return io::format_duration(found.time_left.value_or(-1s));
}

TEST(Writer, IsAliveDeadOrWaitedFor) {
  const Owner fleet{.kind = Owner::Kind::fleet, .timeout = 600s};
  const std::string upgrade = "1:deployed:1 2:pending-upgrade:2";
  const std::string rollback = "1:deployed:1 2:pending-rollback:2";
  const std::string loop = "1:deployed:1 8:failed:2 9:pending-rollback:2";
  struct Row {
    std::string history;
    Controllers controllers;
    const char* verdict;
  };
  // clang-format off
  const std::vector<Row> rows{
    {upgrade, {}, "15m"},
    {upgrade, {.operations = {operation("2", written - 5s, std::nullopt)}}, "alive"},
    {upgrade, {.operations = {operation("2", written - 5s, written + 5s)}}, "dead"},
    {upgrade, {.operations = {operation("3", written - 5s, written + 5s)}}, "15m"},
    {upgrade, {.operations = {operation("2", written - 9s, written - 5s)}}, "15m"},
    {upgrade, {.operations = {operation("2", written + 5s, written + 9s)}}, "15m"},
    {upgrade, {.operations = {operation("2", written - 5s, written + 5s)}, .is_complete = false}, "15m"},
    {upgrade, {.owner = {.job = {.state = HelmJob::State::running}}}, "alive"},
    {upgrade, {.owner = fleet}, "30m"},
    {upgrade, {.owner = {.kind = Owner::Kind::fleet, .timeout = 10s}}, "30s"},
    {upgrade, {.owner = fleet, .agent = {{written + 5s}}}, "dead"},
    {upgrade, {.owner = fleet, .agent = {{written + 5s, written - 5s}}}, "30m"},
    {upgrade, {.owner = fleet, .agent = {{written + 5s, io::Time::min()}}}, "30m"},
    {rollback, {.owner = fleet, .agent = {{written + 5s}}}, "30m"},
    {rollback, {.owner = {.kind = Owner::Kind::fleet, .timeout = 10s}}, "15m"},
    {loop, {.owner = fleet}, "alive"},
    {loop, {}, "15m"},
    {"1:deployed:1 9:pending-rollback:2", {.owner = fleet}, "alive"},
    {upgrade, {.owner = {.job = {.state = HelmJob::State::waiting}}}, "15m"},
    {upgrade, {.owner = fleet, .agent = {{written + 1s}}}, "30m"},
    {upgrade, {.owner = fleet, .agent = {{written + 5s}, true}}, "alive"},
    {upgrade, {.owner = fleet, .agent = {{written + 5s}, true, written + 9s}}, "dead"},
    {upgrade, {.owner = fleet, .agent = {{io::Time::max()}, true}}, "dead"},
    {upgrade, {.owner = fleet, .agent = {{written - 1h}, true, written + 5s}}, "dead"},
    {upgrade, {.owner = fleet, .agent = {{written - 1h}, true, written - 5s}}, "30m"},
    {upgrade, {.hook = {"Job migrate"}}, "16m"},
    {upgrade, {.owner = fleet, .hook = {"Job migrate"}}, "30m"},
    {upgrade, {.hook = {"", written + 1min}}, "16m"},
  };
  // clang-format on
  for (std::size_t i = 0; i < rows.size(); ++i)
    EXPECT_EQ(verdict(rows[i].history, rows[i].controllers), rows[i].verdict) << "row " << i;
}

TEST(Writer, TheLeaseTellsOfOurOwnHelm) {
  const auto lease = [](const char* holder, int revision, io::Time until,
                        const char* release = "ns/app") {
    return Controllers{.lease = {holder, written, until, HelmRun{release, revision, until}}};
  };
  const std::string rollback = "1:deployed:1 2:pending-rollback:1";
  EXPECT_EQ(verdict(rollback, lease("other", 2, written + 61s), {.stale_after = 0s}), "alive");
  EXPECT_EQ(verdict(rollback, lease("other", 2, written + 60s)), "dead");
  EXPECT_EQ(verdict(rollback, lease("", 2, written)), "dead");
  EXPECT_EQ(verdict(rollback, lease("", 1, written)), "dead"); // Helm's own, for --atomic.
  // These are someone else's.
  EXPECT_EQ(verdict(rollback, lease("", 2, written - 1s)), "15m");
  EXPECT_EQ(verdict(rollback, lease("", 3, written)), "15m");
  EXPECT_EQ(verdict(rollback, lease("", 2, written, "ns/other")), "15m");
  EXPECT_EQ(verdict("1:deployed:1 2:pending-upgrade:2", lease("", 2, written)), "15m");
}

TEST(Writer, OurOwnCopiesAreNoLoop) {
  Release release = release_with("1:deployed:1 8:failed:2 9:failed:2");
  release.seen_at = written + 1min;
  const auto is_alive = [&] {
    return judge_writer(release, {.owner = {.kind = Owner::Kind::fleet}}, {}).state ==
           WriterVerdict::State::alive;
  };
  EXPECT_TRUE(is_alive());
  for (auto& copy : std::span(release.revisions).subspan(1))
    copy.description = "Revision 2 with served APIs, marked as failed by helm-reconcile";
  EXPECT_FALSE(is_alive());
}

TEST(Writer, StaleAfterSetsTheAgeAndNeverOverridesAlive) {
  const std::string history = "1:deployed:1 2:pending-upgrade:2";
  EXPECT_EQ(verdict(history, {}, {.stale_after = 0s}), "0s");
  EXPECT_EQ(verdict(history, {}, {.stale_after = 3min + 1s}), "3m");
  EXPECT_EQ(
      verdict(history, {.owner = {.job = {.state = HelmJob::State::running}}}, {.stale_after = 0s}),
      "alive");
}

} // namespace
} // namespace reconcile
