#include "reconcile/rancher/forecast.hpp"

#include <fmt/core.h>

#include "chartcache/chart/constraint.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using chartcache::Version;
using rancher::Pin;

// Only these compare the part after "+", and only for exact versions.
std::optional<bool> sees_builds(const std::string& rancher_version) {
  return chartcache::satisfies(rancher_version, "~2.10.5 || >=2.11.1");
}

// Rancher's own test of whether it has anything to do.
bool is_satisfied(const rancher::Settings& settings, const Pin& pin, const Version& installed) {
  const Order order = compare_semver(installed, pin.version);
  if (pin.is_minimum) return order != Order::older;
  return (sees_builds(settings.version).value_or(true) ? compare(installed, pin.version) : order) ==
         Order::same;
}

std::optional<Version> version_if_deployed(const Revision* revision) {
  const bool is_deployed = revision != nullptr && revision->status == RevisionStatus::deployed;
  return is_deployed ? Version::try_parse(revision->version) : std::nullopt;
}

bool has_failed(const Release& release) {
  return release.newest() != nullptr && release.newest()->status == RevisionStatus::failed;
}

std::string which_is_wrong(const Version& target, const Pin& pin, bool is_from_release_file) {
  if (target.hides_prerelease() && compare(target, pin.version) == Order::older) {
    return is_from_release_file
               ? "The release file is likely wrong: Harvester's build sorts a release candidate "
                 "above its final version, and Rancher will never install it."
               : "The target is likely wrong: it is a prerelease.";
  }
  return pin.is_set_by_hand
             ? fmt::format("The setting {} is likely wrong: someone has changed it.", pin.setting)
             : "The target is likely wrong: the setting is the one that this Rancher came with.";
}

Fix fix_for_own_target(bool is_refused) {
  return is_refused
             ? "Correct the wrong one. Or add --ignore-rancher, and expect Rancher to undo it."
             : "Correct the wrong one.";
}

Fix way_back_to_rancher() {
  return {"When the upgrade has ended, return to Rancher's version:", own_command({"apply"})};
}

// Nobody can change the release file of an upgrade that runs.
Fix fix_for_release_file(const Target& target, const Release& release, bool would_undo) {
  const auto deployed = version_if_deployed(release.newest());
  if (deployed && target.is_met_by(*deployed)) return way_back_to_rancher();
  Command apply = next_command({"apply", "--allow-downgrade"});
  if (would_undo && rancher::is_webhook(target.id)) apply.words.emplace_back("--ignore-rancher");
  return way_past_release_file(apply);
}

} // namespace

Fix way_past_release_file(const Command& apply) {
  return Fix{"Harvester waits for the target, even if it is wrong. To let it continue, run this on "
             "a node:",
             apply} +
         way_back_to_rancher();
}

std::optional<bool> RancherView::sees_candidates_of(const ReleaseId& id) const {
  if (rancher::chart_of(id)->is_minimum) return false;
  const auto version = Version::try_parse(targets_version);
  if (!version) return std::nullopt;
  // A constraint leaves out every prerelease, and v2.15.0-rc1 has the code of v2.15.0.
  return sees_builds(targets_version.substr(0, targets_version.find('-')));
}

bool RancherView::is_at_targets_version() const {
  return targets_version.empty() || chartcache::same_version(targets_version, settings.version);
}

std::optional<bool> RancherView::accepts(const ReleaseId& id, const Version& installed) const {
  const Pin* pin = settings.pin_for(id);
  return pin == nullptr || !is_at_targets_version()
             ? std::nullopt
             : std::optional(is_satisfied(settings, *pin, installed));
}

Forecast RancherView::forecast(const Target& target, const Release& release) const {
  if (!rancher::manages(target.id)) return Forecast::unknown;
  const Revision* newest = release.newest();
  if (newest != nullptr && is_pending(newest->status)) return Forecast::never;
  const Pin* pin = settings.pin_for(target.id);
  const auto deployed = version_if_deployed(release.newest());
  if (pin == nullptr || !is_at_targets_version()) {
    const bool hidden = deployed && compare_semver(*deployed, target.version) == Order::same;
    return hidden && rancher::chart_of(target.id)->is_minimum ? Forecast::never : Forecast::unknown;
  }
  if (!target.is_met_by(pin->version)) return Forecast::never;
  if (hindrances.contains(target.id) || has_failed(release)) return Forecast::held_up;
  if (!deployed) return Forecast::unknown;
  if (is_satisfied(settings, *pin, *deployed)) return Forecast::never;
  return hindrances_are_known ? Forecast::will_fix : Forecast::unknown;
}

Findings RancherView::forecast_findings(const Target& target, const Release& release) const {
  if (settings.pin_for(target.id) == nullptr || !rancher::manages(target.id)) return {};
  const auto note = [&](FindingId id, const std::string& message, const Fix& fix = {}) {
    return Findings{{.id = id,
                     .severity = Severity::note,
                     .subject = target.id.text(),
                     .message = message,
                     .fix = fix}};
  };
  const Forecast found = forecast(target, release);
  if (found == Forecast::will_fix) {
    return note("rancher-will-upgrade",
                "Rancher should fix this by itself. It checks after each change "
                "to its settings or charts, and otherwise every six hours.");
  }
  if (!is_at_targets_version()) {
    return note(
        "rancher-not-ready",
        fmt::format("Rancher is {}. It installs these versions only after it is upgraded to {}.",
                    settings.version, targets_version),
        {"If a running upgrade does not get there, see why:", own_command({"doctor"})});
  }
  if (hindrances.contains(target.id)) return hindrances.at(target.id);
  if (has_failed(release)) {
    return note(
        "rancher-will-not-upgrade",
        "Do not wait for Rancher. After a failure, it can take an hour before it tries again.");
  }
  const auto deployed = version_if_deployed(release.newest());
  if (found != Forecast::never || !deployed || compare(*deployed, target.version) != Order::newer)
    return {};
  return note("rancher-will-not-upgrade", "Rancher will not fix this. It accepts a newer version.");
}

Findings RancherView::compare_with_pin(const Target& target, const Release& release,
                                       bool may_refuse) const {
  const Pin* pin = settings.pin_for(target.id);
  if (pin == nullptr || !is_at_targets_version() || target.is_met_by(pin->version)) return {};
  const bool would_undo = !is_satisfied(settings, *pin, target.version);
  // The user may go above a minimum. Only a release file should agree with the pin.
  if (!would_undo && targets_version.empty()) return {};
  const bool refuses = would_undo && may_refuse && rancher::is_webhook(target.id);
  const Revision* deployed = release.deployed();
  return {{.id = "target-mismatch",
           .severity = refuses ? Severity::blocker : Severity::warning,
           .subject = target.id.text(),
           .message =
               fmt::format("Rancher pins another version, so it will not install the target{}. {}",
                           would_undo ? ", and would undo an upgrade to it" : "",
                           which_is_wrong(target.version, *pin, !targets_version.empty())),
           .evidence = fmt::format("deployed {}, target {}, Rancher's {} {}",
                                   deployed == nullptr ? "none" : deployed->version,
                                   target.version.text(), pin->setting, pin->version.text()),
           .fix = targets_version.empty() ? fix_for_own_target(refuses)
                                          : fix_for_release_file(target, release, would_undo)}};
}

} // namespace reconcile
