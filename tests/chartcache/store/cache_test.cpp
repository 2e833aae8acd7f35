#include "chartcache/store/cache.hpp"
#include "chartcache/store/prune.hpp"
#include "tests/chartcache/samples.hpp"
#include "tests/support.hpp"

namespace chartcache {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// A cache that holds one chart.
struct Filled {
  Scratch folder;
  ChartCache cache{folder.path()};
  SampleChart chart{"1.0.0"};
  CacheRecord record{chart.identity, "repo"};
  io::Path archive = cache.add(chart.bytes, record).path();
  io::Path record_file = cache.path_of(record);

  void backdate() const {
    for (const auto& path : {archive, record_file}) {
      fs::last_write_time(path, fs::file_time_type::clock::now() - 48h);
    }
  }
};

void overwrite(const io::Path& path, const std::string& content = "rot") {
  std::ofstream(path) << content;
}

TEST(Cache, KeepsOnlyWhatItHasVerified) {
  const Scratch folder;
  const ChartCache cache(folder.path());
  const SampleChart one("1.0.0");
  const SampleChart two("2.0.0");
  EXPECT_TRUE(fails_with("wrong digest", [&] { cache.add(two.bytes, {one.identity}); }));
  EXPECT_TRUE(fails_with("holds app 2.0.0",
                         [&] { cache.add(two.bytes, {{"app", "1.0.0", two.identity.digest}}); }));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(Cache, AVerifiedChartNoticesALaterChange) {
  const Filled filled;
  const VerifiedChart chart = filled.cache.add(filled.chart.bytes, filled.record);
  chart.verify_again();
  overwrite(filled.archive);
  EXPECT_TRUE(fails_with("has changed", [&] { chart.verify_again(); }));
}

enum class Prune { damage, unused_for_a_day, all };

struct Case {
  const char* name;
  void (*happens)(const Filled&);
  std::size_t damaged_files;
  Prune prune;
  bool survives;
};

// clang-format off
constexpr Case cases[] = {
  {"untouched", [](const Filled&) {}, 0, Prune::damage, true},
  {"used today", [](const Filled&) {}, 0, Prune::unused_for_a_day, true},
  {"everything goes", [](const Filled&) {}, 0, Prune::all, false},
  {"old, with no age limit", [](const Filled& f) { f.backdate(); }, 0, Prune::damage, true},
  {"old", [](const Filled& f) { f.backdate(); }, 0, Prune::unused_for_a_day, false},
  {"old, and used again", [](const Filled& f) { f.backdate(); f.cache.save_record(f.record); }, 0, Prune::unused_for_a_day, true},
  {"old, and used from another source", [](const Filled& f) { f.backdate(); f.cache.save_record({f.chart.identity, "mirror"}); }, 0, Prune::unused_for_a_day, true},
  {"archive damaged", [](const Filled& f) { overwrite(f.archive); }, 1, Prune::damage, false},
  {"archive swapped", [](const Filled& f) { overwrite(f.archive, SampleChart("1.0.0", "other").bytes); }, 1, Prune::damage, false},
  {"archive gone", [](const Filled& f) { fs::remove(f.archive); }, 0, Prune::damage, false},
  {"record damaged", [](const Filled& f) { overwrite(f.record_file); }, 1, Prune::damage, true},
  {"record gone, so its age is unknown", [](const Filled& f) { f.backdate(); fs::remove(f.record_file); }, 0, Prune::unused_for_a_day, true},
  {"record gone, and everything goes", [](const Filled& f) { fs::remove(f.record_file); }, 0, Prune::all, false},
  {"both damaged", [](const Filled& f) { overwrite(f.archive); overwrite(f.record_file); }, 2, Prune::damage, false},
  {"a stray file", [](const Filled& f) { overwrite(f.archive.parent_path() / "stray"); }, 1, Prune::damage, true},
};
// clang-format on

TEST(Cache, PruningRemovesDamageAndOnlyWhatElseWasAskedFor) {
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    const Filled filled;
    const ChartCache& cache = filled.cache;
    each.happens(filled);
    EXPECT_EQ(cache.damaged_files().size(), each.damaged_files);

    std::optional<io::Time> unused_since;
    if (each.prune == Prune::unused_for_a_day) unused_since = io::local_clock() - 24h;
    if (each.prune == Prune::all) unused_since = io::Time::max();
    prune(cache, unused_since);

    EXPECT_EQ(cache.find(filled.chart.identity).has_value(), each.survives);
    EXPECT_EQ(cache.records().size() + cache.unrecorded().size(), each.survives ? 1 : 0);
    EXPECT_TRUE(cache.damaged_files().empty());
  }
}

} // namespace
} // namespace chartcache
