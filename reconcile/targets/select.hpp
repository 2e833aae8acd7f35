#pragma once

#include "chartcache/base/text.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/targets/namespaces.hpp"

namespace reconcile {

// Lays the --target flags over `set`, puts the result in the order of upgrade, and keeps what
// --only names, or all if it names nothing. A target outside the scope is left out if it was
// discovered, and is an error if it was given.
TargetSet select_targets(TargetSet set, const io::Strings& target_flags, const io::Strings& only,
                         const DefaultNamespace& default_ns = {});

// --all-system-charts
TargetSet with_all_system_charts(TargetSet set);

// Those of `ids` that --only names. `what` says what they are, for an error.
std::set<ReleaseId> choose_releases(const std::vector<ReleaseId>& ids, const io::Strings& only,
                                    const std::string& what);

} // namespace reconcile
