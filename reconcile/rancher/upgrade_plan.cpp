#include "reconcile/rancher/upgrade_plan.hpp"

#include <algorithm>
#include <array>

#include "reconcile/kube/reader.hpp"

namespace reconcile {
namespace {

constexpr const char* upgrade_plans_api = "management.harvesterhci.io/v1beta1";

// From its clean-up on, a plan has no repository and waits for no release.
bool has_ended(const io::Value& plan) {
  constexpr std::array last_phases{"CleaningUp", "CleanedUp", "Succeeded", "Failed"};
  return std::ranges::count(last_phases, plan["status"]["currentPhase"].text()) > 0 ||
         plan["metadata"].has("deletionTimestamp");
}

bool may_have_plans(ClusterReader& reader) {
  try {
    return !reader.resources_in(upgrade_plans_api).empty();
  } catch (const NotCollected&) {
    return true; // A dump has no discovery, and needs no rights.
  }
}

} // namespace

std::optional<std::string> read_running_upgrade_plan(ClusterReader& reader) {
  // Discovery comes first, so that only a cluster with the add-on needs the right to list plans.
  if (!may_have_plans(reader)) return std::nullopt;
  auto plans = reader.list({upgrade_plans_api, "upgradeplans"});
  std::erase_if(plans, has_ended);
  if (plans.empty()) return std::nullopt;
  const auto created = [](const io::Value& plan) {
    return plan["metadata"]["creationTimestamp"].text();
  };
  return (*std::ranges::max_element(plans, {}, created))["metadata"]["name"].text();
}

} // namespace reconcile
