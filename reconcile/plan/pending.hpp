#pragma once

#include "reconcile/model/finding.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// `helm-pending`, for a release whose newest revision is pending.
Finding pending_finding(const Release& release, io::Duration stale_after, bool is_target);

// Without a revision, it leaves that to the reader.
Command rollback_command(const ReleaseId& id, const Revision* to);

} // namespace reconcile
