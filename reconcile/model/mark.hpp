#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "chartcache/io/value.hpp"

namespace reconcile {

// What an upgrade of ours leaves on its revision, as Helm labels. It is all that `undo` needs.
struct Mark {
  std::string target_set; // The targets' fingerprint.
  int position = 0;       // The release's place in the order of upgrade.
  int revision = 0;       // The revision that carries the mark.
  int previous = 0;       // The one that was deployed before; 0 for none.

  // Every marked revision has this label.
  static constexpr std::string_view format_label = "helm-reconcile/format";

  // The argument of Helm's --labels.
  std::string labels() const;

  // Later revisions inherit labels, so a mark counts only on the revision that it names.
  static std::optional<Mark> on(int revision, const io::Value& labels);
};

} // namespace reconcile
