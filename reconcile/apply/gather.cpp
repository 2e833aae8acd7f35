#include "reconcile/apply/gather.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/io/parallel.hpp"
#include "chartcache/io/unicode.hpp"
#include "reconcile/apply/permissions.hpp"
#include "reconcile/cluster/admission.hpp"
#include "reconcile/cluster/fleet_settings.hpp"
#include "reconcile/cluster/lock.hpp"
#include "reconcile/cluster/operations.hpp"
#include "reconcile/diagnose/rancher.hpp"
#include "reconcile/diagnose/rollout.hpp"
#include "reconcile/model/rancher.hpp"

namespace reconcile {
namespace {

constexpr std::size_t renders_at_once = 3;

LiveObject describe(const ObjectKey& key, const io::Value& live, Cluster& cluster) {
  LiveObject object{.owner = owner_of(live), .kept = is_kept(live)};
  if (key.is_crd()) object.instances = cluster.objects.count_instances(live);
  return object;
}

void render(ReleaseEvidence& evidence, const chartcache::VerifiedChart& chart, const Helm& helm,
            io::Duration timeout) {
  const ReleaseId& id = evidence.target.id;
  const io::Exit exit = helm.render(id, chart, evidence.release.last_good()->values, timeout);
  if (exit.succeeded()) {
    evidence.wanted = io::during("the manifest of " + id.text(),
                                 [&] { return parse_manifest(exit.output, id.ns); });
    return;
  }
  evidence.findings.push_back(
      {.id = "render-failed",
       .subject = id.text(),
       .message = "The chart does not render on this cluster with the release's values.",
       .evidence = evidence.mask()(helm_complaint(exit)),
       .fix = "Correct what Helm names, or choose a version that suits these values."});
}

void render_all(std::vector<ReleaseEvidence>& releases, const Charts& charts, const Tools& tools) {
  if (charts.empty()) return;
  const Helm& helm = tools.helm();
  tools.progress.show("rendering", io::counted(charts.size(), "chart"));
  io::in_parallel(releases.size(), renders_at_once, [&](std::size_t i) {
    const auto chart = charts.find(releases[i].target.id);
    if (chart == charts.end()) return;
    render(releases[i], chart->second, helm,
           std::max(tools.policy.timeout, tools.policy.request_timeout));
  });
  tools.progress.show("rendering", "");
}

void read_manifests(ReleaseEvidence& evidence) {
  const auto parse = [&](const Revision& revision) {
    return io::during(
        fmt::format("the manifest of {}, revision {}", evidence.target.id.text(), revision.number),
        [&] { return parse_manifest(revision.manifest, evidence.target.id.ns); });
  };
  for (const auto& revision : evidence.release.revisions) {
    evidence.manifests[revision.number] = parse(revision).objects;
  }
  for (const auto& revision : evidence.release.also_deployed)
    evidence.manifests[revision.number] = parse(revision).objects;
  if (evidence.goal) evidence.wanted = parse(*evidence.goal);
  if (evidence.course == Course::stay) evidence.wanted = parse(*evidence.release.newest());
}

// Those that come or go somewhere between the revisions and the target.
Objects objects_in_motion(const ReleaseEvidence& evidence, const Objects& wanted) {
  Objects moving;
  for (const auto& [number, objects] : evidence.manifests) {
    moving.merge(without(objects, wanted));
    moving.merge(without(wanted, objects));
  }
  return moving;
}

void look_at_workloads(ReleaseEvidence& evidence, Cluster& cluster) {
  const std::string& ns = evidence.target.id.ns;
  const Objects workloads = parse_workloads(evidence.release.newest()->manifest, ns);
  const Mask mask = evidence.mask();
  for (const auto& unready : find_unready(cluster.objects, workloads, ns)) {
    evidence.unready_workloads.push_back(mask(unready.text()));
  }
}

void look_at_fleet_settings(ReleaseEvidence& evidence, Api& api) {
  const auto object = fleet_settings::read(api, evidence.target.id.ns);
  evidence.has_fleet_settings = object && fleet_settings::patch_to_save(*object);
  evidence.has_saved_fleet_settings = object && fleet_settings::patch_to_restore(*object);
}

void rehearse_record(ReleaseEvidence& evidence, Cluster& cluster) {
  const auto reply =
      cluster.history.rehearse_writing(evidence.target.id, evidence.release.newest()->number);
  if (!reply) return;
  RecordObjection objection{.message = io::printable_line(reply->message())};
  if_permitted("which webhook fails", evidence.findings,
               [&] { objection.webhook = find_failing_webhook(cluster.api, reply->message()); });
  evidence.record_objection = std::move(objection);
}

void look_before_changing(ReleaseEvidence& evidence, const Tools& tools,
                          PermissionCheck& permissions) {
  Cluster& cluster = tools.cluster;
  read_manifests(evidence);
  evidence.denied_permissions = permissions.denied_for(evidence, tools.helm().version());
  if (!evidence.denied_permissions.empty()) return; // The looks below could only fail likewise.
  if (evidence.wanted)
    look_up(evidence, objects_in_motion(evidence, evidence.wanted->objects), cluster);
  rehearse_record(evidence, cluster);
}

} // namespace

void gather_release_evidence(std::vector<ReleaseEvidence>& releases, const Charts& charts,
                             const Tools& tools) {
  Cluster& cluster = tools.cluster;
  render_all(releases, charts, tools);
  PermissionCheck permissions(cluster);
  for (auto& evidence : releases) {
    const bool current = evidence.assessment.state == State::current;
    if (evidence.course == Course::stay && !current) continue;
    if (evidence.course != Course::stay || !evidence.release.also_deployed.empty())
      look_before_changing(evidence, tools, permissions);
    if (!evidence.denied_permissions.empty()) continue;
    if_permitted("whether the workloads are ready", evidence.findings,
                 [&] { look_at_workloads(evidence, cluster); });
    if (evidence.target.id.name == rancher::fleet) look_at_fleet_settings(evidence, cluster.api);
    const Release& release = evidence.release;
    if (evidence.goal || release.newest() != release.deployed() || !release.also_deployed.empty()) {
      evidence.rancher_operations = rancher_operations_on(cluster.api, release.id);
    }
  }
}

ClusterEvidence gather_cluster_evidence(const std::string& rancher_version, const Tools& tools) {
  Api& api = tools.cluster.api;
  ClusterEvidence evidence;
  evidence.kubernetes_version = api.find("/version").value_or(io::Value())["gitVersion"].text();
  evidence.denied_permissions = PermissionCheck(tools.cluster).denied_for_lock();
  if (evidence.denied_permissions.empty()) evidence.lock_holder = ClusterLock::holder(api);
  try {
    evidence.rancher_unready = why_rancher_is_unready(api, rancher_version);
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    evidence.rancher_unready = fmt::format("or so it must be taken: {}", error.what());
  }
  return evidence;
}

void look_up(ReleaseEvidence& evidence, const Objects& objects, Cluster& cluster) {
  for (const auto& [key, object] : objects) {
    if (const auto live = cluster.objects.find(key, object, evidence.target.id.ns)) {
      evidence.live[key] = describe(key, *live, cluster);
    } else {
      evidence.live.erase(key);
    }
  }
}

void if_permitted(const std::string& what, Findings& findings, const std::function<void()>& look) {
  try {
    look();
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    findings.push_back({.id = "check-not-run",
                        .severity = Severity::note,
                        .message = fmt::format("Not checked, for lack of permission: {}.", what)});
  }
}

} // namespace reconcile
