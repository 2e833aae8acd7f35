#include "chartcache/fetch.hpp"

#include "chartcache/base/parallel.hpp"
#include "chartcache/search.hpp"

namespace chartcache {
namespace {

constexpr std::size_t downloads_at_once = 4;

// One index serves all the searches that are still open.
void ask(Source& source, std::vector<Search>& searches, bool offline) {
  std::vector<Search*> open;
  std::vector<ChartVersion> wanted;
  for (auto& search : searches) {
    if (search.is_found()) continue;
    open.push_back(&search);
    wanted.push_back({search.request().name, search.request().version.text()});
  }
  if (open.empty()) return;
  if (offline && source.is_remote()) {
    for (Search* search : open) search->try_cached_from(source);
    return;
  }
  std::vector<IndexEntry> listings;
  try {
    listings = source.find(wanted);
  } catch (const io::Error& error) {
    for (Search* search : open) search->note_failure(source.name(), error);
    return;
  }
  io::in_parallel(open.size(), downloads_at_once,
                  [&](std::size_t i) { open[i]->try_listings(source, listings); });
}

} // namespace

std::vector<FetchResult> fetch_charts(const std::vector<ChartRequest>& requests,
                                      const Sources& sources, const ChartCache& cache,
                                      bool offline) {
  const std::vector<CacheRecord> records = cache.records();
  std::vector<Search> searches;
  for (const auto& request : requests) {
    searches.emplace_back(request, cache, records, offline).try_pin();
  }
  for (const auto& source : sources) ask(*source, searches, offline);

  std::vector<FetchResult> results;
  for (auto& search : searches) {
    if (offline && !search.is_found()) search.try_cached_from_anywhere();
    results.push_back(search.result());
  }
  return results;
}

} // namespace chartcache
