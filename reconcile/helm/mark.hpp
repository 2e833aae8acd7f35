#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/model/release.hpp"

// What a run leaves in Helm's history, as labels. It is all that `undo` needs.
namespace reconcile {

// On the revision that an upgrade makes.
struct Mark {
  std::string target_set; // The targets' fingerprint.
  int position = 0;       // The release's place in the order of upgrade.
  int revision = 0;       // The revision that carries the mark.
  int previous = 0;       // The one that was deployed before; 0 for none.
  std::int64_t run = 0;   // When the run was planned, in milliseconds. Older marks have none.
  bool is_last = false;   // With this upgrade, every target of the set is reached.

  // Every marked revision has this label.
  static constexpr std::string_view format_label = "helm-reconcile/format";

  static Mark of_new_run(const std::string& target_set, bool reaches_all);

  // The argument of Helm's --labels.
  std::string labels() const;
  // Later revisions inherit labels, so a mark counts only on the revision that it names.
  static std::optional<Mark> on(int revision, const io::Value& labels);
};

// On the newest revision, before any other change to a release than an upgrade. It has its own
// time, so it stays true on the revisions that inherit it.
struct RepairMark {
  std::string target_set;
  std::int64_t run = 0;
  io::Time when; // By the API server's clock.

  io::Value labels() const;
  static std::optional<RepairMark> in(const io::Value& labels);
};

} // namespace reconcile
