#pragma once

#include "reconcile/apply/release_run.hpp"

namespace reconcile {

// Throws unless the release is at its goal, with the values and objects that were planned.
void verify_release(ReleaseRun& run);

// After that: throws unless the new containers keep running. Other releases may be changed between
// the two, so that their times overlap.
void await_settled(ReleaseRun& run);

Findings explain_failure(ReleaseRun& run);

} // namespace reconcile
