#include "reconcile/doctor/rancher.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "reconcile/doctor/checks/harvester.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/rancher/catalog.hpp"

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

bool guards_every_secret(const io::Value& webhook) {
  const auto names = [](const io::Value& list, const std::string& word) {
    return std::ranges::any_of(list.items(), [&](const io::Value& each) {
      return each.text() == word || each.text() == "*";
    });
  };
  return webhook["namespaceSelector"].members().empty() &&
         webhook["objectSelector"].members().empty() &&
         webhook["matchConditions"].items().empty() &&
         std::ranges::any_of(webhook["rules"].items(), [&](const io::Value& rule) {
           return names(rule["apiGroups"], "") && names(rule["resources"], "secrets") &&
                  names(rule["operations"], "CREATE");
         });
}

Findings find_dead_webhooks(ClusterReader& reader,
                            const std::function<bool(const io::Value&)>& matters) {
  Findings findings;
  for (const auto& [kind, configuration] : list_webhook_configurations(reader)) {
    io::Value chosen = io::Value::list();
    for (const auto& webhook : configuration["webhooks"].items()) {
      if (matters(webhook)) chosen.append(webhook);
    }
    for (const auto& service : binding_services(io::Value::map({{"webhooks", chosen}})))
      append(findings, diagnose_webhooks(kind, configuration, read_backend(reader, service), {}));
  }
  return findings;
}

} // namespace

Findings find_outages(ClusterReader& reader, const std::vector<AssessedRelease>& releases) {
  if (std::ranges::none_of(releases, [](const AssessedRelease& each) {
        return rancher::manages(each.id()) && each.assessment.state != ReleaseState::current;
      }))
    return {};
  Findings of_rancher;
  Findings of_webhooks;
  read_side_by_side(reader, 2, [&](ClusterReader& own, std::size_t part) {
    try_reading([&] {
      if (part == 0) of_rancher = check_rancher_runs(own);
      if (part == 1) of_webhooks = find_dead_webhooks(own, guards_every_secret);
    });
  });
  // `apply` needs no Rancher that is scaled to 0.
  std::erase_if(of_rancher, [](const Finding& each) { return each.id != "rancher-not-ready"; });
  append(of_rancher, of_webhooks);
  return of_rancher;
}

std::map<ReleaseId, Findings> find_hindrances(ClusterReader& reader, const RancherView& rancher,
                                              const std::vector<AssessedRelease>& releases) {
  std::vector<const AssessedRelease*> wanted;
  io::Strings charts;
  for (const auto& each : releases) {
    const bool has_failed = each.assessment.state == ReleaseState::failed &&
                            rancher.settings.pin_for(each.id()) != nullptr;
    if (each.assessment.state == ReleaseState::current ||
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
  append(of_all, find_dead_webhooks(reader, [](const io::Value&) { return true; }));
  for (const AssessedRelease* each : wanted) {
    Findings findings = check_operations(reader, each->release, operations);
    append(findings, of_all);
    if (!findings.empty()) hindrances[each->id()] = std::move(findings);
  }
  return hindrances;
}

} // namespace reconcile
