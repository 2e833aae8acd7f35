#pragma once

#include <optional>
#include <string>
#include <vector>

#include "chartcache/fetch.hpp"

namespace chartcache {

// The search for one chart. Each try either ends it or records why it failed.
class Search {
 public:
  Search(ChartRequest request, const ChartCache& cache, const std::vector<CacheRecord>& records,
         bool offline);

  const ChartRequest& request() const { return request_; }
  bool is_found() const { return found_.has_value(); }

  // A pinned digest that the cache holds needs no source.
  void try_pin();
  void try_listings(const Source& source, const std::vector<IndexEntry>& listings);
  void try_cached_from(const Source& source);
  void try_cached_from_anywhere();

  // Throws `error` again if it is not the source's fault.
  void note_failure(const std::string& source, const io::Error& error);

  FetchResult result() const;

 private:
  struct Failure {
    std::string source;
    io::Error error;
  };

  void add_records(const std::vector<CacheRecord>& records);
  IndexEntry choose(const std::vector<IndexEntry>& listings) const;
  Sha256 expected_digest(const IndexEntry& listing) const;
  void take(const Source& source, const IndexEntry& listing);
  void take_cached(const CacheRecord& record);
  void accept(const VerifiedChart& chart, const CacheRecord& record);
  io::Error not_found_error(const std::string& problem, const io::Strings& versions,
                            const std::string& remedy) const;
  io::Error combined_error() const;
  std::string title() const;

  ChartRequest request_;
  const ChartCache* cache_;
  bool offline_;
  std::vector<CacheRecord> records_; // Of the requested version.
  io::Strings cached_versions_;
  std::vector<Failure> failures_;
  std::optional<FetchedChart> found_;
};

} // namespace chartcache
