#include "reconcile/plan/places.hpp"

#include <algorithm>
#include <array>

namespace reconcile {
namespace {

using FieldPath = std::vector<std::string_view>;

bool is_free_text_of_built_in(const FieldPath& path, const std::string& text) {
  // Those after the first line are passed to a driver or a server, and may hold its login.
  // clang-format off
  constexpr auto fields = std::to_array<std::string_view>({
      "args", "command", "data", "binaryData",
      "caBundle", "mountOptions", "options", "parameters", "repository", "url", "volumeAttributes"});
  // clang-format on
  if (std::ranges::find_first_of(path, fields) != path.end()) return true;
  const std::string_view parent = path.size() > 1 ? path[path.size() - 2] : "";
  if (path.back() == "value") return parent == "env" || parent == "httpHeaders";
  return parent == "httpGet" && io::contains(text, "?");
}

} // namespace

Place place_of(const ObjectKey& key, const FieldPath& path, const io::Value& text) {
  if (key.is_secret() && (path.front() == "data" || path.front() == "stringData"))
    return Place::secret;
  const bool is_metadata = path.front() == "metadata";
  if (key.is_crd() && !is_metadata)
    return path.back() == "caBundle" || path.back() == "url" ? Place::free_text : Place::plain;
  if (std::ranges::count(path, "annotations") > 0) {
    if (path.back().starts_with("helm.sh/") || path.back().starts_with("meta.helm.sh/"))
      return Place::plain;
    // Some programs keep a copy of the whole object in an annotation.
    return key.is_secret() ? Place::secret : Place::free_text;
  }
  if (is_metadata || path.front() == "apiVersion" || path.front() == "kind") return Place::plain;
  if (key.is_custom())
    return text.kind() == io::Value::Kind::string ? Place::free_text : Place::plain;
  return is_free_text_of_built_in(path, text.text()) ? Place::free_text : Place::plain;
}

} // namespace reconcile
