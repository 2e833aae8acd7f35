#include "chartcache/chart/identity.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/chart/version.hpp"

namespace chartcache {

ChartMetadata verify_archive(std::string_view bytes, const ChartIdentity& identity) {
  // Bytes with the wrong digest reach no parser. What is not even gzip gets the better message.
  if (const Sha256 actual = Sha256::of(bytes); actual != identity.digest && io::is_gzip(bytes)) {
    throw io::Error(io::Fault::verification,
                    fmt::format("wrong digest: the archive's SHA-256 is {}, and {} was expected",
                                actual.hex(), identity.digest.hex()));
  }
  ChartMetadata metadata = inspect_archive(bytes);
  if (metadata.name != identity.name || !same_version(metadata.version, identity.version)) {
    throw io::Error(io::Fault::verification, fmt::format("the archive holds {} {}, not {} {}",
                                                         io::printable_line(metadata.name),
                                                         io::printable_line(metadata.version),
                                                         identity.name, identity.version));
  }
  return metadata;
}

} // namespace chartcache
