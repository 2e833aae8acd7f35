#pragma once

#include <map>
#include <string>

#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/rancher/settings.hpp"

namespace reconcile {

// What the running Rancher will do about a release by itself.
enum class Forecast {
  unknown, // It is not Rancher's release, or Rancher's settings are not known.
  will_fix,
  held_up, // It may try again, but not soon enough to wait for.
  never,
};

// The running Rancher, seen from one set of targets.
struct RancherView {
  rancher::Settings settings;
  std::string targets_version; // The Rancher that the targets belong to, if that is known.
  // What keeps Rancher from installing a release: it is down, or its own failed try, its index,
  // or a webhook.
  std::map<ReleaseId, Findings> hindrances;
  bool hindrances_are_known = true;
  // What stops `apply` too: Rancher has not rolled out, or a dead webhook guards Helm's records.
  Findings outages;

  // Until it is, its pins and its index are those of the old version, and are expected to differ.
  bool is_at_targets_version() const;

  // Whether the Rancher of the targets tells a release candidate after "+up" from the final version
  // of this release. Nothing if that Rancher's version is not known.
  std::optional<bool> sees_candidates_of(const ReleaseId& id) const;

  // Whether it sees nothing to do where this version is deployed. Nothing if its pin is not known.
  std::optional<bool> accepts(const ReleaseId& id, const chartcache::Version& installed) const;

  // For a release that is not at its target.
  Forecast forecast(const Target& target, const Release& release) const;
  // Says whether Rancher will act, where no obstacle says so already.
  Findings forecast_findings(const Target& target, const Release& release) const;

  // `target-mismatch`, where Rancher's pin and the target disagree. With `may_refuse` it is a
  // blocker if Rancher would undo the upgrade of its webhook.
  Findings compare_with_pin(const Target& target, const Release& release, bool may_refuse) const;
};

// For a release file that disagrees with Rancher. `apply` installs the file's versions.
Fix way_past_release_file(const Command& apply);

} // namespace reconcile
