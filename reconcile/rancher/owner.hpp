#pragma once

#include "reconcile/model/release.hpp"

namespace reconcile {

bool is_managed_by_fleet(const Release& release);

} // namespace reconcile
