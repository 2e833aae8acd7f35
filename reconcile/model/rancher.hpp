#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "reconcile/model/release.hpp"

// The three releases that Rancher installs for itself and Harvester waits for.
namespace reconcile::rancher {

constexpr std::string_view system_namespace = "cattle-system";
constexpr std::string_view fleet_namespace = "cattle-fleet-system";

constexpr std::string_view fleet = "fleet";
constexpr std::string_view fleet_crd = "fleet-crd";
constexpr std::string_view webhook = "rancher-webhook";
inline constexpr std::array releases{fleet_crd, fleet, webhook};

inline std::optional<std::string> namespace_of(std::string_view release) {
  if (release == fleet || release == fleet_crd) return std::string(fleet_namespace);
  if (release == webhook) return std::string(system_namespace);
  return std::nullopt;
}

inline bool manages(const ReleaseId& id) { return namespace_of(id.name) == id.ns; }

} // namespace reconcile::rancher
