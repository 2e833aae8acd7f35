#include "reconcile/rancher/owner.hpp"

namespace reconcile {

bool is_managed_by_fleet(const Release& release) {
  const std::string& name = release.id.name;
  return release.newest()->chart_annotations.has("fleet.cattle.io/bundle-id") ||
         name == "harvester" || name == "harvester-crd" || name == "fleet-agent-local" ||
         name.starts_with("mcc-");
}

} // namespace reconcile
