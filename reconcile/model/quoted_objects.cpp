#include "reconcile/model/quoted_objects.hpp"

#include <algorithm>

namespace reconcile {
namespace {

// Each of these is given a text that starts with such a thing, and returns its size.

std::size_t size_of_string(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    if (text[at] == '"') return at + 1;
  }
  return text.size();
}

std::size_t size_of_json(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
    at += text[at] == '"' ? size_of_string(text.substr(at)) : 1;
  }
  return text.size();
}

// Where strings are not quoted, a bracket may be part of one. Only the last is surely the end.
std::size_t size_to_last(char bracket, std::string_view text) {
  return std::min(text.rfind(bracket), text.size() - 1) + 1;
}

// 0 if the text does not start with an object.
std::size_t size_of_object(std::string_view text) {
  if (text.starts_with(R"("{\")") || text.starts_with(R"("map[)")) return size_of_string(text);
  if (text.starts_with(R"({")")) return size_of_json(text);
  if (text.starts_with("map[string]") || text.starts_with("map[interface {}]")) return 0; // A type.
  if (text.starts_with("map[")) return size_to_last(']', text);
  const bool is_other = text.starts_with(R"({\)") || text.starts_with("&{") ||
                        text.starts_with("&value.valueUnstructured{");
  return is_other ? size_to_last('}', text) : 0;
}

} // namespace

std::string without_quoted_objects(std::string_view message) {
  std::string kept;
  while (!message.empty()) {
    const std::size_t size = size_of_object(message);
    kept += size == 0 ? message.substr(0, 1) : "***";
    message.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return kept;
}

} // namespace reconcile
