#pragma once

#include "reconcile/model/finding.hpp"
#include "reconcile/plan/writer.hpp"

namespace reconcile {

// `helm-pending`, for a release whose newest revision is pending. `way_out` is the command that
// would clear it. The fix is empty once its writer is gone.
Finding pending_finding(const Release& release, const Owner& owner, const WriterVerdict& writer,
                        Command way_out);

// The same for a release that is no target, which only `repair` touches.
Finding pending_finding_for_other(const Release& release, const Controllers& controllers,
                                  const Policy& policy);

// Flux unlocks a pending release and retries a failed one. It mends nothing else.
bool is_left_to_flux(const Release& release, const Owner& owner);
Command wake_flux(const Release& release, const Owner& owner);

// What gets a release out of an unfinished state: our `repair`, or its owner's own remedy.
Fix repair_fix(const Release& release, const Owner& owner, const io::Strings& flags = {});

// What to do about a writer that is alive.
Fix wait_for_writer(const Owner& owner);

} // namespace reconcile
