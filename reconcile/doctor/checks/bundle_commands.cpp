#include "reconcile/doctor/checks/bundle_commands.hpp"

#include <cstdint>
#include <string_view>

#include "chartcache/base/json.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/release.hpp"

namespace reconcile {
namespace {

using io::Value;

Value in_spec(const std::string& key, const Value& value) {
  return Value::map({{"spec", Value::map({{key, value}})}});
}

Command patch_managed_chart(const std::string& name, const Value& patch) {
  return kubectl_command({"-n", "fleet-local", "patch", "managedchart", name, "--type",
                          patch.is_list() ? "json" : "merge", "-p", io::to_json(patch)});
}

Command force_sync(const Value& bundle) {
  const auto last = static_cast<std::uint64_t>(bundle["spec"]["forceSyncGeneration"].integer());
  return kubectl_on(
      bundle, {"patch", "bundles.fleet.cattle.io"},
      {"--type", "merge", "-p", io::to_json(in_spec("forceSyncGeneration", last + 1))});
}

// A merge patch would drop the entries that are there, and a JSON patch cannot add to no list.
Value adding_compare_patches(const Value& entries, bool has_some) {
  if (!has_some) return in_spec("diff", Value::map({{"comparePatches", entries}}));
  Value operations = Value::list();
  for (const auto& entry : entries.items())
    operations.append(
        Value::map({{"op", "add"}, {"path", "/spec/diff/comparePatches/-"}, {"value", entry}}));
  return operations;
}

} // namespace

Command deploy_again(const Value& bundle, const ClusterSnapshot& snapshot) {
  const auto either = [](const Value& a, const Value& b) {
    return a.text().empty() ? b.text() : a.text();
  };
  const Value& spec = bundle["spec"];
  const ReleaseId id{either(spec["namespace"], spec["defaultNamespace"]),
                     either(spec["helm"]["releaseName"], bundle["metadata"]["name"])};
  const bool is_known = bundle["metadata"]["namespace"].text() == "fleet-local" &&
                        is_namespace_name(id.ns) && is_release_name(id.name) &&
                        (!snapshot.releases || snapshot.releases->contains(id));
  return is_known ? own_command({"repair", id.text()}) : force_sync(bundle);
}

Fix how_to_overlook(const std::string& advice, const Value& bundle,
                    const std::vector<Drift>& drifts) {
  Value entries = Value::list();
  for (const auto& drift : drifts) {
    if (!drift.fields.empty()) entries.append(drift.compare_patch());
  }
  const std::string chart = managed_chart_of(bundle);
  if (chart.empty() || entries.items().empty())
    return advice + " list them under diff.comparePatches, in the source of this Fleet Bundle.";
  const bool has_some = !bundle["spec"]["diff"]["comparePatches"].items().empty();
  return {advice, patch_managed_chart(chart, adding_compare_patches(entries, has_some))};
}

Fix how_to_unpause(const std::string& managed_chart) {
  return {"If an aborted upgrade left it paused:",
          patch_managed_chart(managed_chart, in_spec("paused", false))};
}

} // namespace reconcile
