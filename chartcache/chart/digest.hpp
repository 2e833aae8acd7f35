#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"

namespace chartcache {

class Sha256 {
 public:
  static Sha256 of(std::string_view bytes);
  static Sha256 of_file(const io::Path& path);
  // 64 hex digits in either case, with or without `sha256:`.
  static std::optional<Sha256> try_parse(std::string_view text);

  const std::string& hex() const { return hex_; }

  friend auto operator<=>(const Sha256&, const Sha256&) = default;

 private:
  explicit Sha256(std::string hex) : hex_(std::move(hex)) {}

  std::string hex_;
};

} // namespace chartcache
