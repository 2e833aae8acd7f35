#pragma once

#include <string>

#include "reconcile/model/manifest.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

// A unified diff, with Secrets' data and the user's string values masked.
std::string diff_objects(const ReleaseId& id, const Objects& before, const Objects& after,
                         const Mask& mask);

} // namespace reconcile
