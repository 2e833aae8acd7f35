#pragma once

#include "reconcile/model/release.hpp"

namespace reconcile {

// Rancher keeps the user's values only over a newest revision that is deployed. These are the keys
// that it would drop over a failed one; none for a release that is not Rancher's.
io::Strings values_lost_by_rancher(const Release& release);

} // namespace reconcile
