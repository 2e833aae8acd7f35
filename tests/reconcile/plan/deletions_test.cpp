#include "reconcile/plan/deletions.hpp"

#include <functional>

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

ObjectKey set_x() { return {"StatefulSet", "x", "apps"}; }
ObjectKey second_claim() { return {"PersistentVolumeClaim", "data-x-1", "", "ns"}; }

std::string stateful_set(int replicas, const std::string& policy) {
  return object_x(
      "apps/v1", "StatefulSet",
      fmt::format("spec: {{replicas: {}, persistentVolumeClaimRetentionPolicy: {{{}}}}}", replicas,
                  policy));
}

std::string hook_of(const std::string& kind, const std::string& policy) {
  return object_x(
      "v1", kind, "",
      fmt::format("annotations: {{helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: '{}'}}",
                  policy));
}

Situation dropping(const std::string& yaml, const std::string& owner = "app") {
  Situation situation("1:deployed:1");
  return situation.in(1, yaml).live(yaml, owner);
}

Situation dropping_crd(std::optional<std::size_t> instances, const io::Strings& allowed = {},
                       const std::set<ObjectKey>& dependents = {}) {
  Situation situation = dropping(object_x("apiextensions.k8s.io/v1", "CustomResourceDefinition"));
  LiveObject& crd = situation.inspection.live.objects.at(
      {"CustomResourceDefinition", "x", "apiextensions.k8s.io"});
  crd.instances = instances;
  crd.dependents = dependents;
  situation.policy.deletable_crds = allowed;
  return situation;
}

Situation with_claim(Situation situation, bool has_pod = true) {
  situation.inspection.live.claims[set_x()][second_claim()] = {1, has_pod};
  return situation;
}

// The chart has no policy. What the server would store decides.
Situation scaling(const std::string& live, const std::string& stored, bool has_pod = true) {
  Situation situation("1:deployed:1");
  situation.wanted(stateful_set(1, "")).live(live).answers.stored = objects_in(stored);
  return with_claim(situation, has_pod);
}

Situation unanswered(Situation situation) {
  situation.answers.rejected = {{set_x(), 400, "admission webhook does not support dry run"}};
  return situation;
}

Situation replacing(const std::string& kind, const std::string& policy,
                    const std::string& owner = "") {
  return Situation("1:deployed:1").wanted(hook_of(kind, policy)).live(object_x("v1", kind), owner);
}

Situation allowing(const ObjectKey& key, Situation situation) {
  situation.policy.deletable_data = {key};
  return situation;
}

