#pragma once

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Has Fleet or Rancher try again. For Fleet it waits, and adds to `findings` what became of the
// Bundle. Throws unless that is ready.
void ask_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

} // namespace reconcile
