#pragma once

#include <memory>

#include "chartcache/source/source.hpp"

namespace chartcache {

std::unique_ptr<Source> bundle_source(const io::Path& file);

} // namespace chartcache
