#include "reconcile/doctor/checks/bundles.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "reconcile/doctor/checks/bundle_commands.hpp"
#include "reconcile/doctor/checks/drift.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t lines_shown = 10;

std::string errors_in(const Value& summary) {
  io::Strings errors;
  for (const auto& cluster : summary["nonReadyResources"].items())
    errors.push_back(cluster["message"].text());
  std::erase(errors, "");
  return io::join(errors, "; ");
}

std::string describe_unready(const Value& object) {
  const auto& reasons = object["summary"]["message"].items();
  return name_in_bundle(object) + " is not ready" +
         (reasons.empty() ? "" : ": " + reasons.front().text());
}

// Not the message of its condition Ready: that quotes patches, which may hold a Secret's data.
std::string problems_in(const Value& summary) {
  io::Strings lines{errors_in(summary)};
  for (const auto& cluster : summary["nonReadyResources"].items()) {
    for (const auto& object : cluster["nonReadyStatus"].items())
      lines.push_back(describe_unready(object));
  }
  for (const auto& drift : drifts_in(summary)) lines.push_back(drift.text());
  std::erase(lines, "");
  if (const std::size_t count = lines.size(); count > lines_shown) {
    lines.resize(lines_shown);
    lines.push_back(fmt::format("and {} more", count - lines_shown));
  }
  for (auto& line : lines) line = excerpt(line);
  return io::join(lines, "\n");
}

Fix fix_for_drift(const Value& bundle, const std::vector<Drift>& drifts, const Command& again) {
  const auto has = [&](Drift::Kind kind) {
    return std::ranges::count(drifts, kind, &Drift::kind) > 0;
  };
  Fix fix;
  if (has(Drift::Kind::extra)) {
    fix = "An object that is not in the chart has Fleet's label objectset.rio.cattle.io/hash, most "
          "often because it is a copy. Remove that label from it.";
    if (!has(Drift::Kind::missing) && !has(Drift::Kind::unmarked) && !has(Drift::Kind::changed))
      return fix;
  }
  fix = fix + Fix{"Ask Fleet to deploy the chart again. That brings back what is missing, and "
                  "undoes changes made by hand:",
                  again};
  if (!has(Drift::Kind::changed)) return fix;
  return fix + how_to_overlook("If the change is wanted, or a controller makes it again, tell "
                               "Fleet to ignore these fields instead:",
                               bundle, drifts);
}

Advice advice_for_drift(const Value& bundle, const Command& again) {
  const std::vector<Drift> drifts = drifts_in(bundle["status"]["summary"]);
  return known_drift(bundle, drifts, again)
      .value_or(Advice{"The Fleet Bundle's objects differ from its chart.",
                       fix_for_drift(bundle, drifts, again)});
}

Advice advice_for_error(const Value& bundle, const Command& again) {
  const Command whole =
      kubectl_on(bundle, {"get", "bundles.fleet.cattle.io"}, {"-o", "jsonpath={.status.summary}"});
  return known_error(bundle, errors_in(bundle["status"]["summary"]), again)
      .value_or(Advice{
          "Fleet cannot apply this Bundle.",
          {"Fix what the message names. To read the whole message:", whole,
           "Fleet does not try again after some errors, such as a timeout. If this one stays:",
           again}});
}

bool is_local(const Value& bundle) {
  return bundle["metadata"]["namespace"].text() == "fleet-local";
}

Finding finding_about(const Value& bundle, FindingId id, bool blocks, Advice advice) {
  return {.id = id,
          .severity = blocks ? Severity::blocker : Severity::warning,
          .subject = path_of(bundle),
          .message = std::move(advice.message),
          .evidence = problems_in(bundle["status"]["summary"]),
          .fix = std::move(advice.fix)};
}

// Harvester neither starts nor ends an upgrade until the Bundles of its ManagedCharts are ready.
std::optional<Finding> check_state(const Value& bundle, const ClusterSnapshot& snapshot) {
  const Value& summary = bundle["status"]["summary"];
  const Command again = deploy_again(bundle, snapshot);
  if (summary["errApplied"].integer() > 0)
    return finding_about(bundle, "bundle-error", is_local(bundle), advice_for_error(bundle, again));
  if (!is_local(bundle) || bundle["spec"]["paused"].is_true()) return std::nullopt;
  const bool blocks = !managed_chart_of(bundle).empty();
  if (summary["modified"].integer() > 0)
    return finding_about(bundle, "bundle-modified", blocks, advice_for_drift(bundle, again));
  if (summary["ready"].integer() >= summary["desiredReady"].integer() ||
      !snapshot.has_lasted(condition_of(bundle, "Ready")["lastUpdateTime"]))
    return std::nullopt;
  return finding_about(
      bundle, "bundle-not-ready", blocks,
      {"The Fleet Bundle does not become ready.",
       {"Look at the objects that are not ready. If there are none, look at Fleet's agent:",
        kubectl_command({"-n", "cattle-fleet-local-system", "get", "pods"}),
        "If the cause is gone and this stays, ask Fleet to deploy it again:", again}});
}

} // namespace

Findings check_bundle(const Value& bundle, const ClusterSnapshot& snapshot) {
  Findings findings;
  if (auto finding = check_state(bundle, snapshot)) findings.push_back(std::move(*finding));
  const std::string chart = managed_chart_of(bundle);
  // An upgrade pauses them on purpose.
  if (is_local(bundle) && !chart.empty() && bundle["spec"]["paused"].is_true() &&
      snapshot.is_known_to_be_idle()) {
    findings.push_back({.id = "bundle-not-ready",
                        .severity = Severity::warning,
                        .subject = path_of(bundle),
                        .message = "The Fleet Bundle is paused, and no upgrade is running.",
                        .fix = how_to_unpause(chart)});
  }
  return findings;
}

} // namespace reconcile
