#pragma once

#include "chartcache/net/http.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/kube/dump/dump.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/targets/namespaces.hpp"

namespace reconcile {

// The user gave no targets, and the cluster names none.
class NoTargets : public io::Error {
 public:
  explicit NoTargets(const std::string& message,
                     const std::string& remedy =
                         "Give a targets file with -f, or versions with --target RELEASE=VERSION.")
      : Error(io::Fault::usage, message, remedy) {}
};

enum class IfOutOfReach { use_ranchers_settings, fail };

// The targets that the cluster itself names: the release file of the unfinished Harvester upgrade,
// else Rancher's settings. `direct` is for reaching that file at its Service's own address.
TargetSet discover_targets(Api& api, io::HttpPeer direct, IfOutOfReach if_out_of_reach,
                           io::Progress& progress);

// The same for a dump, which has that file in the log of the upgrade's Jobs.
TargetSet discover_targets(Dump& dump);

// An Upgrade or an UpgradePlan.
bool is_upgrade_running(ClusterReader& reader);

// For targets that were given. It is unknown if this account may not ask.
UpgradeState read_upgrade_state(const TargetSet& given, Api& api, io::HttpPeer direct,
                                io::Progress& progress);
UpgradeState read_upgrade_state(const TargetSet& given, Dump& dump);

// A targets file of any kind at `peer.url`.
TargetSet download_targets(const io::HttpPeer& peer, const DefaultNamespace& default_ns,
                           io::Progress& progress);

} // namespace reconcile
