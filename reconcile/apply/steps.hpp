#pragma once
#include "reconcile/apply/release_run.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

// Carries out the release's steps of one phase, and throws at the first that fails. Every change
// that this program makes to a release starts here.
void perform(ReleaseRun& run, RunPhase phase);

// Runs Helm, finds out from the history what it did, and finishes what it has left undone.
void run_helm(ReleaseRun& run, const Step& step);

// The steps that change Helm's records. Each write holds only if the record is as it was read.

void set_status(ReleaseRun& run, int number, RevisionStatus status,
                const std::string& description = {});
void mark_run(ReleaseRun& run, const Step& step);
void copy_record(ReleaseRun& run, const Step& step);
void close_working_copy(ReleaseRun& run, const Step& step);
void remove_working_copy(ReleaseRun& run, const Step& step);
void forget_records(ReleaseRun& run);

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

// Asks Fleet or Rancher to try again. For Fleet it waits, and adds to `findings` what became of the
// Bundle. Throws unless that is ready.
void ask_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

// Holds helm-controller's HelmChart and Job, and waits until it can run no Helm.
void hold_owner(const ReleaseFacts& facts, const Services& services);
// Releases them, if they are held. They stay held, with a finding, where the Job would uninstall
// the release.
void resume_owner(const ReleaseFacts& facts, const Services& services, Findings& findings);

// Throws unless the release is at its goal, with the values and objects that were planned.
void verify_release(ReleaseRun& run);

// After that: throws unless the new containers keep running. Other releases may be changed between
// the two, so that their times overlap.
void await_settled(ReleaseRun& run);

Findings explain_failure(ReleaseRun& run);

} // namespace reconcile
