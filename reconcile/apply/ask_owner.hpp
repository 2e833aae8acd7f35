#pragma once

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Asks Fleet or Rancher to try again. For Fleet it waits, and adds to `findings` what became of the
// Bundle. Throws unless that is ready.
void ask_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

// Suspends helm-controller's Job, and waits until it can run no Helm.
void hold_owner(const ReleaseFacts& facts, const Services& services);
// Resumes it, if it is held. It stays held, with a finding, where it would uninstall the release.
void resume_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

} // namespace reconcile
