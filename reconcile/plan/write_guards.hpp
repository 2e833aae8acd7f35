#pragma once

#include <set>

#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

// Turns what Helm and the API server have refused in a rehearsal into findings.
namespace reconcile {

// What a plan's steps bring into the cluster, which a dry run cannot see yet.
struct Prerequisites {
  Objects written; // New or changed.
  bool adds_api = false;
  bool job_writes_crds = false; // Which ones, only the Job knows.
  bool repairs_webhook = false;

  void add(const ReleaseFacts& facts, const Steps& steps);
  bool may_bring_crd_of(const ObjectKey& key) const;
};

struct WriteCheck {
  Findings findings;
  // Part of it could not be checked, and can be once the earlier releases are done.
  bool waits_for_earlier = false;
};

// `earlier` comes from the releases before this one in the plan.
WriteCheck guard_writes(const ReleaseFacts& facts, const Steps& steps, Prerequisites earlier,
                        const Policy& policy);

Fix way_past_dead_webhook(const WebhookEntry& webhook);

// The guards of objects that are not the release's to write: those of someone else, and those
// that are being deleted.
Findings guard_ownership(const ReleaseFacts& facts, const Inspection& inspection, const Step& step);

// Helm 4 applies a chart's `crds/` over existing objects, whoever owns them.
Findings guard_overwritten(const Rehearsal& rehearsal, const ReleaseId& id);

// `object-terminating`
Finding terminating_finding(const ObjectKey& key, const io::Value& live,
                            const Inspection& inspection);

// What may lift the refusal, such as "Job resize". Nothing if it is final.
std::optional<std::string> what_may_lift(const RejectedWrite& write, const ReleaseFacts& facts,
                                         const Step& step);

// Of a hook whose kind is not served: whether a pod of the release may register that in time.
bool may_get_its_crd(const ObjectKey& hook, const ReleaseFacts& facts, const Step& step);

// Those that only a hook may lift. The gateway tries them again after the hooks.
std::vector<ApiWrite> writes_to_try_again(const ReleaseFacts& facts, const Step& step);

Objects named_by_recreate(const Objects& objects, const ReleaseId& id, const Policy& policy);
// The live objects that the rehearsal of this step refuses for such a field, and that can be
// deleted and made again with no loss.
Objects find_recreatable(const Step& step, const Inspection& inspection);

Fix way_past_immutable_field(const ObjectKey& key, const Objects& recreatable,
                             const ReleaseFacts& facts);
Findings warn_of_recreation(const ReleaseFacts& facts);

// A claim never shrinks, so one that has grown would stop every rollback. It keeps its size
// instead.

// Those claims of the wanted manifest whose size the rehearsal has refused, with the live size.
Objects claims_at_live_size(const Step& rollback, const Inspection& inspection);

Findings warn_of_grown_claims(const Objects& claims);

} // namespace reconcile
