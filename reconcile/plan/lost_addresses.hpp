#pragma once

#include "reconcile/plan/effect.hpp"
#include "reconcile/plan/policy.hpp"

namespace reconcile {

// The guard against giving up a load balancer's address, which DNS and firewalls know.
Findings guard_addresses(const Effect& effect, const Policy& policy);

} // namespace reconcile
