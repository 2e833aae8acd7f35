#pragma once

#include <string>
#include <string_view>

namespace io {

// The hunks of a unified diff, without file headers; empty if the texts are equal.
std::string unified_diff(std::string_view before, std::string_view after);

} // namespace io
