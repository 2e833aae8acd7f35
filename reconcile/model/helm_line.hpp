#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/text.hpp"

namespace reconcile {

struct HelmFlag {
  std::string name; // The long one, with its dashes.
  std::optional<std::string> value;

  std::string word() const { return value ? name + "=" + *value : name; }
  friend bool operator==(const HelmFlag&, const HelmFlag&) = default;
};

// The user's own Helm command, without the release and the way to the cluster. Its flags may hold
// secrets, so it is never shown.
struct HelmLine {
  std::string chart; // Empty for a rollback or an uninstall.
  std::vector<HelmFlag> flags;
  std::string verb = "upgrade";

  // The last one counts, as in Helm. "true" for a switch, and empty where the flag is not given.
  std::string value_of(std::string_view name) const;
  bool is_on(std::string_view name) const;
  bool rolls_back_on_failure() const { return is_on("--atomic") || is_on("--rollback-on-failure"); }
  bool waits() const;

  HelmLine without(std::initializer_list<std::string_view> names) const;
  // The same, with nothing that takes time or adds to the output.
  HelmLine for_rehearsal() const;
  io::Strings words() const;
};

} // namespace reconcile
