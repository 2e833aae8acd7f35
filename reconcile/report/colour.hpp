#pragma once

#include <string>
#include <string_view>

namespace reconcile {

// Colours finished text by how its lines begin. It comes after the text was made safe, so the only
// escape sequences that reach a terminal are these.
std::string coloured(std::string_view text);

} // namespace reconcile
