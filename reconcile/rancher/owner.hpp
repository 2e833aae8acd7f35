#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/model/release.hpp"

namespace reconcile {

// What a Bundle says of its deployment to this cluster.
struct FleetBundle {
  bool is_paused = false;
  // Fleet's words, where it has an error or calls the objects modified.
  std::string problem;
};

// The controller that manages a release.
struct Owner {
  enum class Kind { none, rancher, fleet, helm_controller, flux };

  Kind kind = Kind::none;
  // Of its ClusterRepo, Bundle, HelmChart or HelmRelease. Empty where that was not found.
  std::string ns;
  std::string name;
  std::optional<io::Duration> timeout; // Of the Helm that it runs, if known.
  std::optional<FleetBundle> bundle;   // Nothing where it is on another cluster.

  // As "fleet", for JSON; empty for none.
  std::string_view kind_name() const;
  // As "Fleet (Bundle fleet-local/mcc-harvester)"; empty for none.
  std::string text() const;
  // RKE2's helm-controller does, unless it is told otherwise.
  bool uninstalls_failed_release() const { return kind == Kind::helm_controller; }
};

// As far as the release's own records tell.
Owner owner_in(const Release& release);

// The name of the BundleDeployment for which Fleet wrote this revision; empty if it did not.
std::string fleet_deployment_of(const Revision& revision);

} // namespace reconcile
