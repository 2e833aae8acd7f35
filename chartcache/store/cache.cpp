#include "chartcache/store/cache.hpp"

#include <algorithm>
#include <tuple>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "chartcache/io/durable.hpp"
#include "chartcache/io/json.hpp"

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

} // namespace

void VerifiedChart::verify_again() const {
  if (io::is_file(path_) && Sha256::of_file(path_) == digest_) return;
  throw io::Error(io::Fault::verification,
                  fmt::format("{} has changed or gone since it was verified", path_.string()),
                  "Run the command again: it fetches the chart anew.");
}

VerifiedChart ChartCache::prove(const ChartIdentity& identity) const {
  const io::Path path = layout_.archive(identity.digest);
  return {path, identity.digest, verify_archive(io::read_file(path, max_archive_size), identity)};
}

std::optional<VerifiedChart> ChartCache::find(const ChartIdentity& identity) const {
  try {
    return prove(identity);
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

std::string ChartCache::damage_of(const ChartIdentity& identity) const {
  try {
    prove(identity);
    return {};
  } catch (const io::Error& error) {
    return error.what();
  }
}

VerifiedChart ChartCache::admit(std::string_view bytes, const CacheRecord& record) const {
  ChartMetadata metadata = verify_archive(bytes, record.chart);
  const io::Path path = layout_.archive(record.chart.digest);
  writing_cache([&] {
    // Held across both, or pruning could take the archive for an orphan.
    const io::FileLock lock(layout_.lock(), io::FileLock::Mode::shared);
    publish(path, bytes);
    publish(path_of(record), encode(record));
  });
  return {path, record.chart.digest, std::move(metadata)};
}

void ChartCache::remember(const CacheRecord& record) const {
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
  if (!io::is_folder(layout_.records())) return records;
  for (const auto& path : io::list_folder(layout_.records())) {
    auto record = read_record(path);
    if (record && path_of(*record) == path) records.push_back(std::move(*record));
  }
  std::ranges::sort(records, {}, [](const CacheRecord& record) {
    return std::tie(record.chart.name, record.chart.version, record.source);
  });
  return records;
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
