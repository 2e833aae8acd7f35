#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "chartcache/chart/constraint.hpp"
#include "chartcache/chart/version.hpp"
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
inline bool is_fleet(const ReleaseId& id) { return manages(id) && id.name == fleet; }
inline bool is_webhook(const ReleaseId& id) { return manages(id) && id.name == webhook; }

// The version that a running Rancher wants for one of them.
struct Pin {
  std::string setting;
  chartcache::Version version;
  bool is_minimum = false;
  bool is_set_by_hand = false;
};

struct Settings {
  std::string version; // Rancher's own; empty where there is no Rancher.
  std::optional<Pin> fleet;
  std::optional<Pin> webhook;

  std::optional<Pin> pin_for(const ReleaseId& id) const {
    if (!manages(id)) return std::nullopt;
    return id.name == rancher::webhook ? webhook : fleet;
  }

  // For an exact pin. For a minimum, no Rancher does.
  bool sees_build_metadata() const {
    return chartcache::satisfies(version, "~2.10.5 || >=2.11.1").value_or(true);
  }
};

} // namespace reconcile::rancher
