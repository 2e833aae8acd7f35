#pragma once

#include <string>

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// A unified diff from the deployed manifest to the wanted one, with Secrets' data and the user's
// string values masked.
std::string diff_manifests(const Release& release, const Inspection& inspection);

} // namespace reconcile
