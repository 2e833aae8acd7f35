#pragma once

#include <memory>

#include "chartcache/source/source.hpp"

namespace chartcache {

// A folder with an index.yaml, or one that simply holds NAME-VERSION.tgz files.
std::unique_ptr<Source> folder_source(const io::Path& folder);

std::unique_ptr<Source> bundle_source(const io::Path& file);

} // namespace chartcache
