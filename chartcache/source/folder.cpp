#include "chartcache/source/local.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/chart/archive.hpp"
#include "chartcache/source/local_paths.hpp"

namespace chartcache {
namespace {

class FolderSource final : public Source {
 public:
  explicit FolderSource(const io::Path& folder) : folder_(io::absolute_path(folder)) {}

  std::string name() const override { return folder_; }
  bool is_remote() const override { return false; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    const io::Path index = folder_ / "index.yaml";
    if (!io::is_file(index)) return list_loose_archives(charts);
    return io::during(
        "index.yaml", [&] { return read_index(io::file_chunks(index), charts); },
        "Fix the index, or make it again with `helm repo index`.");
  }

  Download download(const IndexEntry& listing) const override {
    for (const auto& relative : local_paths_of(listing)) {
      const io::Path path = folder_ / relative;
      if (io::is_file(path)) return {.bytes = io::read_file(path, max_archive_size)};
    }
    throw missing_archive(listing);
  }

 private:
  std::vector<IndexEntry> list_loose_archives(const io::Strings& charts) const {
    std::vector<IndexEntry> listings;
    for (const auto& path : io::list_folder(folder_)) {
      for (const auto& chart : charts) {
        const auto version = version_in_file_name(path.filename(), chart);
        if (!version || !io::is_file(path)) continue;
        listings.push_back({.name = chart,
                            .version = *version,
                            .digest = Sha256::of_file(path),
                            .urls = {path.filename()},
                            .digest_from_archive = true});
      }
    }
    if (listings.empty() && io::is_file(folder_ / "Chart.yaml")) {
      throw io::Error(io::Fault::not_found, "it is an unpacked chart, and an archive is needed",
                      fmt::format("Run `helm package {}`, and give the archive as --repo.",
                                  io::shell_quote(folder_.string())));
    }
    return listings;
  }

  io::Path folder_;
};

} // namespace

std::unique_ptr<Source> folder_source(const io::Path& folder) {
  return std::make_unique<FolderSource>(folder);
}

} // namespace chartcache
