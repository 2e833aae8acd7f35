#include "chartcache/store/prune.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <sys/stat.h>

#include "chartcache/base/durable.hpp"

namespace chartcache {
namespace {

void remove_files(const io::Path& folder, const std::set<io::Path>& kept,
                  std::optional<io::Time> changed_by, Pruned& pruned) {
  for (const auto& path : io::list_folder(folder)) {
    struct stat status{};
    if (kept.contains(path) || lstat(path.c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) continue;
    if (changed_by && io::Time(std::chrono::seconds(status.st_mtime)) > *changed_by) continue;
    io::remove_file(path);
    pruned.files += 1;
    pruned.bytes += static_cast<std::uint64_t>(status.st_size);
  }
}

void remove_clones(const io::Path& folder, io::Time updated_by, Pruned& pruned) {
  for (const auto& clone : io::list_folder(folder)) {
    struct stat status{};
    if (lstat(clone.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) continue;
    if (io::Time(std::chrono::seconds(status.st_mtime)) > updated_by) continue;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(clone)) {
      if (!entry.is_regular_file()) continue;
      pruned.files += 1;
      pruned.bytes += entry.file_size();
    }
    std::filesystem::remove_all(clone);
  }
}

// An archive goes only for a reason of its own, never because its record is bad.
std::set<io::Path> files_to_keep(const ChartCache& cache, std::optional<io::Time> unused_since,
                                 std::vector<CacheRecord>& removed) {
  const CacheLayout& layout = cache.layout();
  std::set<io::Path> kept;
  if (unused_since == io::Time::max()) {
    removed = cache.records();
    std::ranges::move(cache.unrecorded(), std::back_inserter(removed));
    return kept;
  }
  for (const auto& path : io::list_folder(layout.archives())) kept.insert(path);
  for (const auto& path : cache.damaged_files()) kept.erase(path);

  std::set<io::Path> in_use;
  for (auto& record : cache.records()) {
    std::set archives{layout.archive(record.chart.digest)};
    // A pin may still ask for the bytes from before a republication.
    if (record.replaced) archives.insert(layout.archive(*record.replaced));
    const bool unused = unused_since && record.last_used <= *unused_since;
    if (!unused && cache.find(record.chart)) {
      in_use.insert(cache.path_of(record));
      in_use.merge(archives);
      continue;
    }
    if (unused) std::erase_if(kept, [&](const io::Path& path) { return archives.contains(path); });
    removed.push_back(std::move(record));
  }
  kept.merge(in_use);
  return kept;
}

} // namespace

Pruned prune(const ChartCache& cache, std::optional<io::Time> unused_since) {
  const CacheLayout& layout = cache.layout();
  Pruned pruned;
  if (!io::is_folder(layout.root())) return pruned;
  writing_cache([&] {
    const io::FileLock lock(layout.lock(), io::FileLock::Mode::exclusive);
    const std::set<io::Path> kept = files_to_keep(cache, unused_since, pruned.charts);
    for (const auto& folder : {layout.records(), layout.archives(), layout.staging()}) {
      remove_files(folder, kept, std::nullopt, pruned);
    }
    if (!unused_since) return;
    remove_files(layout.indexes(), {}, unused_since, pruned);
    remove_clones(layout.clones(), *unused_since, pruned);
  });
  return pruned;
}

} // namespace chartcache
