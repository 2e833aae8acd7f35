#pragma once

#include <string>

#include "chartcache/io/value.hpp"

namespace io {

// Block-style YAML for people to read.
std::string to_yaml(const Value& value);

} // namespace io
