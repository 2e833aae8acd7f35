#pragma once

#include <memory>
#include <string>
#include <vector>

#include "chartcache/chart/index.hpp"

namespace chartcache {

struct Download {
  std::string bytes;
  std::string url; // Where Helm could pull the same bytes without credentials, if anywhere.
};

// A place where charts live. It only says what it has and hands over bytes: proving them is the
// cache's job, and the same for every source.
class Source {
 public:
  virtual ~Source() = default;

  // For messages and the cache's records. Holds no credentials.
  virtual std::string name() const = 0;
  // Whether it is out of reach offline.
  virtual bool is_remote() const = 0;

  virtual std::vector<Listing> list(const io::Strings& charts) = 0;
  // May be called from several threads at once.
  virtual Download download(const Listing& listing) const = 0;
};

using Sources = std::vector<std::unique_ptr<Source>>;

} // namespace chartcache
