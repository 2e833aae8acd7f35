#include "reconcile/plan/guards.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/chart/constraint.hpp"
#include "chartcache/io/unicode.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

Findings guard_compatibility(const ChartFacts& chart, const ClusterEvidence& cluster,
                             const std::string& rancher_version) {
  Findings findings;
  const auto check = [&](const std::string& id, Severity severity, const std::string& product,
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
  check("rancher-version", Severity::warning, "Rancher", rancher_version,
        annotations["catalog.cattle.io/rancher-version"].text());
  return findings;
}

Findings guard_ownership(const ReleaseEvidence& evidence, const Objects& wanted) {
  Findings findings;
  const ReleaseId& id = evidence.target.id;
  const Mask mask = evidence.mask();
  for (const auto& [key, object] : without(wanted, evidence.objects_of(*evidence.release.base()))) {
    const auto live = evidence.live.find(key);
    if (live == evidence.live.end() || live->second.owner == id.text()) continue;
    const std::string& owner = live->second.owner;
    const std::string target = io::shell_command(
        {"-n", mask(key.ns.empty() ? id.ns : key.ns), key.resource(), mask(key.name)});
    findings.push_back(
        {.id = "ownership-conflict",
         .message = fmt::format("The chart would create {}, which exists and belongs to {}.",
                                mask(key.text()), owner.empty() ? "no release" : owner),
         .fix = fmt::format("If this release should take it over, tell Helm so:\n"
                            "  kubectl label --overwrite {0} app.kubernetes.io/managed-by=Helm\n"
                            "  kubectl annotate --overwrite {0} meta.helm.sh/release-name={1} "
                            "meta.helm.sh/release-namespace={2}",
                            io::printable_line(target), id.name, id.ns)});
  }
  return findings;
}

Finding refuse_unwritable_record(const RecordObjection& objection) {
  if (!objection.webhook) {
    return {.id = "record-unwritable",
            .message = "The API server would not let Helm record a new revision.",
            .evidence = objection.message,
            .fix = "Remove the cause that the server names."};
  }
  const WebhookEntry& webhook = *objection.webhook;
  const auto set_policy = [&](const char* policy) {
    const std::string patch = fmt::format(
        R"({{"webhooks":[{{"name":"{}","failurePolicy":"{}"}}]}})", webhook.name, policy);
    return "  " + io::shell_command(
                      {"kubectl", "patch", webhook.kind, webhook.configuration, "-p", patch});
  };
  return {.id = "webhook-no-endpoints",
          .message = fmt::format("The admission webhook {} does not answer, so Helm could not "
                                 "record a new revision.",
                                 webhook.name),
          .evidence = objection.message,
          .fix = fmt::format("Bring the webhook back. Or let writes pass unchecked for now:\n{}\n"
                             "and after the upgrade, make it binding again:\n{}",
                             set_policy("Ignore"), set_policy("Fail"))};
}

Findings guard_permissions(const io::Strings& denied) {
  if (denied.empty()) return {};
  return {{.id = "permission-denied",
           .message = "This account lacks rights that the work needs, so it would stop halfway.",
           .evidence = "not allowed: " + io::join(denied, "; "),
           .fix = "Use an account that has them, such as the node's own kubeconfig."}};
}

Findings guard_data(const ReleaseEvidence& evidence, const std::vector<Step>& steps,
                    const Policy& policy) {
  Findings findings;
  const Mask mask = evidence.mask();
  for (const auto& [key, object] : plan_recovery(evidence, policy).spared) {
    findings.push_back({.id = "orphan-kept",
                        .severity = Severity::warning,
                        .message = fmt::format("An unfinished attempt made {}, which the target "
                                               "does not have. It may hold data, so it stays.",
                                               mask(key.text())),
                        .fix = "Delete it yourself if it is not needed."});
  }
  for (const auto& step : steps) {
    for (const auto& [key, object] : step.deletes) {
      if (!holds_data(key)) continue;
      findings.push_back(
          {.id = "data-deletion",
           .message = fmt::format("The {} would delete {}, with all that it holds.",
                                  name_of(step.action), mask(key.text())),
           .fix = "Annotate it with helm.sh/resource-policy=keep; or, if it is meant to go, delete "
                  "it yourself first."});
    }
  }
  return findings;
}

} // namespace

