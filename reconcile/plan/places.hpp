#pragma once

#include <string_view>
#include <vector>

#include "reconcile/model/manifest.hpp"

namespace reconcile {

// What a diff may show of a text depends on where it stands.
enum class Place {
  secret,    // Never shown.
  free_text, // Shown on request.
  plain,
};

// `path` has the field names from the object's root to `text`, without the places in lists.
Place place_of(const ObjectKey& key, const std::vector<std::string_view>& path,
               const io::Value& text);

} // namespace reconcile