TEST(Deletions, EveryKindIsListedAndDataIsGuarded) {
  struct Row {
    Situation situation;
    const char* removed; // Besides the ConfigMap of version 1.
    const char* blockers;
  };
  const std::string claim = object_x("v1", "PersistentVolumeClaim");
  const std::string shrinks = "whenScaled: Delete";
  // clang-format off
  const std::vector<Row> rows{
    {dropping(object_x("v1", "Service")), "Service x", ""},
    {dropping(object_x("v1", "Service"), "other"), "Service x", "object-moved"},
    {dropping(claim), "PersistentVolumeClaim x", "data-deletion"},
    {dropping(object_x("v1", "PersistentVolume")), "PersistentVolume x", "data-deletion"},
    {dropping(object_x("v1", "Namespace")), "Namespace x", "data-deletion"},
    {dropping(object_x("v1", "Namespace", "", "annotations: {helm.sh/resource-policy: keep}")), "", ""},
    {allowing({"PersistentVolumeClaim", "x"}, dropping(claim)), "PersistentVolumeClaim x", ""},
    {allowing({"PersistentVolumeClaim", "x", "", "ns"}, dropping(claim)), "PersistentVolumeClaim x", ""},
    {allowing({"PersistentVolumeClaim", "x", "", "elsewhere"}, dropping(claim)), "PersistentVolumeClaim x", "data-deletion"},
    {allowing({"PersistentVolume", "x"}, dropping(claim)), "PersistentVolumeClaim x", "data-deletion"},

    {allowing({"PersistentVolumeClaim", "*"}, dropping(claim)), "PersistentVolumeClaim x", ""},
    {allowing({"PersistentVolumeClaim", "*", "", "elsewhere"}, dropping(claim)), "PersistentVolumeClaim x", "data-deletion"},
    {allowing({"Secret", "*"}, dropping(claim)), "PersistentVolumeClaim x", "data-deletion"},

    {dropping(object_x("longhorn.io/v1beta2", "Volume")), "Volume x", "data-deletion"},
    {dropping(object_x("longhorn.io/v1beta2", "RecurringJob")), "RecurringJob x", ""},
    {dropping(object_x("snapshot.storage.k8s.io/v1", "VolumeSnapshot")), "VolumeSnapshot x", "data-deletion"},
    {dropping(object_x("snapshot.storage.k8s.io/v1", "VolumeSnapshotClass")), "VolumeSnapshotClass x", ""},
    {dropping(object_x("kubevirt.io/v1", "VirtualMachine")), "VirtualMachine x", "data-deletion"},
    {dropping(object_x("project.openshift.io/v1", "Project")), "Project x", "data-deletion"},
    {dropping(object_x("postgresql.cnpg.io/v1", "Cluster")), "Cluster x", "data-deletion"},
    {dropping(object_x("fleet.cattle.io/v1alpha1", "Cluster")), "Cluster x", ""},
    {allowing({"Cluster", "x"}, dropping(object_x("postgresql.cnpg.io/v1", "Cluster"))), "Cluster x", ""},
    {allowing({"Cluster", "x", "cluster.x-k8s.io"}, dropping(object_x("postgresql.cnpg.io/v1", "Cluster"))), "Cluster x", "data-deletion"},

    {dropping_crd(0), "CustomResourceDefinition x", ""},
    {dropping_crd(2), "CustomResourceDefinition x", "crd-deletion"},
    {dropping_crd(std::nullopt), "CustomResourceDefinition x", "crd-deletion"},
    {dropping_crd(2, {"y"}), "CustomResourceDefinition x", "crd-deletion"},
    {dropping_crd(2, {"x"}), "CustomResourceDefinition x", ""},
    {dropping_crd(2, {"x"}, {second_claim()}), "CustomResourceDefinition x, PersistentVolumeClaim data-x-1", "data-deletion"},

    {with_claim(dropping(stateful_set(2, ""))), "StatefulSet x", ""},
    {with_claim(dropping(stateful_set(2, "whenDeleted: Delete"))), "StatefulSet x, PersistentVolumeClaim data-x-1", "data-deletion"},
    {scaling(stateful_set(2, shrinks), stateful_set(1, shrinks)), "PersistentVolumeClaim data-x-1", "data-deletion"},
    {scaling(stateful_set(2, shrinks), stateful_set(1, shrinks), false), "PersistentVolumeClaim data-x-1", "data-deletion"},
    {scaling(stateful_set(2, shrinks), stateful_set(1, "")), "", ""},
    {scaling(stateful_set(2, shrinks), stateful_set(2, shrinks)), "", ""},
    {scaling("", stateful_set(1, shrinks)), "PersistentVolumeClaim data-x-1", "data-deletion"}, // It adopts the pod.
    {scaling("", stateful_set(1, shrinks), false), "", ""},
    {unanswered(scaling(stateful_set(2, shrinks), "")), "PersistentVolumeClaim data-x-1", "data-deletion"},
    {unanswered(scaling(stateful_set(2, ""), "")), "", ""},

    {replacing("Service", ""), "Service x", ""},
    {replacing("Service", "hook-failed"), "", ""},
    {replacing("Service", "", "other"), "Service x", "ownership-conflict"},
    {replacing("PersistentVolumeClaim", "hook-succeeded"), "PersistentVolumeClaim x", "data-deletion"},
    {replacing("PersistentVolumeClaim", "hook-failed"), "PersistentVolumeClaim x", "data-deletion"},
  };
  // clang-format on
  for (const auto& row : rows) {
    SCOPED_TRACE(&row - rows.data());
    const Plan plan = row.situation.plan();
    io::Strings removed = plan.releases[0].changes.removed;
    std::erase(removed, "ConfigMap only1");
    EXPECT_EQ(io::join(removed, ", "), row.removed);
    EXPECT_EQ(ids_of(blockers_in(plan.findings)), row.blockers);
  }
}

} // namespace
} // namespace reconcile
