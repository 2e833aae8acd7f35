#include "reconcile/doctor/rancher_hindrances.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "reconcile/doctor/checks/rancher_index.hpp"
#include "reconcile/doctor/rancher_rollout.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/rancher/index.hpp"

namespace reconcile {
namespace {

std::string read_helms_error(ClusterReader& reader, const std::string& pod,
                             const Release& release) {
  try {
    const std::string log =
        "\n" + reader.read_log(std::string(rancher::system_namespace), pod, "helm");
    // Rancher's Helm writes a long log, and its error last.
    const auto start = log.rfind("\nError: ");
    return start == std::string::npos
               ? "its log names no error"
               : excerpt(Mask(release)(helm_error_text({.errors = log.substr(start + 1)})));
  } catch (const io::Error& error) {
    if (error.fault() == io::Fault::interrupted) throw;
    return fmt::format("its log could not be read: {}", error.what());
  }
}

// If Rancher's last try has failed, and nobody has deployed the release since.
Findings check_operations(ClusterReader& reader, const Release& release,
                          std::vector<RancherOperation> operations) {
  std::erase_if(operations, [&](const RancherOperation& each) {
    return each.release.name.empty() || !each.may_concern(release.id);
  });
  if (operations.empty() || !operations.back().has_failed) return {};
  const RancherOperation& last = operations.back();
  if (release.deployed() != nullptr && release.deployed()->created > last.began) return {};
  const auto failures =
      static_cast<std::size_t>(std::ranges::count(operations, true, &RancherOperation::has_failed));
  return {
      {.id = "rancher-operation-failed",
       .subject = release.id.text(),
       .message =
           fmt::format("Rancher has tried to upgrade this release, and its Helm has failed ({}).",
                       io::counted(failures, "time")),
       .evidence = fmt::format("pod {}: {}", last.pod, read_helms_error(reader, last.pod, release)),
       .fix = {"Fix what Helm names. The whole log:",
               kubectl_command({"-n", std::string(rancher::system_namespace), "logs", last.pod,
                                "-c", "helm"})}}};
}

Findings find_dead_webhooks(ClusterReader& reader) {
  Findings findings;
  for (const auto& [kind, configuration] : list_webhook_configurations(reader)) {
    for (const auto& service : binding_services(configuration))
      append(findings, diagnose_webhooks(kind, configuration, read_backend(reader, service), {}));
  }
  return findings;
}

} // namespace

std::map<ReleaseId, Findings> find_hindrances(ClusterReader& reader, const RancherView& rancher,
                                              const std::vector<AssessedRelease>& releases) {
  std::vector<const AssessedRelease*> wanted;
  io::Strings charts;
  for (const auto& each : releases) {
    const bool has_failed =
        each.assessment.state == State::failed && rancher.settings.pin_for(each.id()) != nullptr;
    if (each.assessment.state == State::current ||
        (!has_failed && rancher.forecast(*each.target(), each.release) != Forecast::will_fix))
      continue;
    wanted.push_back(&each);
    charts.push_back(each.target()->chart);
  }
  std::map<ReleaseId, Findings> hindrances;
  if (wanted.empty()) return hindrances;

  const auto operations = read_all_rancher_operations(reader);
  const auto index = read_ranchers_index(reader, charts);
  Findings of_all = check_rancher_runs(reader);
  // Rancher has one worker, which tries a missing chart again and again.
  for (const AssessedRelease* each : wanted) {
    if (auto stale = index ? check_index(*each->target(), *index, reader.now()) : std::nullopt)
      of_all.push_back(std::move(*stale));
  }
  append(of_all, find_dead_webhooks(reader));
  for (const AssessedRelease* each : wanted) {
    Findings findings = check_operations(reader, each->release, operations);
    append(findings, of_all);
    if (!findings.empty()) hindrances[each->id()] = std::move(findings);
  }
  return hindrances;
}

} // namespace reconcile
