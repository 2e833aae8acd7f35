#pragma once

#include <string>
#include <string_view>

#include "chartcache/io/text.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// Hides the user's string values in text that was made from them: manifests, Helm's errors, pods'
// events. It knows a value as it is, line by line, in base64 and JSON-escaped.
class Mask {
 public:
  static constexpr std::string_view replacement = "***";

  // Of the values of every revision in `release`.
  explicit Mask(const Release& release);

  // Also hides these values.
  void add(const io::Value& values);

  std::string operator()(std::string_view text) const;

 private:
  io::Strings public_;
  io::Strings hidden_;
};

} // namespace reconcile
