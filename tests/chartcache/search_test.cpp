#include "chartcache/fetch.hpp"
#include "tests/chartcache/samples.hpp"
#include "tests/support.hpp"

namespace chartcache {
namespace {

// Lists one version under one digest, and hands over what it is told to.
class MemorySource final : public Source {
 public:
  MemorySource(std::string name, const SampleChart& listed, std::string bytes,
               std::optional<io::Fault> fault = {})
      : name_(std::move(name)), listed_(listed.identity), bytes_(std::move(bytes)), fault_(fault) {}

  std::string name() const override { return name_; }
  bool is_remote() const override { return true; }
  std::vector<IndexEntry> list(const io::Strings& /*charts*/) override {
    if (fault_) throw io::Error(*fault_, "no answer");
    return {{.name = listed_.name, .version = listed_.version, .digest = listed_.digest}};
  }
  Download download(const IndexEntry& /*listing*/) const override { return {bytes_}; }

 private:
  std::string name_;
  ChartIdentity listed_;
  std::string bytes_;
  std::optional<io::Fault> fault_;
};

// Each word is NAME or NAME=KIND. A name alone is also the kind.
Sources sources_from(std::string_view words) {
  const SampleChart first("2.0.0");
  const SampleChart rebuilt("2.0.0", "second");
  const SampleChart older("1.0.0");
  Sources sources;
  for (const auto& word : io::words_of(words)) {
    const io::Strings parts = io::split(word, '=');
    const auto add = [&](const char* kind, const SampleChart& listed, const SampleChart& served,
                         std::optional<io::Fault> fault = {}) {
      if (parts.back() != kind) return;
      sources.push_back(std::make_unique<MemorySource>(parts.front(), listed, served.bytes, fault));
    };
    add("good", first, first);
    add("rebuilt", rebuilt, rebuilt);
    add("older", older, older);
    add("lying", first, rebuilt);
    add("down", first, first, io::Fault::connection);
  }
  return sources;
}

// The source, the build and the notices; or the kind of error.
std::string summary_of(const FetchResult& result) {
  if (const auto* error = std::get_if<io::Error>(&result))
    return std::string(name_of(error->fault()));
  const auto& found = std::get<FetchedChart>(result);
  std::string summary = found.source + ": " + found.chart.metadata().app_version;
  for (const auto& notice : found.notices) {
    switch (notice.kind) {
      case Notice::Kind::healed: summary += ", healed"; break;
      case Notice::Kind::republished: summary += ", republished"; break;
      case Notice::Kind::rejected: summary += ", rejected"; break;
      case Notice::Kind::unindexed: summary += ", unindexed"; break;
    }
  }
  return summary;
}

struct Case {
  const char* name = "";
  const char* earlier = "";      // Each of these sources was used alone, in an earlier run.
  const char* damaged = nullptr; // Then each file in this folder of the cache was overwritten.
  const char* sources = "";
  bool offline = false;
  bool pinned = false; // To the first build.
  const char* app_version = "";
  const char* expected = "";
};

// clang-format off
constexpr Case cases[] = {
  {.name = "the first source wins", .sources = "good rebuilt", .expected = "good: first"},
  {.name = "later sources are tried", .sources = "down older good", .expected = "good: first"},
  {.name = "wrong bytes are reported", .sources = "lying good", .expected = "good: first, rejected"},
  {.name = "no source has it", .sources = "older", .expected = "not-found"},
  {.name = "a silent source might have it", .sources = "older down", .expected = "connection"},
  {.name = "wrong bytes matter most", .sources = "down lying older", .expected = "verification"},
  {.name = "another app version", .sources = "good", .app_version = "second", .expected = "verification"},
  {.name = "a pin outranks an index", .sources = "rebuilt good", .pinned = true, .expected = "good: first, rejected"},
  {.name = "a cached pin needs no source", .earlier = "good", .sources = "down", .pinned = true, .expected = "good: first"},
  {.name = "a cached chart is not downloaded", .earlier = "a=good", .sources = "a=lying", .expected = "a: first"},
  {.name = "a new source must deliver", .earlier = "good", .sources = "lying", .expected = "verification"},
  {.name = "online, the cache is no fallback", .earlier = "a=good", .sources = "a=down", .expected = "connection"},
  {.name = "one source, new bytes", .earlier = "a=good", .sources = "a=rebuilt", .expected = "a: second, republished"},
  {.name = "a pin finds the replaced bytes", .earlier = "a=good a=rebuilt", .offline = true, .pinned = true, .expected = "the cache: first"},
  {.name = "damage is repaired", .earlier = "good", .damaged = "archives", .sources = "good", .expected = "good: first, healed"},
  {.name = "offline, no source is asked", .sources = "good", .offline = true, .expected = "not-found"},
  {.name = "offline, any source's copy will do", .earlier = "good", .sources = "down", .offline = true, .expected = "good: first"},
  {.name = "offline, two copies differ", .earlier = "good rebuilt", .offline = true, .expected = "verification"},
  {.name = "offline, a named source decides", .earlier = "good rebuilt", .sources = "rebuilt", .offline = true, .expected = "rebuilt: second, republished"},
  {.name = "offline, a damaged archive", .earlier = "good", .damaged = "archives", .offline = true, .expected = "verification"},
  {.name = "offline, a damaged record", .earlier = "good", .damaged = "records", .offline = true, .expected = "the cache: first"},
  {.name = "offline, two copies without records", .earlier = "good rebuilt", .damaged = "records", .offline = true, .expected = "verification"},
};
// clang-format on

TEST(Search, GivesTheExactBuildOrSaysWhyNot) {
  for (const Case& each : cases) {
    const Scratch folder;
    const ChartCache cache(folder.path());
    ChartRequest request{"app", Version::parse("2.0.0")};
    for (const auto& source : io::words_of(each.earlier))
      fetch_charts({request}, sources_from(source), cache, false);
    if (each.damaged != nullptr) {
      for (const auto& path : io::list_folder(cache.layout().root() / each.damaged))
        std::ofstream(path) << "rot";
    }
    if (each.pinned) request.pin = SampleChart("2.0.0").identity.digest;
    request.app_version = each.app_version;
    const auto results = fetch_charts({request}, sources_from(each.sources), cache, each.offline);
    EXPECT_EQ(summary_of(results.at(0)), each.expected) << each.name;
  }
}

} // namespace
} // namespace chartcache
