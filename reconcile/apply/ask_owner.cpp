#include "reconcile/apply/ask_owner.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"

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
  const Fix look{"This looks for the cause:", own_command({"doctor"})};
  switch (state) {
    case SyncState::ready:
      return {"fleet-synced", Severity::note, "",
              "Fleet has deployed it again, and its Bundle is ready."};
    case SyncState::modified:
      return {"bundle-modified",
              Severity::blocker,
              "",
              "Fleet has deployed it again, but still calls its objects modified.",
              "",
              look};
    case SyncState::failed:
    case SyncState::waiting: break;
  }
  if (!problem.empty())
    return {"bundle-error",
            Severity::blocker,
            "",
            "The release is repaired, but Fleet cannot deploy its Bundle.",
            problem,
            look};
  return {"bundle-not-ready",
          Severity::blocker,
          "",
          fmt::format("The release is repaired, but its Bundle is not ready after {}.",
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

} // namespace reconcile
