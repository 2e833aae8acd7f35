#include "reconcile/doctor/checks/bundles.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

std::string problems_in(const Value& summary) {
  io::Strings parts;
  for (const auto& resource : summary["nonReadyResources"].items()) {
    parts.push_back(resource["message"].text());
    // Only the objects' names: a patch may hold a Secret's data.
    for (const char* list : {"modifiedStatus", "nonReadyStatus"}) {
      for (const auto& object : resource[list].items()) {
        parts.push_back(fmt::format("{} {}", object["kind"].text(), object["name"].text()));
      }
    }
  }
  std::erase(parts, "");
  return excerpt(io::join(parts, "; "));
}

// Of a Bundle for the cluster itself. Harvester neither starts nor ends an upgrade until those of
// its ManagedCharts are ready.
std::optional<Finding> check_local_bundle(const Value& bundle, const ClusterSnapshot& snapshot) {
  const Value& summary = bundle["status"]["summary"];
  const std::string& name = bundle["metadata"]["name"].text();
  const bool is_managed_chart = name.starts_with("mcc-");
  Finding finding{.id = "bundle-not-ready",
                  .severity = is_managed_chart ? Severity::blocker : Severity::warning,
                  .subject = path_of(bundle),
                  .evidence = problems_in(summary)};
  if (bundle["spec"]["paused"].is_true()) {
    if (snapshot.is_upgrading || !is_managed_chart)
      return std::nullopt; // An upgrade pauses them on purpose.
    finding.severity = Severity::warning;
    finding.message = "The Bundle is paused, and no upgrade is running.";
    finding.fix = {"If an aborted upgrade left it so:",
                   kubectl_command({"-n", "fleet-local", "patch", "managedchart", name.substr(4),
                                    "--type", "merge", "-p", R"({"spec":{"paused":false}})"})};
  } else if (summary["modified"].integer() > 0) {
    finding.id = "bundle-modified";
    finding.message = "The Bundle's objects were changed behind Fleet's back.";
    finding.fix = "Revert the change, or allow it under diff.comparePatches.";
  } else if (summary["ready"].integer() < summary["desiredReady"].integer() &&
             snapshot.has_lasted(condition_of(bundle, "Ready")["lastUpdateTime"])) {
    finding.message = "The Bundle does not become ready.";
    finding.fix = {"Look at the objects named. If there are none, look at Fleet's agent:",
                   kubectl_command({"-n", "cattle-fleet-local-system", "get", "pods"})};
  } else {
    return std::nullopt;
  }
  return finding;
}

} // namespace

std::optional<Finding> check_bundle(const Value& bundle, const ClusterSnapshot& snapshot) {
  const Value& summary = bundle["status"]["summary"];
  const bool is_local = bundle["metadata"]["namespace"].text() == "fleet-local";
  if (summary["errApplied"].integer() == 0)
    return is_local ? check_local_bundle(bundle, snapshot) : std::nullopt;
  return Finding{.id = "bundle-error",
                 .severity = is_local ? Severity::blocker : Severity::warning,
                 .subject = path_of(bundle),
                 .message = "Fleet cannot apply this Bundle.",
                 .evidence = problems_in(summary),
                 .fix = {"Fix what the message names, and Fleet tries again. The whole of it:",
                         kubectl_on(bundle, {"get", "bundles.fleet.cattle.io"},
                                    {"-o", "jsonpath={.status.summary}"})}};
}

std::optional<Finding> check_index(const Target& target,
                                   const std::vector<chartcache::IndexEntry>& index, io::Time now) {
  io::Strings listed;
  for (const auto& listing : index) {
    const auto version = chartcache::Version::try_parse(listing.version);
    if (listing.name != target.chart || !version) continue;
    if (target.is_met_by(*version)) return std::nullopt;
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
      .fix = {"Have Rancher read its catalog again. If that does not help, `apply` does without "
              "the index:",
              kubectl_command({"patch", "clusterrepo", "rancher-charts", "--type", "merge", "-p",
                               R"({"spec":{"forceUpdate":")" + io::format_time(now) + "\"}}"})}};
}

} // namespace reconcile
