#include "reconcile/rancher/values.hpp"

#include <algorithm>
#include <array>

#include "reconcile/rancher/owner.hpp"

namespace reconcile {
namespace {

// Rancher gives these to its charts at each upgrade, whatever they were before.
constexpr auto keys_set_by_rancher = std::to_array<std::string_view>(
    {"agentTLSMode", "apiServerCA", "apiServerURL", "bootstrap.agentNamespace", "bootstrap.enabled",
     "capi", "capi.enabled", "gitjob.priorityClassName", "gitops.enabled",
     "global.cattle.systemDefaultRegistry", "mcm.enabled", "priorityClassName"});

} // namespace

io::Strings values_lost_by_rancher(const Release& release) {
  io::Strings lost;
  if (!release.was_ever_deployed() || owner_in(release).kind != Owner::Kind::rancher) return lost;
  for (const auto& [path, value] : io::leaves_of(release.last_good()->values)) {
    if (!value->is_map() && std::ranges::count(keys_set_by_rancher, path) == 0)
      lost.push_back(path);
  }
  return lost;
}

} // namespace reconcile
