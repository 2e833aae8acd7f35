#include "reconcile/plan/guards.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <functional>

#include "chartcache/base/unicode.hpp"
#include "chartcache/chart/constraint.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/plan/write_guards.hpp"

namespace reconcile {
namespace {

Findings guard_compatibility(const ChartFacts& chart, const ClusterFacts& cluster) {
  Findings findings;
  const auto check = [&](FindingId id, Severity severity, const std::string& product,
                         const std::string& version, const std::string& constraint) {
    if (chartcache::satisfies(version, constraint).value_or(true)) return;
    findings.push_back(
        {.id = id,
         .severity = severity,
         .message = fmt::format("The chart {} {} {}, and this is {}.",
                                severity == Severity::blocker ? "needs" : "is made for", product,
                                io::printable_line(constraint), version),
         .fix = "Check that the target is the one for this cluster."});
  };
  const io::Value& annotations = chart.metadata.annotations;
  check("kube-version", Severity::blocker, "Kubernetes", cluster.kubernetes_version,
        chart.metadata.kube_version);
  check("kube-version", Severity::warning, "Kubernetes", cluster.kubernetes_version,
        annotations["catalog.cattle.io/kube-version"].text());
  check("rancher-version", Severity::warning, "Rancher", cluster.rancher.settings.version,
        annotations["catalog.cattle.io/rancher-version"].text());
  return findings;
}

Finding refuse_unwritable_record(const RejectedWrite& refusal, const Mask& mask) {
  const std::string evidence = io::printable_line(mask(refusal.message));
  // The server's limit on a request, its limit on a Secret, and etcd's.
  if (refusal.status == 413 ||
      (refusal.status == 422 && io::contains(refusal.message, "Too long")) ||
      (refusal.status == 500 && io::contains(refusal.message, "too large"))) {
    return {.id = "record-too-large",
            .message =
                "Helm's record of the new revision would be larger than the API server accepts.",
            .evidence = evidence,
            .fix = "The record holds the whole chart, the values and the manifest. Use a chart "
                   "without large files (see .helmignore), or move large data out of the values."};
  }
  if (!refusal.webhook) {
    return {.id = "record-unwritable",
            .message = "The API server would not let Helm record a new revision.",
            .evidence = evidence,
            .fix = "Remove the cause that the server names."};
  }
  return {.id = "webhook-no-endpoints",
          .message = fmt::format("The admission webhook {} does not answer, so Helm could not "
                                 "record a new revision.",
                                 refusal.webhook->name),
          .evidence = evidence,
          .fix = way_past_dead_webhook(*refusal.webhook)};
}

Findings guard_permissions(const io::Strings& denied) {
  if (denied.empty()) return {};
  return {
      {.id = "permission-denied",
       .message = "This account lacks rights that the work needs, so it would stop halfway.",
       .evidence = "not allowed: " + io::join(denied, "; "),
       .fix = "Ask for them to be added to this account's Role, or use an account that has them."}};
}

Findings warn_of_owner(const ReleaseFacts& facts) {
  const Owner& owner = facts.owner;
  if (owner.kind == Owner::Kind::none || owner.kind == Owner::Kind::rancher) return {};
  return {{.id = "owner-may-undo",
           .severity = Severity::warning,
           .message =
               fmt::format("{} manages this release, and may undo a manual change.{}", owner.text(),
                           owner.kind == Owner::Kind::fleet && facts.upgrades()
                               ? " The new revision will lack Fleet's labels and annotations."
                               : ""),
           .fix = Fix("Change the version there instead.") + ways_out(facts.release, owner)}};
}

Finding refuse_second_copy(const ReleaseFacts& facts) {
  const Release& release = facts.release;
  return {.id = "owner-forbids",
          .message = fmt::format("Its records are in {0}, and its objects in {1}. Helm's command "
                                 "line would make a second copy of them in {0}.",
                                 release.id.ns, release.objects_ns()),
          .fix = is_pending(release.newest()->status) ? ways_out(release, facts.owner)
                                                      : way_through_flux(facts.owner)};
}

Findings note_served_apis(const ReleaseId& id, const ServedApis& apis) {
  if (apis.changes.empty()) return {};
  Finding note =
      removed_apis_finding(id, io::join({apis.changes.begin(), apis.changes.end()}, "\n"));
  note.severity = Severity::note;
  note.fix = {};
  return {note};
}

Findings warn_of_spared_orphans(const Objects& spared) {
  Findings findings;
  for (const auto& [key, object] : spared) {
    findings.push_back({.id = "orphan-kept",
                        .severity = Severity::warning,
                        .message = fmt::format("An unfinished attempt made {}, which the target "
                                               "does not have. It may hold data, so it stays.",
                                               key.text()),
                        .fix = "Delete it yourself if it is not needed."});
  }
  return findings;
}

} // namespace

Findings guard_release(const ReleaseFacts& facts, const Steps& steps, const ClusterFacts& cluster,
                       const Policy& policy) {
  Findings findings;
  if (facts.chart) append(findings, guard_compatibility(*facts.chart, cluster));
  if (facts.changes_records()) append(findings, note_served_apis(facts.id(), facts.change.apis));
  if (facts.upgrades() || facts.change.line) append(findings, warn_of_owner(facts));
  if (facts.upgrades() && !facts.change.installs)
    append(findings, warn_of_install_hooks(facts.release));
  if (facts.is_out_of_helms_reach) findings.push_back(refuse_second_copy(facts));
  for (const auto& step : steps) {
    if (!step.rehearsal || !step.rehearsal->rejected_record) continue;
    const RejectedWrite& refusal = *step.rehearsal->rejected_record;
    if (refusal.status == 403 && !facts.denied_permissions.empty()) continue;
    findings.push_back(refuse_unwritable_record(refusal, facts.mask()));
    break; // The later ones have the same cause.
  }
  append(findings, warn_of_grown_claims(facts.grown_claims));
  append(findings, guard_permissions(facts.denied_permissions));
  if (!facts.other_run.empty()) {
    findings.push_back({.id = "lock-held",
                        .message = "Another helm-reconcile is changing this release.",
                        .evidence = facts.other_run,
                        .fix = "Try again when it has finished.",
                        .fault = io::Fault::busy});
  }
  if (const auto& inspection = facts.inspection)
    append(findings, warn_of_spared_orphans(orphans_of(facts, *inspection, policy).spared));
  if (facts.release.skipped_attempts > 0 && !steps.empty()) {
    findings.push_back(
        {.id = "check-not-run",
         .severity = Severity::warning,
         .message = fmt::format(
             "Not read, since there are too many: {}. An object that only they made stays.",
             io::counted(facts.release.skipped_attempts, "old attempt"))});
  }
  if (facts.activity && std::ranges::any_of(steps, std::mem_fn(&Step::ignores_pending))) {
    append(findings,
           guard_against_rancher_operations(facts.id(), facts.activity->rancher_operations));
    // For a pending revision, its own finding says so.
    if (facts.activity->rancher_operations.empty() &&
        facts.writer.state == WriterVerdict::State::alive &&
        facts.assessment.state != ReleaseState::pending &&
        facts.assessment.state != ReleaseState::uninstalling)
      findings.push_back({.id = "helm-failed",
                          .message = fmt::format("Another program is changing this release: {}.",
                                                 facts.writer.reason),
                          .fix = wait_for_writer(facts.owner),
                          .fault = io::Fault::busy});
  }
  return findings;
}

Findings guard_against_rancher_operations(const ReleaseId& id, const io::Strings& pods) {
  if (pods.empty()) return {};
  return {{.id = "rancher-operation",
           .subject = id.text(),
           .message = "Rancher may be running Helm on this release right now.",
           .evidence = "unfinished in cattle-system: pod " + io::join(pods, ", pod "),
           .fix = {"Try again when it has finished. If the pod is stuck itself, see why:",
                   kubectl_command({"-n", std::string(rancher::system_namespace), "describe", "pod",
                                    pods.front()})},
           .fault = io::Fault::busy}};
}

Findings guard_cluster(const ClusterFacts& cluster, const Policy& policy) {
  Findings findings;
  if (!cluster.rancher_unready.empty()) {
    findings.push_back(
        {.id = "rancher-not-ready",
         .severity = policy.ignore_rancher ? Severity::warning : Severity::blocker,
         .subject = "cattle-system/rancher",
         .message =
             "Rancher has not rolled out. Until then, an old Rancher pod can undo this work.",
         .evidence = cluster.rancher_unready,
         .fix = policy.ignore_rancher ? ""
                                      : "Try again after the rollout. If one of these releases is "
                                        "what keeps Rancher from starting, add --ignore-rancher.",
         .fault = io::Fault::busy});
  }
  return findings;
}

} // namespace reconcile
