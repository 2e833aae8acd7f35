#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chartcache/base/time.hpp"
#include "chartcache/chart/identity.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

// An archive in the cache that has been verified. Only the cache can make one.
class VerifiedChart {
 public:
  const io::Path& path() const { return path_; }
  const Sha256& digest() const { return digest_; }
  const ChartMetadata& metadata() const { return metadata_; }

  // Throws if the file has changed or gone since. Call it before each use.
  void verify_again() const;

 private:
  friend class ChartCache;
  VerifiedChart(io::Path path, Sha256 digest, ChartMetadata metadata)
      : path_(std::move(path)), digest_(std::move(digest)), metadata_(std::move(metadata)) {}

  io::Path path_;
  Sha256 digest_;
  ChartMetadata metadata_;
};

// What a source gave for a name and version. This is what makes the cache enough offline.
struct CacheRecord {
  ChartIdentity chart;
  std::string source;
  std::string url;                // Where Helm could pull it without credentials, if anywhere.
  std::optional<Sha256> replaced; // What the same source gave before, if that was different.
  io::Time last_used;
};

// Archives stored under their digests. Any number of processes may use one cache at once.
class ChartCache {
 public:
  explicit ChartCache(const io::Path& folder) : layout_(folder) {}

  const CacheLayout& layout() const { return layout_; }

  // Reads and verifies the stored archive; nothing if it is absent or damaged.
  std::optional<VerifiedChart> find(const ChartIdentity& identity) const;
  // Why find() gives nothing; empty if it gives the chart.
  std::string damage_of(const ChartIdentity& identity) const;

  // Verifies `bytes`, and only then keeps them, in place of any damaged copy.
  VerifiedChart add(std::string_view bytes, const CacheRecord& record) const;

  // Keeps the record, and notes that it was used now. Writes nothing new if it is there already.
  void save_record(const CacheRecord& record) const;
  // Every readable record, by name and version.
  std::vector<CacheRecord> records() const;
  // The valid archives that no readable record names, as they describe themselves. Their source is
  // unknown, and so empty. This reads each of them whole.
  std::vector<CacheRecord> unrecorded() const;
  // Records that cannot be read, and archives whose bytes are not those of their name.
  std::vector<io::Path> damaged_files() const;
  io::Path path_of(const CacheRecord& record) const;

 private:
  VerifiedChart load_verified(const ChartIdentity& identity) const;
  void publish(const io::Path& path, std::string_view bytes) const;

  CacheLayout layout_;
};

} // namespace chartcache
