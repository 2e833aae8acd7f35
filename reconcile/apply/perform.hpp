#pragma once

#include "reconcile/apply/release_run.hpp"

namespace reconcile {

// Carries out the release's steps of one phase, and throws at the first that fails. Every change
// that this program makes to a release starts here.
void perform(ReleaseRun& run, RunPhase phase);

} // namespace reconcile
