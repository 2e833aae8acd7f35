#pragma once

#include <optional>
#include <string>

#include "chartcache/base/durable.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

// What lets a server answer "not modified".
struct Validators {
  std::string etag;
  std::string last_modified;
};

// The last good copy of one repository's index.
class CachedIndex {
 public:
  CachedIndex(CacheLayout layout, const std::string& repository);

  const io::Path& path() const { return path_; }

  // Nothing unless the copy is there and intact.
  std::optional<Validators> validators() const;

  void replace(io::StagedFile& index, const Validators& validators) const;

 private:
  CacheLayout layout_;
  io::Path path_;
  io::Path validators_path_;
};

} // namespace chartcache
