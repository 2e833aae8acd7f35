#include "chartcache/source/chart_file.hpp"

#include <algorithm>

#include "chartcache/base/error.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/tar.hpp"
#include "chartcache/chart/archive.hpp"

namespace chartcache {
namespace {

constexpr std::size_t most_bytes_searched = io::mebibytes(100);

class ChartFile final : public Source {
 public:
  explicit ChartFile(const io::Path& file) : file_(io::absolute_path(file)) {}

  std::string name() const override { return file_; }
  bool is_remote() const override { return false; }

  std::vector<IndexEntry> list(const io::Strings& charts) override {
    const std::string bytes = io::read_file(file_, max_archive_size);
    const ChartMetadata chart = inspect_archive(bytes);
    if (std::ranges::find(charts, chart.name) == charts.end()) return {};
    return {{.name = chart.name,
             .version = chart.version,
             .digest = Sha256::of(bytes),
             .digest_from_archive = true}};
  }

  Download download(const IndexEntry& /*listing*/) const override {
    return {.bytes = io::read_file(file_, max_archive_size)};
  }

 private:
  io::Path file_;
};

} // namespace

bool is_chart_file(const io::Path& file) {
  bool found = false;
  try {
    io::read_tar(io::gunzip(io::file_chunks(file), most_bytes_searched),
                 [&](const io::TarEntry& entry) { found |= entry.path.ends_with("/Chart.yaml"); });
  } catch (const io::Error&) { // NOLINT(bugprone-empty-catch): whoever reads it reports the damage.
  }
  return found;
}

std::unique_ptr<Source> chart_file_source(const io::Path& file) {
  return std::make_unique<ChartFile>(file);
}

} // namespace chartcache
