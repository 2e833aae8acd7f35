#include "reconcile/gather/preview.hpp"

#include <algorithm>

#include "chartcache/base/json.hpp"
#include "chartcache/base/parallel.hpp"
#include "reconcile/helm/refusal.hpp"

namespace reconcile {
namespace {

constexpr std::size_t dry_runs_at_once = 3;

// Adds Helm's answer to `preview`.
void ask_helm(HelmPreview& preview, const Release& release, std::optional<int> assumed_newest,
              const chartcache::VerifiedChart& chart, const Helm& helm, const Policy& policy) {
  const io::Exit exit = helm.dry_run(release.id, chart, release.last_good()->values, assumed_newest,
                                     std::max(policy.timeout, policy.request_timeout));
  preview.is_history_assumed = assumed_newest.has_value();
  if (exit.succeeded()) {
    preview.record = io::during("Helm's dry run of " + release.id.text(),
                                [&] { return io::parse_json(exit.output); });
  } else if (could_not_reach_cluster(exit)) {
    throw io::Error(io::Fault::connection,
                    "Helm's dry run failed: " + Mask(release)(helm_error_text(exit)),
                    "Check the API server's health, and try again.");
  } else if (!lost_the_race(exit)) {
    preview.error = helm_error_text(exit);
    preview.refusal = refusal_id(preview.error);
  }
}

} // namespace

void preview_upgrades(std::vector<ReleaseFacts>& releases, const Charts& charts,
                      const Services& services) {
  if (charts.empty()) return;
  const Helm& helm = services.helm();
  services.progress.show("rendering", io::counted(charts.size(), "chart"));
  io::in_parallel(releases.size(), dry_runs_at_once, [&](std::size_t i) {
    const Release& release = releases[i].release;
    if (!charts.contains(release.id)) return;
    HelmPreview& preview = releases[i].preview.emplace();
    const auto ask = [&](std::optional<int> newest) {
      ask_helm(preview, release, newest, charts.at(release.id), helm, services.policy);
    };
    if (!is_pending(release.newest()->status)) ask(std::nullopt);
    // After a refusal the manifest is still needed, to name every blocker and not only the first.
    if (preview.record.is_null()) ask(release.newest()->number);
  });
  services.progress.show("rendering", "");
}

HelmPreview preview_after_rollback(const Release& release, const chartcache::VerifiedChart& chart,
                                   const Services& services) {
  HelmPreview preview;
  ask_helm(preview, release, release.newest()->number + 1, chart, services.helm(), services.policy);
  return preview;
}

} // namespace reconcile
