#pragma once

#include <string>

#include "chartcache/base/value.hpp"

namespace io {

// Block-style YAML that Helm and we read back as the same value.
std::string to_yaml(const Value& value);

// Only for showing: a text of several lines is a block, which may not read back exactly.
std::string to_readable_yaml(const Value& value);

} // namespace io
