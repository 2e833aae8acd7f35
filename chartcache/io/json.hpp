#pragma once

#include <string>
#include <string_view>

#include "chartcache/io/value.hpp"

namespace io {

// An error gives the position and quotes nothing, since the text may hold secrets.
Value parse_json(std::string_view text);

// Also valid YAML with the same meaning, long keys aside: the characters that YAML forbids or
// folds are escaped, and those whose JSON escapes it rejects are not.
std::string to_json(const Value& value);
std::string to_indented_json(const Value& value);
std::string json_string(std::string_view text);

} // namespace io
