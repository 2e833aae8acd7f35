#include "chartcache/io/base64.hpp"

#include <openssl/evp.h>

#include "chartcache/io/error.hpp"
#include "chartcache/io/text.hpp"

namespace io {
namespace {

// Returns what OpenSSL does: the length written, or -1.
int convert(auto block_function, std::string_view from, std::string& to) {
  return block_function(reinterpret_cast<unsigned char*>(to.data()),
                        reinterpret_cast<const unsigned char*>(from.data()),
                        static_cast<int>(from.size()));
}

} // namespace

std::string encode_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(static_cast<std::size_t>(convert(EVP_EncodeBlock, bytes, text)));
  return text;
}

std::string decode_base64(std::string_view text) {
  text = trim(text);
  if (contains(text, "\n") || contains(text, "\r"))
    return decode_base64(replace_all(replace_all(text, "\n", ""), "\r", ""));
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  std::string bytes(text.size() / 4 * 3, '\0');
  const bool is_whole = padding <= 2 && text.size() % 4 == 0;
  const int length = is_whole && !text.empty() ? convert(EVP_DecodeBlock, text, bytes) : 0;
  if (!is_whole || length < static_cast<int>(padding)) {
    throw Error(Fault::input, "malformed base64");
  }
  bytes.resize(static_cast<std::size_t>(length) - padding);
  return bytes;
}

} // namespace io
