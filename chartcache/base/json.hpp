#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "chartcache/base/value.hpp"

namespace io {

// An error gives the position and quotes nothing, since the text may hold secrets.
Value parse_json(std::string_view text);

// The same for a large list: each element of the root's "items" is handed over, and not kept.
Value parse_json_list(std::string_view text, const std::function<void(Value)>& take_item);

// The same for several documents, one after the other. Each root comes after its items.
void parse_json_lists(std::string_view text, const std::function<void(Value)>& take_item,
                      const std::function<void(Value)>& take_root);

// A number keeps its value, as a 64-bit integer or a double, but not always its spelling.
std::string to_json(const Value& value);
std::string to_indented_json(const Value& value);
// Indented, and safe for a terminal.
std::string to_ascii_json(const Value& value);
inline std::string json_string(std::string_view text) { return to_json(text); }

} // namespace io
