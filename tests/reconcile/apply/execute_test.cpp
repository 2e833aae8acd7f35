#include "reconcile/apply/execute.hpp"

#include "reconcile/report/console.hpp"
#include "tests/chartcache/samples.hpp"
#include "tests/reconcile/memory_helm.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// The release ns/app on a cluster in memory, with the target 3.0.0.
struct World {
  explicit World(const std::string& history) {
    console.set_verbosity(Verbosity::quiet);
    for (const auto& row : io::words_of(history)) {
      const io::Strings parts = io::split(row, ':');
      helm.record(std::stoi(parts[0]), parts[1], parts[2]);
    }
    api.store().now += 1h;
  }

  Services services() {
    const auto fetch = [this](const auto&) {
      if (source_error) return std::vector<chartcache::FetchResult>{*source_error};
      const chartcache::SampleChart sample("3.0.0");
      const auto chart =
          chartcache::ChartCache(scratch.path()).add(sample.bytes, {sample.identity, "source"});
      return std::vector<chartcache::FetchResult>{chartcache::FetchedChart{chart}};
    };
    return {cluster,      [this]() -> const Helm& { return helm; }, fetch, policy, console,
            write_plainly};
  }

  Prepared plan() {
    return prepare_upgrade({.targets = {make_target("ns", "app", "3.0.0")}, .fingerprint = "set"},
                           services());
  }

  // The history afterwards, then the fault if there is one, and the findings.
  std::string run(Prepared prepared) {
    const RunResult result = execute(prepared, services());
    io::Strings words;
    for (const auto& revision : helm.history()) words.emplace_back(name_of(revision.status));
    if (result.error)
      words.push_back(fmt::format("-> {}{}", name_of(result.error->fault()),
                                  result.changed ? "" : ", unchanged"));
    words.push_back(ids_of(result.findings));
    return std::string(io::trim(io::join(words, " ")));
  }

  Scratch scratch;
  Console console{io::Environment()};
  MemoryCluster api;
  MemoryHelm helm{api};
  Cluster cluster{api.sibling({}), Storage::secret};
  Policy policy{.settle = 0s};
  std::optional<io::Error> source_error;
};

TEST(Execute, JudgesByTheHistoryAndNotByHelmsWords) {
  struct Row {
    const char* history;
    MemoryHelm::Ending upgrade;
    const char* result;
  };
  // clang-format off
  const std::vector<Row> rows{
    {"1:deployed:1", {}, "superseded deployed"},
    {"1:deployed:1 2:pending-upgrade:2", {}, "superseded failed deployed"},
    {"1:deployed:1 2:deployed:2", {}, "superseded superseded deployed"},
    {"1:deployed:1", {"failed", "Error: context deadline exceeded"}, "deployed failed -> failed"},
    {"1:deployed:1", {"failed", "Error: field is immutable"}, "deployed failed -> failed field-immutable"},
    {"1:deployed:1", {"pending-upgrade", "killed"}, "deployed failed -> failed helm-error"},
    {"1:deployed:1", {"", ""}, "deployed -> failed, unchanged"},
    {"1:deployed:1", {"pending-upgrade", "Error: release: already exists"}, "deployed pending-upgrade -> busy, unchanged"},
  };
  // clang-format on
  for (const auto& row : rows) {
    World world(row.history);
    world.helm.upgrade = row.upgrade;
    EXPECT_EQ(world.run(world.plan()), row.result) << row.history << " " << row.upgrade.error;
  }
}

TEST(Execute, LooksAgainBeforeItWrites) {
  for (const auto& [status, result] :
       {std::pair{"pending-upgrade", "failed pending-upgrade -> busy, unchanged"},
        {"deployed", "failed deployed"}}) {
    World world("1:failed:1");
    Prepared prepared = world.plan();
    world.helm.record(2, status, "3.0.0");
    EXPECT_EQ(world.run(std::move(prepared)), result);
  }
}

TEST(Execute, OnlyHelmAddsARecord) {
  for (const auto& [upgrade, result] : std::vector<std::pair<MemoryHelm::Ending, std::string>>{
           {{}, "superseded failed deployed"},
           {{"failed", "Error: context deadline exceeded"}, "deployed failed failed -> failed"},
           {{"", "Error: context deadline exceeded"}, "deployed failed -> failed, unchanged"}}) {
    World world("1:deployed:1 2:failed:2");
    world.helm.make_object("2");
    world.helm.upgrade = upgrade;
    EXPECT_EQ(world.run(world.plan()), result);
  }
}

TEST(Execute, RehearsesAgainOnlyIfTheClusterHasChanged) {
  for (const bool changes : {false, true}) {
    World world("1:deployed:1");
    Prepared prepared = world.plan();
    if (changes) world.helm.make_object("1");
    EXPECT_EQ(world.run(std::move(prepared)), "superseded deployed");
    EXPECT_EQ(world.helm.rehearsals, changes ? 2 : 1);
  }
}

TEST(Execute, HelmsSuccessIsNotEnough) {
  World world("1:deployed:1");
  world.helm.makes_objects = false;
  EXPECT_EQ(world.run(world.plan()), "superseded deployed -> failed object-differs");
}

TEST(Execute, RollsBackAfterAFailureIfAsked) {
  for (const auto& [rollback, result] : std::vector<std::pair<MemoryHelm::Ending, std::string>>{
           {{}, "superseded failed deployed -> failed rolled-back"},
           {{"failed", "Error: no"}, "deployed failed failed -> failed rollback-failed"}}) {
    World world("1:deployed:1");
    world.policy.rollback_on_failure = true;
    world.helm.upgrade = {"failed", "Error: context deadline exceeded"};
    world.helm.rollback = rollback;
    EXPECT_EQ(world.run(world.plan()), result);
  }
}

TEST(Execute, OldAttemptsAreReadOnlyUpToALimit) {
  World world("1:deployed:1");
  for (int number = 2; number <= 260; ++number)
    world.helm.record(number, "failed", number == 100 ? "2.5" : "2");
  const Plan plan = world.plan().plan;
  const Release& release = plan.releases[0].facts.release;
  EXPECT_EQ(release.revisions.size(), 7U); // The deployed one, the odd one, and the newest five.
  EXPECT_EQ(release.skipped_attempts, 9U);
  EXPECT_EQ(ids_of(plan.findings), "helm-failed check-not-run");
}

TEST(Execute, ASourceThatDoesNotAnswerStopsThePlan) {
  World world("1:deployed:1");
  world.source_error = io::Error(io::Fault::connection, "silent");
  EXPECT_EQ(ids_of(blockers_in(world.plan().plan.findings)), "chart-unavailable");
}

TEST(Execute, ARecordThatCannotBeWrittenStopsThePlan) {
  World world("1:deployed:1 2:pending-upgrade:3");
  world.api.store()
      .refusals["PUT /api/v1/namespaces/ns/secrets/sh.helm.release.v1.app.v2?dryRun=All"] = {
      403, io::Value::map({{"message", "exceeded quota"}})};
  EXPECT_EQ(ids_of(blockers_in(world.plan().plan.findings)), "record-unwritable");
}

} // namespace
} // namespace reconcile
