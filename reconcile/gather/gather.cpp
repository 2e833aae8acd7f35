#include "reconcile/gather/gather.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/doctor/rancher_rollout.hpp"
#include "reconcile/gather/inspect.hpp"
#include "reconcile/gather/permissions.hpp"
#include "reconcile/gather/preview.hpp"
#include "reconcile/helm/mark.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/kube/lock.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/kube/settling.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include "reconcile/rancher/operations.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

void read_manifests(ReleaseEvidence& evidence, LiveObjects& objects) {
  const Release& release = evidence.release;
  for (const auto* revisions : {&release.revisions, &release.also_deployed}) {
    for (const auto& revision : *revisions)
      evidence.manifests[revision.number] = manifest_of(revision, release.id, objects);
  }
  if (evidence.goal) evidence.wanted = manifest_of(*evidence.goal, release.id, objects);
  if (evidence.course == Course::stay)
    evidence.wanted = evidence.manifests[release.newest()->number];
}

void look_at_workloads(ReleaseEvidence& evidence, const Services& services) {
  const std::string& ns = evidence.target.id.ns;
  const Revision& newest = *evidence.release.newest();
  const Objects workloads = parse_workloads(newest.manifest, ns);
  auto unready = find_unready(services.cluster.objects, workloads, ns);
  // A container that keeps crashing is ready for a moment after each start.
  if (unready.empty() && evidence.course == Course::stay && Mark::on(newest.number, newest.labels))
    unready = Settling(services.policy.settle)
                  .look(services.cluster.api, services.cluster.objects, workloads, ns);
  const Mask mask = evidence.mask();
  for (const auto& each : unready) evidence.unready_workloads.push_back(mask(each.text()));
}

void look_at_fleet_settings(ReleaseEvidence& evidence, Api& api) {
  const auto object = fleet_settings::read(api, evidence.target.id.ns);
  const bool may_change =
      evidence.course != Course::stay || !evidence.release.also_deployed.empty();
  evidence.has_fleet_settings = may_change && object && fleet_settings::patch_to_save(*object);
  evidence.has_saved_fleet_settings = object && fleet_settings::patch_to_restore(*object);
}

void dry_run_record(ReleaseEvidence& evidence, Cluster& cluster) {
  const auto reply = cluster.history.dry_run_record(
      evidence.target.id, evidence.release.newest()->number, std::exchange(evidence.record, {}));
  if (!reply || (reply->status == 403 && !evidence.denied_permissions.empty())) return;
  RecordRefusal refusal{.message = io::printable_line(evidence.mask()(reply->message()))};
  if_permitted("which webhook fails", evidence.findings,
               [&] { refusal.webhook = find_failing_webhook(cluster.api, reply->message()); });
  evidence.record_refusal = std::move(refusal);
}

// An upgrade that follows a rollback gets another revision number, which a chart may use.
void look_at_recovery(ReleaseEvidence& evidence, const chartcache::VerifiedChart& chart,
                      const Services& services) {
  if (!plan_recovery(evidence, services.policy).roll_back) return;
  inspect_recovery(evidence, services.cluster);
  if (!plan_recovery(evidence, services.policy).roll_back) return;
  preview_after_rollback(evidence, chart, services);
  inspect_objects(evidence, services.cluster);
}

void look_before_changing(ReleaseEvidence& evidence, const Charts& charts, const Services& services,
                          PermissionCheck& permissions) {
  Cluster& cluster = services.cluster;
  const HelmVersion helm = services.helm().version();
  evidence.helm_applies_server_side = helm.major >= 4;
  read_manifests(evidence, cluster.objects);
  evidence.denied_permissions = permissions.denied_for(evidence, helm);
  inspect_objects(evidence, cluster);
  if (const auto chart = charts.find(evidence.target.id); chart != charts.end())
    look_at_recovery(evidence, chart->second, services);
  dry_run_record(evidence, cluster);
}

} // namespace

void gather_release_evidence(std::vector<ReleaseEvidence>& releases, const Charts& charts,
                             const Services& services) {
  Cluster& cluster = services.cluster;
  preview_upgrades(releases, charts, services);
  PermissionCheck permissions(cluster);
  for (auto& evidence : releases) {
    const bool current = evidence.assessment.state == State::current;
    if (evidence.course == Course::stay && !current) continue;
    if (evidence.course != Course::stay || !evidence.release.also_deployed.empty())
      look_before_changing(evidence, charts, services, permissions);
    if_permitted("whether the workloads are ready", evidence.findings,
                 [&] { look_at_workloads(evidence, services); });
    if (!evidence.denied_permissions.empty()) continue;
    if (rancher::is_fleet(evidence.target.id)) look_at_fleet_settings(evidence, cluster.api);
    const Release& release = evidence.release;
    if (evidence.goal || release.newest() != release.deployed() || !release.also_deployed.empty()) {
      evidence.rancher_operations = rancher_operations_on(cluster.api, release.id);
    }
  }
}

ClusterEvidence gather_cluster_evidence(const std::string& rancher_version,
                                        const Services& services) {
  Api& api = services.cluster.api;
  ClusterEvidence evidence;
  evidence.kubernetes_version = api.find("/version").value_or(io::Value())["gitVersion"].text();
  evidence.denied_permissions = PermissionCheck(services.cluster).denied_for_lock();
  if (evidence.denied_permissions.empty()) evidence.lock_holder = ClusterLock::holder(api);
  try {
    evidence.rancher_unready = why_rancher_is_unready(api, rancher_version);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    evidence.rancher_unready = fmt::format("or so it must be taken: {}", error.what());
  }
  return evidence;
}

bool if_permitted(const std::string& what, Findings& findings, const std::function<void()>& look) {
  try {
    look();
    return true;
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    findings.push_back({.id = "check-not-run",
                        .severity = Severity::note,
                        .message = fmt::format("Not checked, for lack of permission: {}.", what)});
    return false;
  }
}

} // namespace reconcile
