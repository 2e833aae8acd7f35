#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/model/release.hpp"

namespace reconcile {

// What a Bundle says of its deployment to this cluster.
struct FleetBundle {
  // What keeps Fleet from deploying it.
  enum class Pause { none, bundle, cluster, schedule };
  Pause pause = Pause::none;
  // Fleet's words, where it has an error, or calls the objects modified or not ready.
  std::string problem;
  std::string cluster;       // Fleet's name for this one.
  std::string managed_chart; // The one that makes the Bundle, if any.
};

// The Job in which helm-controller runs Helm.
struct HelmJob {
  enum class State {
    idle,    // It is complete, absent, or suspended by someone else.
    running, // Its container runs now.
    waiting, // It will run again, as in CrashLoopBackOff.
    held,    // We have suspended it.
    gave_up,
  };

  std::string name;
  State state = State::idle;
  std::string failure_policy = "reinstall";
};

struct FluxRelease {
  bool is_watched = true; // It is not suspended, and Flux runs.
  bool is_stalled = false;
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
  HelmJob job;
  FluxRelease flux;
  bool is_held = false; // We have told helm-controller to leave its HelmChart alone.
  // The cluster has HelmCharts that we may not read, and one of them may be this release's.
  bool may_be_helm_controller = false;

  // As "fleet", for JSON; empty for none.
  std::string_view kind_name() const;
  // As "Fleet (Bundle fleet-local/mcc-harvester)"; empty for none.
  std::string text() const;
  bool has_helm_chart() const { return kind == Kind::helm_controller && !job.name.empty(); }
  bool uninstalls_failed_release() const {
    return kind == Kind::helm_controller && job.failure_policy == "reinstall";
  }
  bool may_uninstall_failed_release() const {
    return uninstalls_failed_release() || may_be_helm_controller;
  }
  // Helm upgrades over either.
  RevisionStatus status_of_abandoned() const {
    return may_uninstall_failed_release() ? RevisionStatus::superseded : RevisionStatus::failed;
  }
  // Whether its next try would be anything but a plain upgrade.
  bool minds_failed_release() const {
    return kind == Kind::helm_controller && job.failure_policy != "retry";
  }
};

// As far as the release's own records tell. Only the controller's own object is proof.
Owner owner_in(const Release& release);

// The name of the BundleDeployment for which Fleet wrote this revision; empty if it did not.
std::string fleet_deployment_of(const Revision& revision);

} // namespace reconcile
