#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace io {

// JSON's spelling of what Helm's YAML takes for a number, such as 0644, 0x1F, 1_000 or .5.
// Nothing for any other text.
std::optional<std::string> as_json_number(std::string_view text);

} // namespace io
