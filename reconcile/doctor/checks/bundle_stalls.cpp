#include "reconcile/doctor/checks/bundles.hpp"

#include <algorithm>
#include <string_view>

#include "reconcile/doctor/checks/bundle_commands.hpp"
#include "reconcile/rancher/harvester.hpp"

namespace reconcile {
namespace {

using io::Value;

Advice left_pending(const Command& again) {
  return {"Fleet's agent stopped while it was running Helm. That left the release pending, and "
          "Helm refuses to upgrade it. " +
              see_harvester_issue(3616),
          {"Clear the pending revision, and ask Fleet to try again:", again}};
}

Advice field_conflict(const Command& again) {
  return {"Another program has changed a field that the chart sets. Fleet applies server-side, and "
          "never takes such a field back.",
          {"This goes back to the deployed revision by plain patches, which Fleet then uses too. "
           "The other program's change is lost:",
           again}};
}

Advice records_cannot_be_deleted(const Command& again) {
  const std::string cause =
      "Harvester's own webhook does not let Helm delete the release's old records. ";
  return {cause + see_harvester_issue(7088),
          {"Harvester's manual gives three steps. Delete the webhook's configuration:",
           kubectl_command({"delete", "validatingwebhookconfiguration", "harvester-validator"}),
           "Ask Fleet to try again, mcc-harvester-crd before mcc-harvester:", again,
           "Delete two Services that the new Longhorn no longer has:",
           kubectl_command({"-n", "longhorn-system", "delete", "service", "longhorn-engine-manager",
                            "longhorn-replica-manager", "--ignore-not-found"})}};
}

Advice other_default_storage_class() {
  return {"The chart makes harvester-longhorn the default StorageClass, and another one is the "
          "default already. " +
              see_harvester_issue(7375),
          {"Make harvester-longhorn the default again. Or keep yours, and tell the chart:",
           kubectl_command(
               {"-n", "fleet-local", "patch", "managedchart", "harvester", "--type", "merge", "-p",
                R"({"spec":{"values":{"storageClass":{"defaultStorageClass":false}}}})"})}};
}

Advice crds_are_old(const Command& again) {
  return {
      "Helm does not upgrade the CRDs of Harvester's subcharts, so an old or missing CRD does not "
      "accept the chart's objects. " +
          see_harvester_issue(8163),
      {"Get Harvester's source at the tag of the new version. Apply the files in "
       "deploy/charts/harvester/dependency_charts/*/crds of kubevirt-operator, csi-snapshotter, "
       "whereabouts and cdi, with `kubectl apply -f`. Then ask Fleet to deploy again:",
       again}};
}

Advice storage_network_rewrote_monitoring(const Value& bundle, const std::vector<Drift>& drifts) {
  return {"Prometheus or Alertmanager differs from the chart. Harvester rewrites both when its "
          "storage network is set. " +
              see_harvester_issue(3839),
          how_to_overlook(
              "If that is the cause, the change does no harm. Tell Fleet to ignore these fields:",
              bundle, drifts)};
}

Fix label_as_monitoring_crds(const Value& object) {
  // Fleet's id of this Bundle's objects, and its SHA-1.
  const io::Strings marks{
      "objectset.rio.cattle.io/id=default-mcc-rancher-monitoring-crd-cattle-fleet-local-system",
      "objectset.rio.cattle.io/hash=2da503261617e9ea2da822d2da7cdcfccad847a9"};
  const auto run = [&](const char* verb, const std::string& mark) {
    io::Strings words{verb, "--overwrite", io::lowercase(object["kind"].text()),
                      object["name"].text(), mark};
    if (object.has("namespace")) words.insert(words.begin(), {"-n", object["namespace"].text()});
    return kubectl_command(words);
  };
  return {run("annotate", marks.front()), run("label", marks.back())};
}

Advice monitoring_crds_lack_labels(const std::vector<Drift>& drifts) {
  Fix fix{
      "Let the chart's Job update CRDs, and give the objects Fleet's label and annotation:",
      kubectl_command({"patch", "clusterrole", "rancher-monitoring-crd-manager", "--type", "json",
                       "-p", R"([{"op":"add","path":"/rules/0/verbs/-","value":"update"}])"})};
  for (const auto& drift : drifts) fix = fix + label_as_monitoring_crds(drift.object);
  return {"These objects most likely exist, without the label and the annotation by which Fleet "
          "knows them. " +
              see_harvester_issue(5505),
          fix};
}

bool needs_newer_crd(const Drift& drift) {
  const std::string& kind = drift.object["kind"].text();
  const io::Strings new_field{"spec", "configuration", "vmStateStorageClass"};
  return (kind == "KubeVirt" && std::ranges::count(drift.fields, new_field) > 0) ||
         (kind == "CDI" && drift.kind == Drift::Kind::missing);
}

bool is_changed_monitor(const Drift& drift) {
  const std::string& kind = drift.object["kind"].text();
  return drift.kind == Drift::Kind::changed && (kind == "Prometheus" || kind == "Alertmanager");
}

// Older Fleets report an object without their label as missing.
bool is_unseen_crd_manager(const Drift& drift) {
  return (drift.kind == Drift::Kind::missing || drift.kind == Drift::Kind::unmarked) &&
         drift.object["name"].text().starts_with("rancher-monitoring-crd-man");
}

} // namespace

std::optional<Advice> known_error(const Value& bundle, const std::string& error,
                                  const Command& again) {
  const auto says = [&](std::string_view words) { return io::contains(error, words); };
  // The release of any other Bundle is on another cluster.
  if (bundle["metadata"]["namespace"].text() != "fleet-local") return std::nullopt;
  if (says("another operation (install/upgrade/rollback) is in progress"))
    return left_pending(again);
  if (is_field_conflict(error)) return field_conflict(again);
  if (!says("validator.harvesterhci.io")) return std::nullopt;
  if (says("no route match found for DELETE") && says("sh.helm.release"))
    return records_cannot_be_deleted(again);
  if (says("default storage class") && says("harvester-longhorn"))
    return other_default_storage_class();
  return std::nullopt;
}

std::optional<Advice> known_drift(const Value& bundle, const std::vector<Drift>& drifts,
                                  const Command& again) {
  const std::string chart = managed_chart_of(bundle);
  if (drifts.empty()) return std::nullopt;
  if (chart == "harvester" && std::ranges::any_of(drifts, needs_newer_crd))
    return crds_are_old(again);
  if (chart == "rancher-monitoring" && std::ranges::all_of(drifts, is_changed_monitor))
    return storage_network_rewrote_monitoring(bundle, drifts);
  if (chart == "rancher-monitoring-crd" && std::ranges::all_of(drifts, is_unseen_crd_manager))
    return monitoring_crds_lack_labels(drifts);
  return std::nullopt;
}

} // namespace reconcile
