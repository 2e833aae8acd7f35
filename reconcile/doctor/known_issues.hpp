#pragma once

#include "reconcile/model/finding.hpp"

namespace reconcile {

// Points to Harvester's own issue, where it has one about this trouble with Fleet's charts.
void mention_harvester_issue(Finding& finding);

} // namespace reconcile
