#include "chartcache/source/local.hpp"

#include "chartcache/source/local_paths.hpp"
#include "chartcache/store/bundle.hpp"

namespace chartcache {
namespace {

class BundleSource final : public Source {
 public:
  explicit BundleSource(const io::Path& file)
      : file_(io::absolute_path(file)), bundle_(ChartBundle::read(file)) {}

  std::string name() const override { return file_; }
  bool is_remote() const override { return false; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    return read_index(io::in_one_chunk(bundle_.files.at(ChartBundle::index_file)), charts);
  }

  Download download(const IndexEntry& listing) const override {
    for (const auto& path : local_paths_of(listing)) {
      if (bundle_.files.contains(path)) return {.bytes = bundle_.files.at(path)};
    }
    throw missing_archive(listing);
  }

 private:
  io::Path file_;
  ChartBundle bundle_;
};

} // namespace

std::unique_ptr<Source> bundle_source(const io::Path& file) {
  return std::make_unique<BundleSource>(file);
}

} // namespace chartcache
