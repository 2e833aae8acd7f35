#include "chartcache/store/cache.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "chartcache/base/durable.hpp"
#include "chartcache/base/json.hpp"

namespace chartcache {
namespace {

constexpr int record_format = 1;
constexpr std::size_t max_record_size = io::mebibytes(1);

std::string encode(const CacheRecord& record) {
  return io::to_indented_json(io::Value::map({
      {"format", record_format},
      {"name", record.chart.name},
      {"version", record.chart.version},
      {"sha256", record.chart.digest.hex()},
      {"source", record.source},
      {"url", record.url},
      {"replaced", record.replaced ? io::Value(record.replaced->hex()) : io::Value()},
  }));
}

std::optional<CacheRecord> read_record(const io::Path& path) {
  try {
    const io::Value json = io::parse_json(io::read_file(path, max_record_size));
    const auto digest = Sha256::try_parse(json["sha256"].text());
    struct stat status{};
    if (json["format"].integer() != record_format || !digest || stat(path.c_str(), &status) != 0) {
      return std::nullopt;
    }
    return CacheRecord{.chart = {json["name"].text(), json["version"].text(), *digest},
                       .source = json["source"].text(),
                       .url = json["url"].text(),
                       .replaced = Sha256::try_parse(json["replaced"].text()),
                       .last_used = io::Time(std::chrono::seconds(status.st_mtime))};
  } catch (const io::Error&) {
    return std::nullopt; // The next fetch writes it again.
  }
}

std::vector<io::Path> files_in(const io::Path& folder) {
  std::vector<io::Path> files =
      io::is_folder(folder) ? io::list_folder(folder) : std::vector<io::Path>();
  std::erase_if(files, [](const io::Path& path) { return !io::is_file(path); });
  return files;
}

std::optional<CacheRecord> describe_archive(const io::Path& path) {
  try {
    const std::string bytes = io::read_file(path, max_archive_size);
    const Sha256 digest = Sha256::of(bytes);
    struct stat status{};
    if (path.filename() != digest.hex() + ".tgz" || stat(path.c_str(), &status) != 0) {
      return std::nullopt;
    }
    const ChartMetadata metadata = inspect_archive(bytes);
    return CacheRecord{.chart = {metadata.name, metadata.version, digest},
                       .last_used = io::Time(std::chrono::seconds(status.st_mtime))};
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

} // namespace

void VerifiedChart::verify_again() const {
  if (io::is_file(path_) && Sha256::of_file(path_) == digest_) return;
  throw io::Error(io::Fault::verification,
                  fmt::format("{} has changed or gone since it was verified", path_.string()),
                  "Run the command again: it fetches the chart again.");
}

VerifiedChart ChartCache::load_verified(const ChartIdentity& identity) const {
  const io::Path path = layout_.archive(identity.digest);
  return {path, identity.digest, verify_archive(io::read_file(path, max_archive_size), identity)};
}

std::optional<VerifiedChart> ChartCache::find(const ChartIdentity& identity) const {
  try {
    return load_verified(identity);
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

std::string ChartCache::damage_of(const ChartIdentity& identity) const {
  try {
    load_verified(identity);
    return {};
  } catch (const io::Error& error) {
    return error.what();
  }
}

VerifiedChart ChartCache::add(std::string_view bytes, const CacheRecord& record) const {
  ChartMetadata metadata = verify_archive(bytes, record.chart);
  const io::Path path = layout_.archive(record.chart.digest);
  writing_cache([&] {
    // Held across both, or pruning could remove the archive as unused.
    const io::FileLock lock(layout_.lock(), io::FileLock::Mode::shared);
    publish(path, bytes);
    publish(path_of(record), encode(record));
  });
  return {path, record.chart.digest, std::move(metadata)};
}

void ChartCache::save_record(const CacheRecord& record) const {
  const io::Path path = path_of(record);
  if (const auto stored = read_record(path); stored && encode(*stored) == encode(record)) {
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0); // On a read-only cache this fails, harmlessly.
    return;
  }
  writing_cache([&] {
    const io::FileLock lock(layout_.lock(), io::FileLock::Mode::shared);
    publish(path, encode(record));
  });
}

std::vector<CacheRecord> ChartCache::records() const {
  std::vector<CacheRecord> records;
  for (const auto& path : files_in(layout_.records())) {
    auto record = read_record(path);
    if (record && path_of(*record) == path) records.push_back(std::move(*record));
  }
  std::ranges::sort(records, {}, [](const CacheRecord& record) {
    return std::tie(record.chart.name, record.chart.version, record.source);
  });
  return records;
}

std::vector<CacheRecord> ChartCache::unrecorded() const {
  std::set<io::Path> recorded;
  for (const auto& record : records()) {
    recorded.insert(layout_.archive(record.chart.digest));
    if (record.replaced) recorded.insert(layout_.archive(*record.replaced));
  }
  std::vector<CacheRecord> found;
  for (const auto& path : files_in(layout_.archives())) {
    if (recorded.contains(path)) continue;
    if (auto record = describe_archive(path)) found.push_back(std::move(*record));
  }
  return found;
}

std::vector<io::Path> ChartCache::damaged_files() const {
  std::vector<io::Path> damaged;
  for (const auto& path : files_in(layout_.records())) {
    const auto record = read_record(path);
    if (!record || path_of(*record) != path) damaged.push_back(path);
  }
  for (const auto& path : files_in(layout_.archives())) {
    if (layout_.archive(Sha256::of_file(path)) != path) damaged.push_back(path);
  }
  return damaged;
}

io::Path ChartCache::path_of(const CacheRecord& record) const {
  const std::string key =
      fmt::format("{}\n{}\n{}", record.chart.name, record.chart.version, record.source);
  return layout_.records() / (Sha256::of(key).hex() + ".json");
}

void ChartCache::publish(const io::Path& path, std::string_view bytes) const {
  io::StagedFile staged(layout_.staging());
  staged.write(bytes);
  staged.publish_as(path);
}

} // namespace chartcache
