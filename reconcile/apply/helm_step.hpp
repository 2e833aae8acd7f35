#pragma once

#include "reconcile/apply/release_run.hpp"

namespace reconcile {

// Runs Helm, finds out from the history what it did, and finishes what it has left undone.
void run_helm(ReleaseRun& run, const Step& step);

} // namespace reconcile
