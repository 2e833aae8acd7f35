#pragma once

#include <string>
#include <vector>

#include "reconcile/explain/signatures.hpp"
#include "reconcile/explain/tracker.hpp"

namespace reconcile {

// What a sighting says, without its subject.
std::string statement_of(const Signature& signature, const Sighting& sighting);

// One finding for sightings with the same statement.
Finding word_finding(const Signature& signature, const std::vector<Sighting>& sightings);

} // namespace reconcile
