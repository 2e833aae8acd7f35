#pragma once

#include "chartcache/io/text.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

// Lays the --target flags over `set`, puts the result in the order of upgrade, and keeps what
// --only names, or all if it names nothing.
TargetSet select_targets(TargetSet set, const io::Strings& target_flags, const io::Strings& only);

} // namespace reconcile
