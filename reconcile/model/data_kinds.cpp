#include "reconcile/model/data_kinds.hpp"

#include "chartcache/base/yaml.hpp"

namespace reconcile {

const std::vector<ObjectKey>& custom_data_kinds() {
  static const std::vector<ObjectKey> all = [] {
    std::vector<ObjectKey> keys;
    const io::Value groups = io::parse_yaml(built_in::data_kinds);
    for (const auto& [group, kinds] : groups.members()) {
      for (const auto& kind : kinds.items()) keys.push_back({.kind = kind.text(), .group = group});
    }
    return keys;
  }();
  return all;
}

} // namespace reconcile
