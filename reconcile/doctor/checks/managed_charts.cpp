#include "reconcile/doctor/checks/managed_charts.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>

#include "reconcile/doctor/checks/bundle_commands.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

// The agent reports every 15 minutes.
constexpr std::chrono::hours longest_silence{1};

bool is_left_over(const Value& chart, const ClusterSnapshot& snapshot) {
  const std::string& log = chart["metadata"]["labels"]["harvesterhci.io/upgradeLog"].text();
  return !log.empty() && snapshot.knows_upgrade &&
         !(snapshot.upgrade && log.starts_with(snapshot.upgrade->name + "-"));
}

Finding left_over(const Value& chart) {
  const Value& log = chart["metadata"]["labels"]["harvesterhci.io/upgradeLog"];
  const bool is_unready = condition_of(chart, "Ready")["status"].text() == "False";
  return {.id = "managed-chart-left-over",
          .severity = is_unready ? Severity::blocker : Severity::warning,
          .subject = path_of(chart),
          .message =
              fmt::format("An earlier upgrade left this ManagedChart, which collected its logs. It "
                          "owns objects that the add-on rancher-logging needs{}. {}",
                          is_unready ? ", and no upgrade starts while it is not ready" : "",
                          see_harvester_issue(9289)),
          .fix = {"While no upgrade is running, disable that add-on if it has failed. Then delete "
                  "what is left, and enable it again:",
                  kubectl_command({"delete", "loggings.logging.banzaicloud.io", "-l",
                                   "harvesterhci.io/upgradeLog=" + log.text()}),
                  kubectl_on(chart, {"delete", "managedchart"})}};
}

Finding not_ready(const Value& chart, const std::string& message, const Fix& fix) {
  const Value& defined = condition_of(chart, "Defined");
  return {.id = "managed-chart-not-ready",
          .subject = path_of(chart),
          .message = message,
          .evidence = defined["status"].text() == "False" ? reason_and_message(defined) : "",
          .fix = fix};
}

Finding without_bundle(const Value& chart) {
  const Value& spec = chart["spec"];
  return not_ready(
      chart,
      fmt::format("Rancher has made no Fleet Bundle for {}, so Fleet does not deploy it.",
                  excerpt(spec["chart"].text() + " " + spec["version"].text())),
      {"Most often its repository lacks that version, or is down. Do not delete the "
       "ManagedChart: Fleet would uninstall the release. Look at the repository:",
       kubectl_command({"describe", "clusterrepo", spec["repoName"].text()})});
}

Command redeploy_agent(const Value& cluster) {
  const auto last =
      static_cast<std::uint64_t>(std::max(cluster["status"]["agentDeployedGeneration"].integer(),
                                          cluster["spec"]["redeployAgentGeneration"].integer()));
  return kubectl_on(cluster, {"patch", "clusters.fleet.cattle.io"},
                    {"--type", "merge", "-p",
                     fmt::format(R"({{"spec":{{"redeployAgentGeneration":{}}}}})", last + 1)});
}

} // namespace

std::optional<Finding> check_managed_chart(const Value& chart,
                                           const std::optional<MadeBundle>& bundle,
                                           const ClusterSnapshot& snapshot) {
  if (is_left_over(chart, snapshot)) return left_over(chart);
  if (chart["spec"]["paused"].is_true()) {
    if (!snapshot.is_known_to_be_idle() || (bundle && bundle->is_paused)) return std::nullopt;
    Finding finding = not_ready(chart, "The ManagedChart is paused, and no upgrade is running.",
                                how_to_unpause(chart["metadata"]["name"].text()));
    finding.severity = Severity::warning;
    return finding;
  }
  if (!bundle)
    return snapshot.has_lasted(chart["metadata"]["creationTimestamp"])
               ? std::optional(without_bundle(chart))
               : std::nullopt;
  if (condition_of(chart, "Defined")["status"].text() == "False" &&
      bundle->version != chart["spec"]["version"].text())
    return without_bundle(chart);
  const Value& ready = condition_of(chart, "Ready");
  if (!bundle->is_ready || ready["status"].text() != "False" ||
      !snapshot.has_lasted(ready["lastUpdateTime"]))
    return std::nullopt;
  return not_ready(chart,
                   "Its Fleet Bundle is ready, but Rancher has not copied that to the "
                   "ManagedChart, which is what Harvester reads.",
                   {"Read its status:", kubectl_command({"-n", "cattle-system", "logs", "-l",
                                                         "app=rancher", "--tail=200"})});
}

