#pragma once

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Asks Fleet or Rancher to try again. For Fleet it waits, and adds to `findings` what became of the
// Bundle. Throws unless that is ready.
void ask_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

// Holds helm-controller's HelmChart and Job, and waits until it can run no Helm.
void hold_owner(const ReleaseFacts& facts, const Services& services);
// Releases them, if they are held. They stay held, with a finding, where the Job would uninstall
// the release.
void resume_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

} // namespace reconcile
