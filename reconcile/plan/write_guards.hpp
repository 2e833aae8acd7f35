#pragma once

#include <set>

#include "reconcile/plan/facts.hpp"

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

} // namespace reconcile
