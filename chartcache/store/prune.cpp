#include "chartcache/store/prune.hpp"

#include <set>

#include <sys/stat.h>

#include "chartcache/io/durable.hpp"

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

} // namespace

Pruned prune(const ChartCache& cache, std::optional<io::Time> unused_since) {
  const CacheLayout& layout = cache.layout();
  Pruned pruned;
  if (!io::is_folder(layout.root())) return pruned;
  writing_cache([&] {
    const io::FileLock lock(layout.lock(), io::FileLock::Mode::exclusive);
    std::set<io::Path> kept;
    for (auto& record : cache.records()) {
      const bool unused = unused_since && record.last_used <= *unused_since;
      if (unused || !cache.find(record.chart)) {
        pruned.charts.push_back(std::move(record));
        continue;
      }
      kept.insert({cache.path_of(record), layout.archive(record.chart.digest)});
      // A pin may still ask for the bytes from before a republication.
      if (record.replaced) kept.insert(layout.archive(*record.replaced));
    }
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
