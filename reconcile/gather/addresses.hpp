#pragma once

#include "reconcile/kube/reader.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Corrects a rehearsal's refusals of Services. A dry run does not find that a cluster IP is taken,
// nor that an earlier write frees a node port.
void check_addresses(const Inspection& inspection, Rehearsal& rehearsal, ClusterReader& reader);

} // namespace reconcile
