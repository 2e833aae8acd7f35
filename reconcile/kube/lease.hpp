#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/release.hpp"

// The Leases that keep two runs of this program apart.
namespace reconcile {

constexpr std::chrono::seconds lease_duration{15};

struct LeaseId {
  std::string ns;
  std::string name;

  static LeaseId of(const ReleaseId& id) { return {id.ns, "helm-reconcile." + id.name}; }

  Resource resource() const { return {"coordination.k8s.io/v1", "leases", ns}; }
  std::string path() const { return resource().path(name); }
  std::string text() const { return ns + "/" + name; }
  friend auto operator<=>(const LeaseId&, const LeaseId&) = default;
};

// The last Helm that was run under a Lease.
struct HelmRun {
  std::string release; // As NAMESPACE/NAME.
  int revision = 0;    // The one that it writes.
  io::Time until;      // From then on it cannot write.

  friend bool operator==(const HelmRun&, const HelmRun&) = default;
};

// Its times are by the API server's clock. One that does not exist has no holder.
struct Lease {
  std::string holder;
  io::Time acquired;
  io::Time lapses;
  std::optional<HelmRun> helm;
  std::chrono::seconds duration = lease_duration;

  bool is_held(io::Time now) const { return !holder.empty() && now < lapses; }
  bool is_held_by_another(io::Time now) const;
  // Who holds it, and since when.
  std::string holder_text() const;
  friend bool operator==(const Lease&, const Lease&) = default;
};

// What to add to a Lease's duration where its last renewal took so long, as behind a slow webhook.
std::chrono::seconds allowance_for(io::Duration last_renewal);
// As a Lease must have it.
std::string lease_time(io::Time time);

// This process, as a holder.
const std::string& our_identity();

Lease read_lease(ClusterReader& reader, const LeaseId& id);

// One that may not be read has no holder.
Lease find_lease(ClusterReader& reader, const ReleaseId& id);

// Stores what `change` makes of the Lease, unless that returns false. A Lease with neither a holder
// nor a Helm is deleted. After a conflict, `change` is called again. Returns the stored object,
// which as `known` spares a later call its first read.
std::optional<io::Value> change_lease(Api& api, const LeaseId& id,
                                      const std::function<bool(Lease&)>& change,
                                      const std::optional<io::Value>& known = {});

} // namespace reconcile
