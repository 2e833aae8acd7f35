#pragma once

#include <optional>
#include <set>
#include <string>

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/plan.hpp"

namespace reconcile {

// Who ran a change, and when. The times are by the API server's clock.
struct ChangeRecord {
  std::string user; // Empty where the server does not say.
  io::Time started;
  io::Time finished;
};

// Leaves an Event for each of the `changed` releases, where that is allowed. It never throws.
ChangeRecord record_change(const Plan& plan, const std::set<ReleaseId>& changed, io::Time started,
                           bool has_failed, const Services& services);

} // namespace reconcile
