#pragma once

#include <string>
#include <string_view>

namespace io {

std::string encode_base64(std::string_view bytes);

// Line breaks are allowed.
std::string decode_base64(std::string_view text);

} // namespace io