Findings guard_release(const ReleaseEvidence& evidence, const std::vector<Step>& steps,
                       const ClusterEvidence& cluster, const Policy& policy) {
  Findings findings;
  if (evidence.chart)
    append(findings, guard_compatibility(*evidence.chart, cluster, evidence.rancher.version));
  if (evidence.wanted) append(findings, guard_ownership(evidence, evidence.wanted->objects));
  if (evidence.record_objection)
    findings.push_back(refuse_unwritable_record(*evidence.record_objection));
  append(findings, guard_permissions(evidence.denied_permissions));
  append(findings, guard_data(evidence, steps, policy));
  for (const auto& step : steps) append(findings, guard_crds(evidence, step, policy));
  if (std::ranges::any_of(steps, is_repair)) {
    append(findings,
           guard_against_rancher_operations(evidence.target.id, evidence.rancher_operations));
  }
  for (auto& finding : findings) finding.subject = evidence.target.id.text();
  return findings;
}

Findings guard_crds(const ReleaseEvidence& evidence, const Step& step, const Policy& policy) {
  Findings findings;
  io::Strings empty_ones;
  const std::string deed =
      step.action == Action::remove ? "recovery" : std::string(name_of(step.action));
  for (const auto& [key, object] : step.deletes) {
    const auto live = evidence.live.find(key);
    if (!key.is_crd() || live == evidence.live.end()) continue;
    const std::string name = io::printable_line(key.name);
    const auto& count = live->second.instances;
    if (count == 0) {
      empty_ones.push_back(name);
      continue;
    }
    const bool allowed = std::ranges::count(policy.deletable_crds, key.name) > 0;
    const std::string quoted = io::shell_quote(name);
    findings.push_back(
        {.id = "crd-deletion",
         .severity = allowed ? Severity::warning : Severity::blocker,
         .subject = evidence.target.id.text(),
         .message =
             fmt::format("The {} {} delete the CRD {} and {}. No rollback brings objects back.",
                         deed, allowed ? "will" : "would", name,
                         count ? "its " + io::counted(*count, "object")
                               : "its objects, which could not be counted"),
         .fix = allowed ? ""
                        : fmt::format("Check the target. If they are meant to go, add "
                                      "--allow-crd-deletion {0}. To keep them instead:\n"
                                      "  kubectl annotate crd {0} helm.sh/resource-policy=keep",
                                      quoted)});
  }
  if (!empty_ones.empty()) {
    findings.push_back({.id = "crd-deletion",
                        .severity = Severity::warning,
                        .subject = evidence.target.id.text(),
                        .message = fmt::format("The {} deletes {} without objects.", deed,
                                               io::counted(empty_ones.size(), "CRD")),
                        .evidence = io::join(empty_ones, ", ")});
  }
  return findings;
}

Findings guard_against_rancher_operations(const ReleaseId& id, const io::Strings& pods) {
  if (pods.empty()) return {};
  return {{.id = "rancher-operation",
           .subject = id.text(),
           .message = "Rancher may be running Helm on this release right now.",
           .evidence = "unfinished in cattle-system: pod " + io::join(pods, ", pod "),
           .fix = "Try again when it has finished. If the pod is stuck itself, see why:\n"
                  "  kubectl -n cattle-system describe pod " +
                  io::shell_quote(pods.front()),
           .fault = io::Fault::busy}};
}

Findings guard_cluster(const ClusterEvidence& cluster, bool changes_ranchers_releases,
                       const Policy& policy) {
  Findings findings = guard_permissions(cluster.denied_permissions);
  for (auto& finding : findings) finding.subject = "kube-system/helm-reconcile";
  if (cluster.lock_holder) {
    findings.push_back({.id = "lock-held",
                        .subject = "kube-system/helm-reconcile",
                        .message = "Another helm-reconcile is changing this cluster.",
                        .evidence = "the Lease is held by " + *cluster.lock_holder,
                        .fix = "Try again when it has finished. If it has died, the Lease frees "
                               "itself within seconds.",
                        .fault = io::Fault::busy});
  }
  if (changes_ranchers_releases && !cluster.rancher_unready.empty()) {
    findings.push_back(
        {.id = "rancher-not-ready",
         .severity = policy.ignore_rancher ? Severity::warning : Severity::blocker,
         .subject = "cattle-system/rancher",
         .message = "Rancher has not rolled out, and until it has, an old one can undo this work.",
         .evidence = cluster.rancher_unready,
         .fix = policy.ignore_rancher ? ""
                                      : "Try again when it has. If one of these releases is what "
                                        "keeps Rancher from starting, add --ignore-rancher.",
         .fault = io::Fault::busy});
  }
  return findings;
}

bool is_repair(const Step& step) {
  return step.action == Action::mark_failed || step.action == Action::mark_superseded ||
         step.action == Action::remove || step.action == Action::rollback;
}

} // namespace reconcile
