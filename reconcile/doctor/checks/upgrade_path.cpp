#include "reconcile/doctor/checks/harvester.hpp"

#include <compare>
#include <optional>

#include <fmt/core.h>

#include "chartcache/chart/semver.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/rancher/harvester.hpp"

namespace reconcile {
namespace {

using chartcache::compare_identifiers;
using chartcache::Semver;

// Harvester reads its own versions as strict SemVer, and calls all else a development build.
std::optional<Semver> parse_strictly(const std::string& text) {
  const auto version = Semver::parse(text);
  return version && version->is_strict() ? version : std::nullopt;
}

// Unlike for a chart, rc10 is older than rc9.
bool is_newer(const Semver& a, const Semver& b) {
  if (a.numbers != b.numbers) return std::is_gt(compare_identifiers(a.numbers, b.numbers));
  if (a.prerelease.empty()) return !b.prerelease.empty();
  // Harvester compares a prerelease with a final version with "-z" added.
  return std::is_gt(
      compare_identifiers(a.prerelease, b.prerelease.empty() ? io::Strings{"z"} : b.prerelease));
}

Finding broken_rule(const std::string& message, const std::string& harvesters_words,
                    const std::string& fix) {
  return {.id = "upgrade-path",
          .message = message,
          .evidence = "Harvester's words: " + harvesters_words,
          .fix = fix};
}

Findings broken_rules(const Semver& source, const Semver& target, const std::string& minimum_text) {
  Findings findings;
  if (is_newer(source, target)) {
    findings.push_back(broken_rule("Harvester treats this as a downgrade. It orders prereleases as "
                                   "text, so rc10 is older than rc9.",
                                   "downgrading is prohibited", "Choose a later version."));
  }
  const auto minimum = parse_strictly(minimum_text);
  if (!minimum && !minimum_text.empty()) {
    findings.push_back(broken_rule(
        fmt::format("The release's minimum, {}, is not a strict SemVer version.", minimum_text),
        "incomparable: dev version", "Use a released ISO."));
  } else if (minimum && source != *minimum && !is_newer(source, *minimum)) {
    findings.push_back(
        broken_rule(fmt::format("This release can be reached only from {} or later.", minimum_text),
                    "current version does not meet minimum upgrade requirement",
                    fmt::format("Upgrade to {} first.", minimum_text)));
  }
  if (!source.prerelease.empty() && source.numbers != target.numbers) {
    findings.push_back(
        broken_rule("A prerelease can be upgraded only within its own version.",
                    "cross-version upgrades from/to any prerelease version are prohibited",
                    fmt::format("Upgrade to v{} first.", io::join(source.numbers, "."))));
  }
  return findings;
}

Findings judge(const std::string& from, const HarvesterRelease& to) {
  const auto source = parse_strictly(from);
  const auto target = parse_strictly(to.version);
  if (!target || source == target) return {};
  if (!source) {
    return {broken_rule("A development build cannot be upgraded to a released one.",
                        "upgrading from dev versions to non-dev versions is prohibited",
                        "Choose another development build, or reinstall.")};
  }
  Findings findings = broken_rules(*source, *target, excerpt(to.minimum_source));
  if (!findings.empty() || source->prerelease.empty()) return findings;
  return {
      {.id = "upgrade-path",
       .severity = Severity::warning,
       .message =
           "Harvester allows this upgrade from a prerelease, but it may hang. Rancher can "
           "think that a chart's release candidate and its final build are the same version.",
       .fix = {"Start this before the upgrade, and leave it running:", hook_ahead_of_upgrade()}}};
}

} // namespace

Findings check_upgrade_path(const std::string& from, const HarvesterRelease& to) {
  Findings findings = judge(from, to);
  for (auto& finding : findings)
    finding.subject = excerpt(fmt::format("Harvester {} to {}", from, to.version));
  return findings;
}

Finding failed_upgrade(const std::string& name, const io::Strings& failures) {
  io::Strings lines;
  for (const auto& failure : failures) lines.push_back(excerpt(failure));
  Command logs = kubectl_command(
      {"-n", "harvester-system", "logs", "--tail=-1", "-l", "harvesterhci.io/upgrade=" + name});
  logs.piped_into = {own_command({"explain"})};
  return {.id = "upgrade-failed",
          .severity = Severity::warning,
          .subject = "harvester-system/" + name,
          .message = "Harvester's latest upgrade has failed.",
          .evidence = io::join(lines, "\n"),
          .fix = {"Take a support bundle before you restart it, and do not restart one that had "
                  "begun on the nodes. Its Jobs' logs say more:",
                  logs}};
}

} // namespace reconcile