std::optional<Finding> check_fleet_agent(const Value& cluster, const ClusterSnapshot& snapshot) {
  const auto seen = io::parse_time(cluster["status"]["agent"]["lastSeen"].text());
  if (seen ? snapshot.now - *seen < longest_silence
           : !snapshot.has_lasted(cluster["metadata"]["creationTimestamp"]))
    return std::nullopt;
  return Finding{
      .id = "fleet-agent-not-registered",
      .subject = path_of(cluster),
      .message = "Fleet's agent does not report, so no Bundle is deployed.",
      .evidence = seen
                      ? fmt::format("it last reported {} ago", io::format_age(snapshot.now - *seen))
                      : "it has not registered",
      .fix = {"Read its log:",
              kubectl_command({"-n", "cattle-fleet-local-system", "logs", "-l", "app=fleet-agent",
                               "--all-containers"}),
              "If that says that a certificate has no IP SANs, set Rancher's setting "
              "server-url to a name that the certificate has. " +
                  see_harvester_issue(4519),
              "Otherwise ask Fleet to deploy the agent again:", redeploy_agent(cluster)}};
}

std::optional<Finding> check_addon(const Value& addon) {
  const Value& failure = condition_of(addon, "OperationFailed");
  if (failure["status"].text() != "True" && !addon["status"]["status"].text().ends_with("Failed"))
    return std::nullopt;
  const std::string& name = addon["metadata"]["name"].text();
  const Value& spec = addon["spec"];
  return Finding{.id = "addon-failed",
                 .severity = Severity::warning,
                 .subject = path_of(addon),
                 .message =
                     fmt::format("Helm has failed for this add-on, at {}. From 1.7 on, Harvester "
                                 "starts no upgrade until that is fixed.",
                                 excerpt(spec["chart"].text() + " " + spec["version"].text())),
                 .evidence = reason_and_message(failure),
                 .fix = {"Read its Job's log. If the repository lacks that version, disable the "
                         "add-on, correct its spec.version, and enable it:",
                         kubectl_command({"-n", addon["metadata"]["namespace"].text(), "logs",
                                          "job/helm-install-" + name})}};
}

bool may_be_replacing_monitoring(const ClusterSnapshot& snapshot) {
  const auto& upgrade = snapshot.upgrade;
  return upgrade && upgrade->state == "UpgradingSystemServices" &&
         upgrade->previous_version.starts_with("v1.1.");
}

Finding monitoring_left_behind(const io::Strings& workloads) {
  io::Strings removal{"-n",
                      "cattle-monitoring-system",
                      "delete",
                      "--ignore-not-found",
                      "alertmanager/rancher-monitoring-alertmanager",
                      "prometheus/rancher-monitoring-prometheus"};
  removal.insert(removal.end(), workloads.begin(), workloads.end());
  return {.id = "managed-chart-left-over",
          .subject = "cattle-monitoring-system/rancher-monitoring",
          .message = "The upgrade has deleted this ManagedChart, and waits for its pods to go. Its "
                     "workloads are still there. " +
                     see_harvester_issue(4846),
          .evidence = io::join(workloads, ", "),
          .fix = {"If they are still there in a few minutes, delete them. The upgrade then makes "
                  "an add-on in their place:",
                  kubectl_command(removal)}};
}

} // namespace reconcile
