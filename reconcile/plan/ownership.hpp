#pragma once

#include "reconcile/plan/facts.hpp"

namespace reconcile {

// The guards of objects that are not the release's to write: those of someone else, and those
// that are being deleted.
Findings guard_ownership(const ReleaseFacts& facts, const Inspection& inspection, const Step& step);

// Helm 4 applies a chart's `crds/` over existing objects, whoever owns them.
Findings guard_overwritten(const Rehearsal& rehearsal, const ReleaseId& id);

// `object-terminating`
Finding terminating_finding(const ObjectKey& key, const io::Value& live,
                            const Inspection& inspection);

} // namespace reconcile
