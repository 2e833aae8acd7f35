#pragma once

#include "chartcache/base/text.hpp"
#include "reconcile/model/finding.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

// Every rule of Harvester's that the upgrade from the version `from` breaks, in Harvester's order.
// An unchanged version breaks none.
Findings check_upgrade_path(const std::string& from, const HarvesterRelease& to);

// `failures` are what the Upgrade of that name reports.
Finding failed_upgrade(const std::string& name, const io::Strings& failures);

} // namespace reconcile
