#pragma once

#include <memory>

#include "chartcache/source/source.hpp"

namespace chartcache {

// Whether the file is a chart archive, valid or not. Its name cannot tell: a bundle may be a .tgz.
bool is_chart_file(const io::Path& file);

std::unique_ptr<Source> chart_file_source(const io::Path& file);

} // namespace chartcache
