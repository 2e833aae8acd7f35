#include "reconcile/apply/steps.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"
#include "reconcile/rancher/helm_controller.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// The BundleDeployment once Fleet has finished, or the time is up.
io::Value await_sync(const ReleaseFacts& facts, std::int64_t generation, const Services& services) {
  services.progress.say(fmt::format("{}: waiting for {}", facts.id().name, facts.owner.text()));
  for (const io::Stopwatch waiting;;
       io::pause_for(std::clamp<io::Duration>(waiting.elapsed() / 10, 100ms, 2s))) {
    io::Value deployment =
        find_bundle_deployment(services.cluster.api, facts.release).value_or(io::Value());
    if (sync_state_of(deployment, generation) != SyncState::waiting ||
        waiting.elapsed() >= services.policy.timeout)
      return deployment;
  }
}

Finding outcome_of(SyncState state, const std::string& problem, const Policy& policy) {
  const Fix look{"To find the cause:", own_command({"doctor"})};
  switch (state) {
    case SyncState::ready:
      return {"fleet-synced", Severity::note, "",
              "Fleet has deployed it again, and its Bundle is ready."};
    case SyncState::modified:
      return {"bundle-modified",
              Severity::blocker,
              "",
              "Fleet has deployed it again, but still reports its objects as modified.",
              "",
              look};
    case SyncState::failed:
    case SyncState::waiting: break;
  }
  if (!problem.empty() && problem != objects_not_ready)
    return {"bundle-error",
            Severity::blocker,
            "",
            "The release is no longer stuck, but Fleet cannot deploy its Bundle.",
            problem,
            look};
  return {"bundle-not-ready",
          Severity::blocker,
          "",
          fmt::format("The release is no longer stuck, but its Bundle is not ready after {}.",
                      io::format_duration(policy.timeout)),
          "",
          look};
}

} // namespace

void ask_owner(const ReleaseFacts& facts, const Services& services, Findings& findings) {
  if (facts.owner.kind == Owner::Kind::rancher)
    return wake_rancher(services.cluster.api, facts.owner);
  const std::int64_t generation = force_sync(services.cluster.api, facts.owner);
  if (!services.policy.wait) return;
  const io::Value deployment = await_sync(facts, generation, services);
  const SyncState state = sync_state_of(deployment, generation);
  append(findings, with_subject(facts.id().text(),
                                {outcome_of(state, excerpt(facts.mask()(problem_of(deployment))),
                                            services.policy)}));
  if (state != SyncState::ready) throw io::Error(io::Fault::failed, "its Bundle is not ready");
}

void hold_owner(const ReleaseFacts& facts, const Services& services) {
  hold_helm_chart(services.cluster.api, facts.owner, facts.id());
  // Its script ignores SIGTERM, so a container that has just started runs on for a while.
  for (const io::Stopwatch waiting; !is_job_at_rest(services.cluster.api, facts.owner);
       io::pause_for(200ms)) {
    if (waiting.elapsed() < services.policy.timeout) continue;
    throw io::Error(io::Fault::busy,
                    fmt::format("the Job {} still has a pod after {}", facts.owner.job.name,
                                io::format_duration(services.policy.timeout)));
  }
}

void resume_owner(const ReleaseFacts& facts, const Services& services, Findings& findings) {
  const Owner& owner = facts.owner;
  if (!is_held_now(services.cluster.api, owner)) return;
  const Release release = services.cluster.history.read(facts.id());
  const RevisionStatus status =
      release.newest() == nullptr ? RevisionStatus::unknown : release.newest()->status;
  const bool is_upgraded = status == RevisionStatus::deployed ||
                           status == RevisionStatus::superseded ||
                           status == RevisionStatus::pending_upgrade;
  if (is_upgraded || release.newest() == nullptr || !owner.uninstalls_failed_release())
    return release_helm_chart(services.cluster.api, owner);
  findings.push_back(held_finding(facts.id(), owner.text()));
}

} // namespace reconcile
