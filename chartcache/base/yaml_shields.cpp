#include "chartcache/base/yaml_shields.hpp"

#include "chartcache/base/text.hpp"

namespace io {
namespace {

constexpr std::string_view shield = "\uFDD0";
constexpr std::string_view hidden_backslash = "\uFDD1";

} // namespace

std::string with_shields(std::string_view text) {
  if (contains(text, shield) || contains(text, hidden_backslash)) return std::string(text);
  std::string shielded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("\\'")) {
      shielded += hidden_backslash;
      continue;
    }
    shielded += text[i];
    if (rest.starts_with("\\\\")) shielded += text[++i];
    const bool last_colon =
        i > 0 && !contains("\"' ]}", text.substr(i - 1, 1)) &&
        (rest.starts_with(":,") || rest.starts_with(":]") || rest.starts_with(":}"));
    if (last_colon || rest.starts_with("\n\uFEFF")) shielded += shield;
  }
  return shielded;
}

std::string without_shields(std::string_view scalar, bool double_quoted) {
  return replace_all(replace_all(scalar, shield, ""), hidden_backslash, double_quoted ? "" : "\\");
}

} // namespace io
