#include "chartcache/chart/digest.hpp"

#include <array>

#include <fmt/format.h>
#include <openssl/evp.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/base/text.hpp"

namespace chartcache {
namespace {

constexpr std::size_t digest_size = 32;

std::string hash(const io::ChunkReader& chunks) {
  const auto check = [](int result) {
    if (result != 1) throw io::Error(io::Fault::system, "OpenSSL cannot compute SHA-256");
  };
  const io::Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  check(context ? EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) : 0);
  for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) {
    check(EVP_DigestUpdate(context.get(), chunk.data(), chunk.size()));
  }
  std::array<unsigned char, digest_size> digest{};
  check(EVP_DigestFinal_ex(context.get(), digest.data(), nullptr));
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

} // namespace

Sha256 Sha256::of(std::string_view bytes) { return Sha256(hash(io::in_one_chunk(bytes))); }

Sha256 Sha256::of_file(const io::Path& path) { return Sha256(hash(io::file_chunks(path))); }

std::optional<Sha256> Sha256::try_parse(std::string_view text) {
  constexpr std::string_view prefix = "sha256:";
  std::string hex = io::lowercase(text.substr(text.starts_with(prefix) ? prefix.size() : 0));
  if (hex.size() != 2 * digest_size) return std::nullopt;
  if (hex.find_first_not_of("0123456789abcdef") != std::string::npos) return std::nullopt;
  return Sha256(std::move(hex));
}

} // namespace chartcache
