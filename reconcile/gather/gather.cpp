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
#include "reconcile/kube/not_collected.hpp"
#include "reconcile/kube/readiness.hpp"
#include "reconcile/kube/settling.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include "reconcile/rancher/operations.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

io::Strings find_unready_workloads(const ReleaseFacts& facts, const Services& services) {
  const std::string& ns = facts.id().ns;
  const Revision& newest = *facts.release.newest();
  const Objects workloads = parse_workloads(newest.manifest, ns);
  auto unready = find_unready(services.cluster.objects, workloads, ns);
  // A container that keeps crashing is ready for a moment after each start.
  if (unready.empty() && facts.has_goal<Stay>() && Mark::on(newest.number, newest.labels))
    unready = Settling(services.policy.settle)
                  .look(services.cluster.api, services.cluster.objects, workloads, ns);
  io::Strings texts;
  for (const auto& each : unready) texts.push_back(facts.mask()(each.text()));
  return texts;
}

void look_at_kept_settings(ReleaseFacts& facts, Activity& activity, ClusterReader& reader) {
  const auto object = fleet_settings::read(reader, facts.id().ns);
  if (!object) return;
  const bool may_change = facts.has_goal<Upgrade>() || facts.has_goal<Rollback>() ||
                          !facts.release.also_deployed.empty();
  try {
    activity.has_settings_to_keep = may_change && fleet_settings::patch_to_save(*object);
    activity.has_saved_settings = fleet_settings::patch_to_restore(*object).has_value();
  } catch (const io::Error& error) {
    facts.findings.push_back(
        {.id = "fleet-config-unreadable",
         .message = error.what(),
         .fix = {error.remedy(), kubectl_command({"-n", facts.id().ns, "edit", "configmap",
                                                  fleet_settings::config_map})}});
  }
}

Activity look_at_activity(ReleaseFacts& facts, const Services& services) {
  Activity activity;
  if_permitted("whether the workloads are ready", facts.findings,
               [&] { activity.unready_workloads = find_unready_workloads(facts, services); });
  if (facts.lacks_permissions()) return activity;
  const Release& release = facts.release;
  if (!rancher::kept_settings_of(release.id).empty())
    look_at_kept_settings(facts, activity, services.cluster.api);
  if (facts.has_goal<Rollback>() || facts.is_repair || release.newest() != release.deployed() ||
      !release.also_deployed.empty())
    activity.rancher_operations =
        running_on(release.id, read_rancher_operations(services.cluster.api));
  return activity;
}

std::optional<RecordRefusal> dry_run_record(ReleaseFacts& facts, Cluster& cluster) {
  const auto reply = cluster.records.dry_run_record(
      facts.id(), facts.release.newest()->number,
      facts.preview ? std::exchange(facts.preview->record, {}) : io::Value());
  if (!reply || (reply->status == 403 && facts.lacks_permissions())) return std::nullopt;
  RecordRefusal refusal{.message = io::printable_line(facts.mask()(reply->message()))};
  if_permitted("which webhook fails", facts.findings,
               [&] { refusal.webhook = find_failing_webhook(cluster.api, reply->message()); });
  return refusal;
}

// An upgrade that follows a rollback gets another revision number, which a chart may use.
void look_at_recovery(ReleaseFacts& facts, Inspection& inspection,
                      const chartcache::VerifiedChart& chart, const Services& services) {
  if (!plan_recovery(facts, inspection, services.policy).roll_back) return;
  inspect_recovery(facts, inspection, services.cluster);
  if (!plan_recovery(facts, inspection, services.policy).roll_back) return;
  HelmPreview later = preview_after_rollback(facts.release, chart, services);
  if (later.error.empty() && facts.preview) {
    later.error = facts.preview->error;
    later.refusal = facts.preview->refusal;
  }
  facts.preview = std::move(later);
  const auto again = begin_inspection(facts, services.cluster.objects);
  if (!again) return facts.inspection.reset();
  inspection.wanted = again->wanted;
  inspection.mask = again->mask;
  inspect_objects(facts, inspection, services.cluster);
}

void look_before_changing(ReleaseFacts& facts, const Charts& charts, const Services& services,
                          PermissionCheck& permissions) {
  Cluster& cluster = services.cluster;
  const bool runs_helm =
      facts.has_goal<Upgrade>() || facts.has_goal<Rollback>() || services.policy.for_script;
  const HelmVersion helm = runs_helm ? services.helm().version() : HelmVersion();
  if (!facts.has_goal<Unlock>() && (runs_helm || !facts.release.also_deployed.empty()))
    facts.inspection = begin_inspection(facts, cluster.objects);
  Access& access = facts.access.emplace(permissions.denied_for(facts, helm));
  if (facts.inspection) {
    Inspection& inspection = *facts.inspection;
    inspection.helm_applies_server_side = helm.major >= 4;
    inspect_objects(facts, inspection, cluster);
    if (charts.contains(facts.id()))
      look_at_recovery(facts, inspection, charts.at(facts.id()), services);
  }
  access.record_refusal = dry_run_record(facts, cluster);
  if (facts.preview && !facts.preview->error.empty()) {
    // A chart that does not render can still quote what `lookup` found in its Secrets.
    Mask mask = facts.mask();
    mask.add_secrets(parse_manifest(facts.release.base()->manifest, facts.id().ns).objects);
    facts.preview->error = mask(facts.preview->error);
  }
}

} // namespace

void gather_release_facts(std::vector<ReleaseFacts>& releases, const Charts& charts,
                          const Services& services) {
  preview_upgrades(releases, charts, services);
  PermissionCheck permissions(services.cluster);
  for (auto& facts : releases) {
    const bool stays = facts.has_goal<Stay>();
    if (stays && facts.assessment.state != State::current) continue;
    if (!stays || !facts.release.also_deployed.empty() ||
        (facts.repair && !facts.repair->rewritten.empty()))
      look_before_changing(facts, charts, services, permissions);
    facts.activity = look_at_activity(facts, services);
  }
}

ClusterFacts gather_cluster_facts(const RancherView& rancher, const Services& services) {
  Api& api = services.cluster.api;
  ClusterFacts facts{.rancher = rancher, .kubernetes_version = api.kubernetes_version()};
  facts.denied_permissions = PermissionCheck(services.cluster).denied_for_lock();
  if (facts.denied_permissions.empty()) facts.lock_holder = ClusterLock::holder(api);
  try {
    facts.rancher_unready = why_rancher_is_unready(api, rancher.targets_version);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    facts.rancher_unready =
        fmt::format("this cannot be checked, so it counts as not rolled out: {}", error.what());
  }
  return facts;
}

Plan plan_with(std::vector<ReleaseFacts> releases, const Charts& charts, const RancherView& rancher,
               const Services& services) {
  gather_release_facts(releases, charts, services);
  const bool has_work = std::ranges::any_of(releases, [&](const ReleaseFacts& each) {
    return !each.has_goal<Stay>() || !steps_for(each, services.policy).empty();
  });
  return make_plan(std::move(releases),
                   has_work ? gather_cluster_facts(rancher, services) : ClusterFacts{rancher},
                   services.policy);
}

bool if_permitted(const std::string& what, Findings& findings, const std::function<void()>& look) {
  try {
    look();
    return true;
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    findings.push_back(
        {.id = "check-not-run",
         .severity = Severity::note,
         .message = fmt::format("Not checked, {}: {}.", why_not_checked(error), what)});
    return false;
  }
}

} // namespace reconcile
