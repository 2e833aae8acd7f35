#pragma once

#include <optional>
#include <string>

#include "chartcache/base/error.hpp"
#include "chartcache/chart/index.hpp"

namespace chartcache {

// Where a listed archive may be inside a copy of its repository, most likely first. No path
// leaves the copy. An absolute URL, as a mirrored index still has, counts by its file name.
io::Strings local_paths_of(const IndexEntry& listing);

// For an archive that is at none of those paths.
io::Error missing_archive(const IndexEntry& listing);

// The version in CHART-VERSION.tgz, if the file is named so.
std::optional<std::string> version_in_file_name(const std::string& file, const std::string& chart);

} // namespace chartcache
