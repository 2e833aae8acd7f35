#include "reconcile/gather/saved_cluster.hpp"

#include <array>
#include <set>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/rancher/catalog.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include "reconcile/rancher/upgrade_jobs.hpp"

namespace reconcile {
namespace {

using io::Value;
using enum DumpKind::IfNone;

constexpr bool cluster_wide = false;

// All that `status` and `doctor` read.
// clang-format off
constexpr auto kinds = std::to_array<DumpKind>({
    {"", "ConfigMap", "configmaps", not_collected},
    {"", "Endpoints", "endpoints"},
    {"", "Event", "events"},
    {"", "Namespace", "namespaces", there_are_none, cluster_wide},
    {"", "Node", "nodes", there_are_none, cluster_wide},
    {"", "PersistentVolume", "persistentvolumes", there_are_none, cluster_wide},
    {"", "PersistentVolumeClaim", "persistentvolumeclaims"},
    {"", "Pod", "pods"},
    {"", "Secret", "secrets", withheld},
    {"", "Service", "services"},
    {"admissionregistration.k8s.io", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", there_are_none, cluster_wide},
    {"admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", there_are_none, cluster_wide},
    {"apiregistration.k8s.io", "APIService", "apiservices", there_are_none, cluster_wide},
    {"apps", "DaemonSet", "daemonsets"},
    {"apps", "Deployment", "deployments"},
    {"apps", "StatefulSet", "statefulsets"},
    {"batch", "Job", "jobs"},
    {"discovery.k8s.io", "EndpointSlice", "endpointslices"},
    {"policy", "PodDisruptionBudget", "poddisruptionbudgets"},
    {"storage.k8s.io", "StorageClass", "storageclasses", there_are_none, cluster_wide},
    {"catalog.cattle.io", "App", "apps"},
    {"catalog.cattle.io", "ClusterRepo", "clusterrepos", there_are_none, cluster_wide},
    {"catalog.cattle.io", "Operation", "operations"},
    {"fleet.cattle.io", "Bundle", "bundles"},
    {"fleet.cattle.io", "BundleDeployment", "bundledeployments", withheld},
    {"fleet.cattle.io", "Cluster", "clusters"},
    {"helm.cattle.io", "HelmChart", "helmcharts"},
    {"helm.cattle.io", "HelmChartConfig", "helmchartconfigs"},
    {"helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases"},
    {"management.cattle.io", "ManagedChart", "managedcharts"},
    {"management.cattle.io", "Setting", "settings", not_collected, cluster_wide},
    {"harvesterhci.io", "Addon", "addons"},
    {"harvesterhci.io", "Setting", "settings", not_collected, cluster_wide},
    {"harvesterhci.io", "Upgrade", "upgrades"},
    {"management.harvesterhci.io", "UpgradePlan", "upgradeplans", there_are_none, cluster_wide},
});
// clang-format on

bool keeps_object(const DumpKind& kind, Value& object) {
  if (kind.kind == "Bundle") object.edit("spec").erase("resources"); // Its whole chart.
  return kind.kind != "Secret" || object["metadata"]["labels"]["owner"].text() == "helm";
}

bool keeps_logs(const std::string& ns, const std::string& pod) {
  return is_upgrade_pod(ns, pod) ||
         (ns == rancher::system_namespace && pod.starts_with("helm-operation-"));
}

LoadedDump load(const std::string& input) {
  LoadedDump loaded = load_dump(input, {kinds, keeps_object, keeps_logs});
  if (!loaded.dump.is_empty()) return loaded;
  if (!loaded.unread.empty())
    throw io::Error(io::Fault::input, loaded.unread.front(), "Get a whole copy of it.");
  throw io::Error(io::Fault::input,
                  io::name_of_input(input) + " holds no Kubernetes objects that can be checked",
                  "Give a support bundle, or the output of `kubectl cluster-info dump` or of "
                  "`kubectl get -o yaml`. Logs and tables are for `explain`.");
}

// HELM_DRIVER is about this machine, and not about the dump's cluster.
Storage storage_in(Dump& dump) {
  const Resource config_maps = records_in(Storage::config_map, "");
  if (dump.holds(records_in(Storage::secret, "")) || !dump.holds(config_maps))
    return Storage::secret;
  try {
    return dump.list(config_maps, {.labels = "owner=helm"}).empty() ? Storage::secret
                                                                    : Storage::config_map;
  } catch (const NotCollected&) {
    return Storage::secret;
  }
}

Finding not_checked(const std::string& subject, const std::string& message, const Fix& fix = {}) {
  return {.id = "check-not-run",
          .severity = Severity::note,
          .subject = subject,
          .message = message,
          .fix = fix};
}

Finding with_evidence(Finding finding, io::Strings lines) {
  constexpr std::size_t lines_shown = 5;
  if (const std::size_t count = lines.size(); count > lines_shown) {
    lines.resize(lines_shown);
    lines.push_back(fmt::format("and {} more", count - lines_shown));
  }
  finding.evidence = io::printable(io::join(lines, "\n"));
  return finding;
}

Fix how_to_add_records() {
  Command save = kubectl_command({"get", "secrets", "-A", "-l", "owner=helm", "-o", "yaml"});
  save.output_file = "helm-records.yaml";
  return {"Run this program on the cluster. Or put Helm's records in one folder with the dump. "
          "They hold passwords, so never publish them:",
          save};
}

} // namespace

SavedCluster::SavedCluster(const std::string& input)
    : input_(input), loaded_(load(input)), history_(loaded_.dump, storage_in(loaded_.dump)) {
  if (history_.storage() == Storage::secret) add_records_from_apps();
}

std::string SavedCluster::description() const {
  const io::Time time = loaded_.dump.now();
  return fmt::format("a dump in {}{}", io::printable_line(io::name_of_input(input_)),
                     time == io::Time() ? "" : ", as of " + io::format_time(time));
}

Findings SavedCluster::limits() const {
  const Dump::Coverage& coverage = loaded_.dump.coverage;
  Findings findings;
  if (!loaded_.unread.empty())
    findings.push_back(with_evidence(
        not_checked("files", "Not checked: the files that cannot be read."), loaded_.unread));
  findings.push_back(
      coverage.namespaces.empty()
          ? not_checked("objects", "Not checked: the objects that were not saved. The dump does "
                                   "not say which those are.")
          : with_evidence(
                not_checked("namespaces",
                            "Not checked: the namespaces that the support bundle does not have."),
                {"it has " +
                 io::join({coverage.namespaces.begin(), coverage.namespaces.end()}, ", ")}));
  if (!coverage.time) {
    findings.push_back(
        not_checked("time", "The dump does not say when it was taken, so ages are counted to the "
                            "latest time in its objects. A problem may have lasted longer."));
  }
  if (has_records_from_apps_) {
    findings.push_back(not_checked(
        "history",
        "Releases were read from Rancher's Apps, which show only the newest revision, and are out "
        "of date while Rancher is down. Not checked: earlier revisions, values and manifests.",
        how_to_add_records()));
  }
  return findings;
}

TargetSet SavedCluster::without_unrecorded(TargetSet targets) {
  std::set<ReleaseId> recorded;
  for (const auto& target : targets.targets) {
    const ReleaseId& id = target.id;
    if (dump().holds(records_in(history_.storage(), id.ns)) &&
        !history_.summarise(id.ns, "name=" + id.name).empty()) {
      recorded.insert(id);
    } else if (!target.if_installed) {
      targets.findings.push_back(not_checked(
          id.text(), "Not checked: the dump has no record of this release, and no App for it."));
    }
  }
  targets.keep_only(recorded);
  return targets;
}

void SavedCluster::add_records_from_apps() {
  const Resource secrets = records_in(Storage::secret, "");
  const History::Summaries recorded =
      dump().holds(secrets) ? history_.summarise("", "") : History::Summaries();
  std::vector<Dump::Packed> records;
  try {
    dump().for_each({"catalog.cattle.io/v1", "apps"}, {}, [&](const Value& app) {
      const ReleaseId id{app["metadata"]["namespace"].text(), app["metadata"]["name"].text()};
      if (const auto record = record_of_app(app); record && !recorded.contains(id))
        records.emplace_back(*record);
    });
  } catch (const NotCollected& error) {
    if (!records.empty())
      loaded_.unread.emplace_back(error.what()); // Else each check of releases says so.
  }
  has_records_from_apps_ = !records.empty();
  for (auto& record : records) dump().add(*dump().kind_of(secrets), std::move(record));
}

} // namespace reconcile
