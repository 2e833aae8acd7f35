#include "chartcache/base/base64.hpp"

#include <absl/strings/escaping.h>

#include "chartcache/base/abseil.hpp"
#include "chartcache/base/error.hpp"

namespace io {

std::string encode_base64(std::string_view bytes) { return absl::Base64Escape(for_absl(bytes)); }

std::string decode_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(for_absl(text), &bytes)) throw Error(Fault::input, "malformed base64");
  return bytes;
}

} // namespace io
