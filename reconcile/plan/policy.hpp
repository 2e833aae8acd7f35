#pragma once

#include <algorithm>

#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"

namespace reconcile {

// Helm's timeout runs once for the workloads and again for a hook, and it leaves no sign of life.
constexpr io::Duration default_stale_after(io::Duration timeout) {
  using std::chrono::minutes;
  return std::max<io::Duration>(minutes(15), (2 * timeout) + minutes(1));
}

// What the user has allowed and asked for.
struct Policy {
  io::Duration timeout = std::chrono::minutes(5);
  io::Duration request_timeout = std::chrono::seconds(30);
  io::Duration stale_after = default_stale_after(timeout);
  io::Duration settle = std::chrono::seconds(10);
  bool wait = true;
  bool allow_downgrade = false;
  io::Strings deletable_crds;
  bool ignore_rancher = false;
  bool ignore_rejected_writes = false;
  bool reapply = false;
  bool rollback_on_failure = false;
  bool with_diff = false;
  // The steps must be ones that helm and kubectl can do.
  bool for_script = false;
};

} // namespace reconcile
