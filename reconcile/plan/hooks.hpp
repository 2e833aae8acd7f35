#pragma once

#include <vector>

#include "reconcile/plan/facts.hpp"

// Helm deletes a hook's old object only where the hook's delete policy says so. Any other that is
// still there stops the next run of that hook.
namespace reconcile {

// The hooks that a plan's Helm steps could run.
std::vector<Hook> hooks_to_run(const ReleaseFacts& facts, const Inspection& inspection);
// Those of the user's next Helm command, as far as the history tells. None if Helm would delete
// the old object of each.
std::vector<Hook> next_hooks_of(const Release& release, const IsClusterWide& is_cluster_wide);

// Live objects.
struct LeftHooks {
  Objects in_the_way;
  Objects running; // While a hook runs, none is removed. One that has never started does not run.
};
LeftHooks find_left_hooks(const std::vector<Hook>& to_run, const std::vector<Hook>& next,
                          const LiveState& live, const std::set<ObjectKey>& unstarted = {});
LeftHooks left_hooks_of(const ReleaseFacts& facts);

// `hook-left-over`
Finding left_hooks_finding(const ReleaseId& id, const LeftHooks& left);
Findings guard_running_hooks(const ReleaseFacts& facts);

// The names of those that Helm runs at `action`.
io::Strings hooks_at(const std::string& action, const Revision& revision, const ReleaseId& id);

// Where the next Helm command is an upgrade of a release that was never installed in full.
Findings warn_of_install_hooks(const Release& release);

} // namespace reconcile
