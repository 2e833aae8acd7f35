#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// A claim never shrinks, so one that has grown would stop every rollback. It keeps its size
// instead.

// Those claims of the wanted manifest whose size the rehearsal has refused, with the live size.
Objects claims_at_live_size(const Step& rollback, const Inspection& inspection);

Findings warn_of_grown_claims(const Objects& claims);

} // namespace reconcile
