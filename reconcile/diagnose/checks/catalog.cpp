#include "reconcile/diagnose/checks/catalog.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/diagnose/checks/object.hpp"
#include "reconcile/diagnose/redact.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using io::Value;

std::string complaints_of(const Value& summary, std::string_view state) {
  for (const auto& resource : summary["nonReadyResources"].items()) {
    if (resource["bundleState"].text() != state) continue;
    io::Strings parts{resource["message"].text()};
    // The patch is left out: it may hold a Secret's data.
    for (const auto& object : resource["modifiedStatus"].items()) {
      parts.push_back(fmt::format("{} {}", object["kind"].text(), object["name"].text()));
    }
    std::erase(parts, "");
    return excerpt(io::join(parts, "; "));
  }
  return {};
}

} // namespace

std::optional<Finding> check_bundle(const Value& bundle) {
  const Value& summary = bundle["status"]["summary"];
  // Only those for the cluster itself can hold up its upgrade.
  const bool is_local = bundle["metadata"]["namespace"].text() == "fleet-local";
  if (summary["errApplied"].integer() > 0) {
    return Finding{.id = "bundle-error",
                   .severity = is_local ? Severity::blocker : Severity::warning,
                   .subject = path_of(bundle),
                   .message = "Fleet cannot apply this Bundle.",
                   .evidence = complaints_of(summary, "ErrApplied"),
                   .fix = "Mend what the message names. Fleet then tries again:\n" +
                          kubectl_on(bundle, {"get", "bundles.fleet.cattle.io"},
                                     {"-o", "jsonpath={.status.summary}"})};
  }
  if (summary["modified"].integer() == 0 || !is_local) return std::nullopt;
  return Finding{
      .id = "bundle-modified",
      .severity = Severity::warning,
      .subject = path_of(bundle),
      .message = "The Bundle's objects were changed behind Fleet's back. Harvester's upgrade waits "
                 "until its own Bundles are ready.",
      .evidence = complaints_of(summary, "Modified"),
      .fix = "Revert the change, or allow it under diff.comparePatches of the ManagedChart."};
}

std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::Listing>& index) {
  io::Strings listed;
  for (const auto& listing : index) {
    const auto version = chartcache::Version::try_parse(listing.version);
    if (listing.name != target.chart || !version) continue;
    const Order order = compare(*version, target.version);
    if (order == Order::same || (order == Order::newer && target.match == Target::Match::minimum))
      return std::nullopt;
    listed.push_back(listing.version);
  }
  return Finding{
      .id = "rancher-index-stale",
      .subject = target.id.text(),
      .message = fmt::format("Rancher's chart index lacks {} {}, so Rancher cannot install it.",
                             target.chart, target.version.text()),
      .evidence = listed.empty()
                      ? "it lists no version"
                      : "it lists " +
                            io::join(chartcache::nearest_versions(target.version, listed, 3), ", "),
      .fix =
          "Have Rancher read its catalog again. If that does not help, `apply` does without the "
          "index:\n"
          R"sh(  kubectl patch clusterrepo rancher-charts --type merge -p "{\"spec\":{\"forceUpdate\":\"$(date -u +%FT%TZ)\"}}")sh"};
}

} // namespace reconcile
