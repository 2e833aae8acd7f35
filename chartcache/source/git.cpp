#include "chartcache/source/git.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <set>

#include <fmt/core.h>

#include "chartcache/base/durable.hpp"
#include "chartcache/chart/archive.hpp"
#include "chartcache/source/git_objects.hpp"
#include "chartcache/source/local_paths.hpp"

namespace chartcache {
namespace {

// An archive that this many indexes beside it do not list was never published.
constexpr std::size_t most_indexes_tried = 30;

class GitSource final : public Source {
 public:
  GitSource(std::string address, std::string ref, std::string default_ref,
            std::function<GitObjects()> open_objects)
      : address_(std::move(address)), ref_(std::move(ref)), default_ref_(std::move(default_ref)),
        open_objects_(std::move(open_objects)) {}

  std::string name() const override { return ref_.empty() ? address_ : address_ + "#" + ref_; }
  // Even a remote has its clone in the cache.
  bool is_remote() const override { return false; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    if (!objects_) open();
    return listings_at(tip_, charts);
  }

  std::vector<IndexEntry> find(const std::vector<ChartVersion>& wanted) override {
    std::vector<IndexEntry> listings = Source::find(wanted);
    for (const auto& chart : wanted) {
      const auto is_at_tip = [&](const IndexEntry& each) {
        return chart.matches(each) && archive_of(each);
      };
      if (std::ranges::any_of(listings, is_at_tip)) continue;
      if (auto listing = search_history(chart, paths_for(chart, listings))) {
        // If the tip lists it without having it, its digest is still the one that counts.
        for (const auto& each : listings) {
          if (chart.matches(each) && each.digest) listing->digest = each.digest;
        }
        std::erase_if(listings, [&](const IndexEntry& each) { return chart.matches(each); });
        listings.push_back(std::move(*listing));
      }
    }
    return listings;
  }

  Download download(const IndexEntry& listing) const override {
    const std::scoped_lock guard(mutex_);
    const auto file = archive_of(listing);
    if (!file) throw missing_archive(listing);
    return {.bytes = objects_->read(*file, max_archive_size)};
  }

 private:
  void open() {
    objects_ = std::make_unique<GitObjects>(open_objects_());
    const std::string ref = ref_.empty() ? default_ref_ : ref_;
    auto tip = objects_->resolve(ref);
    if (!tip) tip = objects_->resolve("origin/" + ref);
    if (!tip)
      throw io::Error(io::Fault::input, fmt::format("it has no ref \"{}\"", ref),
                      "Name a branch, tag or commit after #.");
    tip_ = *tip;
    if (!objects_->find(tip_, "index.yaml")) {
      throw io::Error(io::Fault::input, "there is no index.yaml at its top",
                      "Name the branch with the charts after #.");
    }
  }

  std::vector<IndexEntry> listings_at(const std::string& commit, const io::Strings& charts) const {
    const auto index = objects_->find(commit, "index.yaml");
    if (!index) return {};
    auto listings = io::during("index.yaml", [&] {
      return read_index(io::in_one_chunk(objects_->read(*index, max_index_size)), charts);
    });
    for (auto& listing : listings) listing.commit = commit;
    return listings;
  }

  std::optional<std::string> archive_of(const IndexEntry& listing) const {
    for (const auto& path : local_paths_of(listing)) {
      if (auto file = objects_->find(listing.commit, path)) return file;
    }
    return std::nullopt;
  }

  // It was at the top, under assets/, or beside the versions that are listed now.
  static std::set<std::string> paths_for(const ChartVersion& chart,
                                         const std::vector<IndexEntry>& listings) {
    const std::string file = fmt::format("{}-{}.tgz", chart.name, chart.version);
    std::set<std::string> paths{file, fmt::format("assets/{}/{}", chart.name, file)};
    for (const auto& listing : listings) {
      if (listing.name != chart.name) continue;
      for (const auto& path : local_paths_of(listing))
        paths.insert(io::Path(path).replace_filename(file));
    }
    return paths;
  }

