#pragma once

#include "reconcile/apply/release_run.hpp"

namespace reconcile {

// The steps in which we ourselves make, change or delete objects.

void create_namespace(ReleaseRun& run);
void create_crds(ReleaseRun& run, const Objects& crds);
// A new CRD is served a moment after it is written, and not every Helm step waits for that.
void await_crds(const Objects& objects, const Services& services);

// Those of them that are still the release's own.
void remove_objects(ReleaseRun& run, const Objects& objects);
// These very objects. Helm cannot make another of the same name until they are gone.
void clear_away(ReleaseRun& run, const Objects& objects);

void restore_fleet_settings(ReleaseRun& run);

} // namespace reconcile
