#include "reconcile/gather/preview.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/parallel.hpp"

namespace reconcile {
namespace {

constexpr std::size_t dry_runs_at_once = 3;

io::Duration time_limit(const Policy& policy) {
  return std::max(policy.timeout, policy.request_timeout);
}

bool take_result(ReleaseEvidence& evidence, const io::Exit& exit) {
  if (exit.succeeded()) {
    evidence.record = io::during("Helm's dry run of " + evidence.target.id.text(),
                                 [&] { return io::parse_json(exit.output); });
  } else if (could_not_reach_cluster(exit)) {
    throw io::Error(io::Fault::connection,
                    "Helm's dry run failed: " + evidence.mask()(helm_error_text(exit)),
                    "Check the API server's health, and try again.");
  } else if (!lost_the_race(exit)) {
    evidence.helm_error = helm_error_text(exit);
  }
  return exit.succeeded();
}

void assume_history(ReleaseEvidence& evidence, int newest, const chartcache::VerifiedChart& chart,
                    const Helm& helm, const Policy& policy) {
  evidence.is_history_assumed = true;
  evidence.record = {};
  take_result(evidence,
              helm.dry_run_after(newest, evidence.target.id, chart,
                                 evidence.release.last_good()->values, time_limit(policy)));
}

// After a refusal the manifest is still needed, to name every blocker and not only the first.
void ask_helm(ReleaseEvidence& evidence, const chartcache::VerifiedChart& chart, const Helm& helm,
              const Policy& policy) {
  const Release& release = evidence.release;
  if (!is_pending(release.newest()->status) &&
      take_result(evidence,
                  helm.dry_run(release.id, chart, release.last_good()->values, time_limit(policy))))
    return;
  assume_history(evidence, release.newest()->number, chart, helm, policy);
}

void read_wanted(ReleaseEvidence& evidence, LiveObjects& objects) {
  evidence.wanted.reset();
  if (evidence.record.is_null()) return;
  Revision planned{.number = static_cast<int>(evidence.record["version"].integer())};
  read_payload(evidence.record, planned);
  evidence.wanted = manifest_of(planned, evidence.target.id, objects);
}

} // namespace

void preview_upgrades(std::vector<ReleaseEvidence>& releases, const Charts& charts,
                      const Services& services) {
  if (charts.empty()) return;
  const Helm& helm = services.helm();
  services.progress.show("rendering", io::counted(charts.size(), "chart"));
  io::in_parallel(releases.size(), dry_runs_at_once, [&](std::size_t i) {
    const auto chart = charts.find(releases[i].target.id);
    if (chart != charts.end()) ask_helm(releases[i], chart->second, helm, services.policy);
  });
  services.progress.show("rendering", "");
  for (auto& evidence : releases) read_wanted(evidence, services.cluster.objects);
}

void preview_after_rollback(ReleaseEvidence& evidence, const chartcache::VerifiedChart& chart,
                            const Services& services) {
  assume_history(evidence, evidence.release.newest()->number + 1, chart, services.helm(),
                 services.policy);
  read_wanted(evidence, services.cluster.objects);
}

Manifest manifest_of(const Revision& revision, const ReleaseId& id, LiveObjects& objects) {
  return io::during(
      fmt::format("the manifest of {}, revision {}", id.text(), revision.number), [&] {
        return parse_manifest(revision.manifest + revision.hooks, id.ns,
                              std::bind_front(&LiveObjects::is_cluster_wide, &objects));
      });
}

} // namespace reconcile
