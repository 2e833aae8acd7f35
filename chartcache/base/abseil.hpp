#pragma once

#include <string_view>

#include <absl/strings/string_view.h>

namespace io {

// Debian builds Abseil with a string_view of its own, to which the standard one does not convert.
inline absl::string_view for_absl(std::string_view text) { return {text.data(), text.size()}; }

} // namespace io