  // The digest has to come from the index of the same commit.
  std::optional<IndexEntry> search_history(const ChartVersion& chart,
                                           const std::set<std::string>& paths) const {
    std::optional<IndexEntry> found;
    std::set<std::optional<std::string>> indexes_tried;
    objects_->walk(
        tip_, ref_.empty() ? GitObjects::Scope::every_branch : GitObjects::Scope::ancestors,
        [&](const std::string& commit) {
          const auto is_there = [&](const std::string& path) {
            return objects_->find(commit, path).has_value();
          };
          if (std::ranges::none_of(paths, is_there)) return true;
          if (!indexes_tried.insert(objects_->find(commit, "index.yaml")).second) return true;
          try {
            for (auto& listing : listings_at(commit, {chart.name})) {
              if (chart.matches(listing) && archive_of(listing)) found = std::move(listing);
            }
          } catch (const io::Error&) { // NOLINT(bugprone-empty-catch): an older index may be valid.
          }
          return !found && indexes_tried.size() < most_indexes_tried;
        });
    return found;
  }

  std::string address_;
  std::string ref_;
  std::string default_ref_;
  std::function<GitObjects()> open_objects_;
  std::unique_ptr<GitObjects> objects_;
  std::string tip_;
  mutable std::mutex mutex_;
};

GitObjects cached_clone(const io::Path& clone) {
  if (io::is_folder(clone)) {
    GitObjects objects = GitObjects::open(clone);
    if (objects.resolve(remote_head)) return objects;
  }
  throw io::Error(io::Fault::not_found, "it has not been cloned into the cache",
                  "Run this once without --offline.");
}

GitObjects updated_clone(const io::Path& clone, const io::HttpPeer& peer, const CacheLayout& cache,
                         io::Progress& progress) {
  const io::FileLock against_pruning(cache.lock(), io::FileLock::Mode::shared);
  const io::FileLock against_fetches(clone / "fetching", io::FileLock::Mode::exclusive);
  GitObjects objects = GitObjects::create_bare(clone);
  io::during(
      "git fetch", [&] { fetch_remote(objects.handle(), peer, cache.staging(), progress); },
      fmt::format("If the clone in the cache is damaged, delete {}.", clone.string()));
  std::filesystem::last_write_time(clone, std::filesystem::file_time_type::clock::now());
  return objects;
}

} // namespace

bool is_git_chart_repository(const io::Path& folder) {
  const bool bare = io::is_file(folder / "HEAD") && io::is_folder(folder / "objects");
  if (bare) return true;
  if (!io::is_folder(folder / ".git") && !io::is_file(folder / ".git")) return false;
  const GitObjects objects =
      io::during("--repo " + folder.string(), [&] { return GitObjects::open(folder); });
  const auto head = objects.resolve("HEAD");
  return head && objects.find(*head, "index.yaml");
}

std::unique_ptr<Source> local_git_source(const io::Path& folder, const std::string& ref) {
  const io::Path path = io::absolute_path(folder);
  return std::make_unique<GitSource>(path, ref, "HEAD", [path] { return GitObjects::open(path); });
}

std::unique_ptr<Source> remote_git_source(io::HttpPeer peer, const std::string& ref,
                                          const CacheLayout& cache, bool offline,
                                          io::Progress& progress) {
  while (peer.url.path.ends_with('/')) peer.url.path.pop_back();
  const auto open_clone = [peer, cache, offline, &progress] {
    const io::Path clone = cache.clones() / Sha256::of(peer.url.display()).hex();
    if (offline) return cached_clone(clone);
    return writing_cache([&] { return updated_clone(clone, peer, cache, progress); });
  };
  return std::make_unique<GitSource>("git+" + peer.url.display(), ref, remote_head, open_clone);
}

} // namespace chartcache
