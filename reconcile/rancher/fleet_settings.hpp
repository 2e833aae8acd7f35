#pragma once

#include <optional>
#include <string>

#include "reconcile/kube/api.hpp"

// Harvester writes apiServerURL and apiServerCA into Fleet's ConfigMap without Helm, and an upgrade
// or a rollback empties them. They are kept meanwhile in an annotation on that ConfigMap, so that
// they also outlive a killed run.
namespace reconcile::fleet_settings {

constexpr const char* config_map = "fleet-controller";
constexpr const char* annotation = "helm-reconcile/saved-settings";

// The merge patch for each move, given the ConfigMap; nothing where there is nothing to do.
// They throw Fault::refused if its `config` does not parse.
std::optional<io::Value> patch_to_save(const io::Value& object);
std::optional<io::Value> patch_to_restore(const io::Value& object);

std::optional<io::Value> read(ClusterReader& cluster, const std::string& ns);
void save(Api& api, const std::string& ns);
// Refills those that are empty, and drops the annotation.
void restore(Api& api, const std::string& ns);

} // namespace reconcile::fleet_settings
