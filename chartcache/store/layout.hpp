#pragma once

#include <string>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/chart/digest.hpp"

namespace chartcache {

// Where things are in a cache folder. The format's version is part of every path, so a later
// format can stand beside this one.
class CacheLayout {
 public:
  explicit CacheLayout(const io::Path& folder) : root_(io::absolute_path(folder) / "v1") {}

  const io::Path& root() const { return root_; }
  io::Path archives() const { return root_ / "archives"; }
  io::Path records() const { return root_ / "records"; }
  io::Path indexes() const { return root_ / "indexes"; }
  io::Path clones() const { return root_ / "clones"; }
  io::Path staging() const { return root_ / "staging"; }
  // Writers share it; only pruning needs it alone.
  io::Path lock() const { return root_ / "lock"; }

  io::Path archive(const Sha256& digest) const { return archives() / (digest.hex() + ".tgz"); }

 private:
  io::Path root_;
};

// Runs work that writes to the cache, and says what to do where the disk refuses.
template <class Work>
decltype(auto) writing_cache(Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::system) throw;
    throw io::Error(error.fault(), std::string("the chart cache: ") + error.what(),
                    "Make room there, or give a writable folder with --cache-dir.");
  }
}

} // namespace chartcache
