#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/text.hpp"

namespace reconcile {

constexpr std::size_t line_width = 80;

// Columns two spaces apart, a line for each row.
std::string table(const std::vector<io::Strings>& rows);

// The same, but a line that would be too long goes on below: in its last column if that has room.
std::string wrapped_table(const std::vector<io::Strings>& rows);

// Wraps to 80 columns. The first line starts with `opening` and the others with `indent`. A line
// that starts with a space is a command to paste, and is never broken.
std::string paragraph(std::string_view opening, std::string_view text, std::string_view indent);

} // namespace reconcile
