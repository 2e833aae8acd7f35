#include "reconcile/doctor/checks/upgrade_phase.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr const char* harvesters_help =
    "For Longhorn, virtual machines and the nodes, see Harvester's own page and its pre-check:\n"
    "https://docs.harvesterhci.io/v1.8/upgrade/troubleshooting\n"
    "https://github.com/harvester/upgrade-helpers/tree/main/pre-check";

struct Phase {
  std::string_view state;
  std::string_view name; // With the number that Harvester's manual gives it.
  std::string_view waits_for;
};

struct NodeWait {
  std::string_view state;
  std::string_view reason;
};

// clang-format off
constexpr auto phases = std::to_array<Phase>({
    {"PreparingLoggingInfra",   "its first step", "the pods that collect its logs"},
    {"LoggingInfraPrepared",    "phase 1 (the repository)", "the download of the ISO"},
    {"CreatingUpgradeImage",    "phase 1 (the repository)", "the download of the ISO"},
    {"PreparingRepo",           "phase 1 (the repository)", "the repository to start"},
    {"RepoPrepared",            "phase 2 (images)", "each node to load the new images"},
    {"PreparingNodes",          "phase 2 (images)", "each node to load the new images"},
    {"UpgradingSystemServices", "phase 3 (system services)", "the Job that upgrades Rancher and the charts"},
    {"UpgradingNodes",          "phase 4 (nodes)", "each node in turn. Do not restart it in this phase"},
});

// A node in any other state waits for its turn, or is done.
constexpr auto node_waits = std::to_array<NodeWait>({
    {"Images preloading",   "it loads the new images"},
    {"Node-upgrade paused", "someone has paused its upgrade"},
    {"Pre-draining",        "its virtual machines must move or stop, and its volumes must be healthy"},
    {"Pre-drained",         "its pods are evicted, and RKE2 is upgraded"},
    {"Post-draining",       "it installs the new operating system"},
    {"Waiting Reboot",      "it must come back with the new operating system"},
});
// clang-format on

std::string for_how_long(std::optional<io::Time> since, io::Time now) {
  return since ? " for " + io::format_age(std::max(now, *since) - *since) : "";
}

std::optional<io::Time> last_step_on(const std::string& node, const ClusterSnapshot& snapshot) {
  const auto found = snapshot.last_node_step.find(node);
  return found == snapshot.last_node_step.end() ? std::nullopt : std::optional(found->second);
}

std::string describe_nodes(const HarvesterUpgrade& upgrade, const ClusterSnapshot& snapshot) {
  io::Strings lines;
  for (const auto& [node, state] : upgrade.nodes) {
    const auto* wait = std::ranges::find(node_waits, state, &NodeWait::state);
    if (wait == node_waits.end()) continue;
    lines.push_back(fmt::format("node {} is \"{}\"{}: {}", node, state,
                                for_how_long(last_step_on(node, snapshot), snapshot.now),
                                wait->reason));
  }
  return io::join(lines, "\n");
}

bool meets(const Value& labels, const Value& term) {
  const Value& label = labels[term["key"].text()];
  const std::string& how = term["operator"].text();
  if (how == "Exists" || how == "DoesNotExist")
    return labels.has(term["key"].text()) == (how == "Exists");
  return (std::ranges::count(term["values"].items(), label) > 0) == (how == "In");
}

bool covers(const Value& budget, const Value& pod) {
  const Value& selector = budget["spec"]["selector"];
  const Value& labels = pod["metadata"]["labels"];
  return budget["metadata"]["namespace"] == pod["metadata"]["namespace"] && selector.is_map() &&
         (selector["matchLabels"].members().empty() || selects(selector["matchLabels"], labels)) &&
         std::ranges::all_of(selector["matchExpressions"].items(),
                             [&](const Value& term) { return meets(labels, term); });
}

// As the API server decides an eviction.
bool forbids_eviction(const Value& budget, const Value& pod) {
  const Value& status = budget["status"];
  if (!covers(budget, pod) || status["disruptionsAllowed"].integer() > 0) return false;
  if (condition_of(pod, "Ready")["status"].text() == "True") return true;
  return budget["spec"]["unhealthyPodEvictionPolicy"].text() != "AlwaysAllow" &&
         status["currentHealthy"].integer() < status["desiredHealthy"].integer();
}

