#include "reconcile/rancher/owner.hpp"

#include <array>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

constexpr const char* bundle_annotation = "fleet.cattle.io/bundle-id";

struct Names {
  std::string_view json;
  std::string_view controller;
  std::string_view object;
};

// In the order of Owner::Kind.
constexpr std::array<Names, 5> names{{{},
                                      {"rancher", "Rancher"},
                                      {"fleet", "Fleet", "Bundle"},
                                      {"helm-controller", "RKE2's helm-controller", "HelmChart"},
                                      {"flux", "Flux", "HelmRelease"}}};

// Flux labels every object that it renders.
std::optional<Owner> flux_owner_in(const Revision& revision) {
  constexpr const char* label = "helm.toolkit.fluxcd.io/name";
  if (!io::contains(revision.manifest, label)) return std::nullopt;
  for (const auto& [key, object] : parse_manifest(revision.manifest, "").objects) {
    const io::Value& labels = object["metadata"]["labels"];
    if (labels.has(label))
      return Owner{Owner::Kind::flux, labels["helm.toolkit.fluxcd.io/namespace"].text(),
                   labels[label].text()};
  }
  return std::nullopt;
}

} // namespace

std::string_view Owner::kind_name() const { return names.at(static_cast<std::size_t>(kind)).json; }

std::string Owner::text() const {
  const auto& [json, controller, object] = names.at(static_cast<std::size_t>(kind));
  if (object.empty() || name.empty()) return std::string(controller);
  return io::printable_line(fmt::format("{} ({} {}/{})", controller, object, ns, name));
}

Owner owner_in(const Release& release) {
  const Revision* newest = release.newest();
  if (newest == nullptr) return {};
  if (!fleet_deployment_of(*newest).empty()) return {Owner::Kind::fleet};
  // Rancher has taken one of its charts over from Fleet, so here the newest revision decides.
  if (rancher::manages(release.id)) return {Owner::Kind::rancher};
  if (!fleet_deployment_of(*release.last_good()).empty()) return {Owner::Kind::fleet};
  if (newest->labels.has("helmcharts.helm.cattle.io/configHash") ||
      newest->chart_annotations[bundle_annotation].text() == "rke2")
    return {Owner::Kind::helm_controller};
  return flux_owner_in(*newest).value_or(Owner());
}

std::string fleet_deployment_of(const Revision& revision) {
  // RKE2 writes a Bundle's name into all its charts. Only Fleet's agent also names itself.
  const io::Value& annotations = revision.chart_annotations;
  return annotations.has("fleet.cattle.io/agent-namespace") ? annotations[bundle_annotation].text()
                                                            : "";
}

} // namespace reconcile
