#include "reconcile/helm/values.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

// YAML takes 1024 characters for a key without a `?` before it, and an escape can make six of one.
constexpr std::size_t longest_simple_key = 1024 / 6 - 2;

// JSON may leave these raw, and YAML folds or forbids them.
constexpr bool needs_escape(char32_t c) {
  return (c >= 0x7F && c <= 0x9F) || c == 0xFEFF || c == 0xFFFE || c == 0xFFFF;
}

// Not all beyond ASCII is escaped, because YAML refuses JSON's surrogate pairs.
std::string in_quotes(const std::string& text) {
  const std::string json = io::to_json(text);
  std::string yaml;
  for (std::string_view rest = json; !rest.empty();) {
    const char32_t c = io::take_code_point(rest).value_or(U'\uFFFD');
    if (needs_escape(c) || c == 0x2028 || c == 0x2029) { // Go escapes these two by itself.
      yaml += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c));
    } else {
      io::append_utf8(yaml, c);
    }
  }
  return yaml;
}

std::string flow_text(const io::Value& value) {
  io::Strings parts;
  for (const auto& item : value.items()) parts.push_back(flow_text(item));
  for (const auto& [key, member] : value.members()) {
    parts.push_back((key.size() > longest_simple_key ? "? " : "") + in_quotes(key) + ": " +
                    flow_text(member));
  }
  if (value.is_list()) return "[" + io::join(parts, ", ") + "]";
  if (value.is_map()) return "{" + io::join(parts, ", ") + "}";
  if (value.kind() == io::Value::Kind::string) return in_quotes(value.text());
  return value.kind() == io::Value::Kind::number ? value.text() : io::to_json(value);
}

bool is_yaml_safe(std::string_view text) {
  while (!text.empty()) {
    if (needs_escape(io::take_code_point(text).value_or(0xFFFF))) return false;
  }
  return true;
}

} // namespace

std::string values_for_helm(const io::Value& values) {
  // Without the line break, Helm 4 reads a text of 4096 bytes as no values at all.
  return flow_text(values) + "\n";
}

bool survives_get_values(const io::Value& values) {
  const auto member_survives = [](const io::Value::Member& member) {
    return member.key.size() <= longest_simple_key && is_yaml_safe(member.key) &&
           survives_get_values(member.value);
  };
  return is_yaml_safe(values.text()) && std::ranges::all_of(values.items(), survives_get_values) &&
         std::ranges::all_of(values.members(), member_survives);
}

} // namespace reconcile