// A drain leaves the pods of DaemonSets and static pods, and no budget holds one that does not run.
bool needs_eviction(const Value& pod) {
  const auto stays = [](const Value& owner) {
    return owner["kind"].text() == "DaemonSet" || owner["kind"].text() == "Node";
  };
  return pod["status"]["phase"].text() == "Running" && !pod["metadata"].has("deletionTimestamp") &&
         std::ranges::none_of(pod["metadata"]["ownerReferences"].items(), stays);
}

Severity severity_of_held_drain(const std::string& node, const ClusterSnapshot& snapshot) {
  if (!snapshot.is_upgrading()) return Severity::warning; // It may be cordoned, and no more.
  const auto since = last_step_on(node, snapshot);
  return since && snapshot.now - *since < snapshot.grace ? Severity::note : Severity::blocker;
}

} // namespace

void note_node_step(const Value& job, ClusterSnapshot& snapshot) {
  const std::string& node = job["metadata"]["labels"]["harvesterhci.io/node"].text();
  const auto time = std::max(io::parse_time(job["metadata"]["creationTimestamp"].text()),
                             io::parse_time(job["status"]["completionTime"].text()));
  if (!snapshot.is_upgrades(job) || node.empty() || !time) return;
  snapshot.last_node_step[node] = std::max(snapshot.last_node_step[node], *time);
}

std::optional<Finding> describe_upgrade_phase(const ClusterSnapshot& snapshot) {
  if (!snapshot.upgrade || !snapshot.upgrade->is_running) return std::nullopt;
  const HarvesterUpgrade& upgrade = *snapshot.upgrade;
  const auto* phase = std::ranges::find(phases, upgrade.state, &Phase::state);
  const std::string age = for_how_long(upgrade.state_since, snapshot.now);
  return Finding{
      .id = "upgrade-phase",
      .severity = Severity::note,
      .subject = fmt::format("{}/{}", harvester_namespace, upgrade.name),
      .message =
          phase == phases.end()
              ? fmt::format("The upgrade has been in the state \"{}\"{}.", upgrade.state, age)
              : fmt::format("The upgrade has been in {}{}. It waits for {}.", phase->name, age,
                            phase->waits_for),
      .evidence = describe_nodes(upgrade, snapshot),
      .fix = upgrade.state == "UpgradingSystemServices"
                 ? Fix{"That Job's log says which step it is at:",
                       kubectl_command(
                           {"-n", harvester_namespace, "logs", "--tail=20", "-l",
                            "harvesterhci.io/upgradeComponent=manifest,harvesterhci.io/upgrade=" +
                                upgrade.name})}
                 : Fix(harvesters_help)};
}

Finding describe_upgrade_plan(const std::string& name) {
  return {.id = "upgrade-phase",
          .severity = Severity::note,
          .subject = "upgradeplan " + name,
          .message = "The add-on Upgrade Manager is carrying out this upgrade.",
          .fix = {"Its status has the phase, and the state of each node:",
                  kubectl_command({"describe", "upgradeplans.management.harvesterhci.io", name})}};
}

io::Strings nodes_being_drained(const ClusterSnapshot& snapshot) {
  io::Strings nodes = snapshot.cordoned_nodes;
  if (!snapshot.upgrade || !snapshot.upgrade->is_running) return nodes;
  const auto& states = snapshot.upgrade->nodes;
  std::erase_if(nodes, [&](const std::string& node) {
    return !states.contains(node) || states.at(node) != "Pre-drained";
  });
  return nodes;
}

std::optional<Finding> check_eviction(const Value& pod, const std::vector<Value>& budgets,
                                      const ClusterSnapshot& snapshot) {
  const auto budget =
      std::ranges::find_if(budgets, [&](const Value& each) { return forbids_eviction(each, pod); });
  if (budget == budgets.end() || !needs_eviction(pod)) return std::nullopt;
  const std::string& node = pod["spec"]["nodeName"].text();
  const Value& status = (*budget)["status"];
  return Finding{
      .id = "drain-blocked",
      .severity = severity_of_held_drain(node, snapshot),
      .subject = "node " + node,
      .message = fmt::format(
          "The node cannot be drained: the disruption budget {} forbids the eviction of pod {}.",
          path_of(*budget), path_of(pod)),
      .evidence =
          fmt::format("healthy pods: {} needed, {} present", status["desiredHealthy"].integer(),
                      status["currentHealthy"].integer()),
      .fix = {"Do not simply delete the budget: it may protect a virtual machine, or the last copy "
              "of a volume. See what it protects:",
              kubectl_on(*budget, {"describe", "poddisruptionbudget"}), harvesters_help}};
}

} // namespace reconcile
