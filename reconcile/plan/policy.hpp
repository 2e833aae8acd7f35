#pragma once

#include <algorithm>
#include <optional>
#include <set>

#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {

// What the user has allowed and asked for.
struct Policy {
  std::string scope; // The namespace of all releases that may be read or changed; empty for all.
  io::Duration timeout = std::chrono::minutes(5);
  io::Duration request_timeout = std::chrono::seconds(30);
  std::optional<io::Duration> stale_after; // Else it follows the timeout of the writer.
  io::Duration queue_timeout = std::chrono::minutes(30);
  io::Duration settle = std::chrono::seconds(10);
  bool wait = true;
  bool allow_downgrade = false;
  io::Strings deletable_crds;
  // Without a namespace, in that of the release. Without a group, in any. A name may be *.
  std::set<ObjectKey> deletable_data;
  std::set<ObjectKey> recreatable; // With kinds in lower case.
  bool ignore_rancher = false;
  bool ignore_rejected_writes = false;
  bool reapply = false;
  bool rollback_on_failure = false;
  bool with_diff = false;
  bool show_values = false;
  bool skip_hooks = false;
  // The user's own Helm line. It needs no right that Helm does not use, and Helm's verdict stands.
  bool is_as_helm = false;
  bool fail_fast = false;
  bool with_logs = false;

  // For how long a run that is changing something waits for the API server to come back.
  io::Duration longest_outage() const { return 4 * request_timeout; }
  bool covers(const ReleaseId& id) const { return scope.empty() || id.ns == scope; }
};

} // namespace reconcile
