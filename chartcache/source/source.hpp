#pragma once

#include <memory>
#include <string>
#include <vector>

#include "chartcache/chart/index.hpp"
#include "chartcache/chart/version.hpp"

namespace chartcache {

struct ChartVersion {
  std::string name;
  std::string version;

  bool matches(const IndexEntry& listing) const {
    return listing.name == name && same_version(listing.version, version);
  }
};

struct Download {
  std::string bytes;
  std::string url; // Where Helm could pull the same bytes without credentials, if anywhere.
};

// A place where charts live. It only says what it has and hands over bytes: verifying them is the
// cache's job, and the same for every source.
class Source {
 public:
  virtual ~Source() = default;

  // For messages and the cache's records. Holds no credentials.
  virtual std::string name() const = 0;
  // Whether it is unavailable offline.
  virtual bool is_remote() const = 0;

  virtual std::vector<IndexEntry> list(const io::Strings& charts) = 0;
  // Like list(), but sure to hold the wanted versions if the source has them at all.
  virtual std::vector<IndexEntry> find(const std::vector<ChartVersion>& wanted) {
    io::Strings charts;
    for (const auto& chart : wanted) charts.push_back(chart.name);
    return list(charts);
  }
  // May be called from several threads at once.
  virtual Download download(const IndexEntry& listing) const = 0;
};

using Sources = std::vector<std::unique_ptr<Source>>;

} // namespace chartcache
