#pragma once

#include <string>
#include <string_view>

#include "chartcache/chart/archive.hpp"
#include "chartcache/chart/digest.hpp"

namespace chartcache {

// One exact build of a chart.
struct ChartIdentity {
  std::string name;
  std::string version;
  Sha256 digest;
};

// Verifies that `bytes` are that build: the digest, a valid archive, and the name and version
// inside it. Anything else is Fault::verification.
ChartMetadata verify_archive(std::string_view bytes, const ChartIdentity& identity);

} // namespace chartcache
