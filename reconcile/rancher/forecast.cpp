#include "reconcile/rancher/forecast.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

using chartcache::Order;
using chartcache::Version;

// Rancher's own test of whether it has anything to do.
bool is_satisfied(const rancher::Settings& settings, const rancher::Pin& pin,
                  const Version& installed) {
  const Order order = compare_semver(installed, pin.version);
  if (pin.is_minimum) return order != Order::older;
  return settings.sees_build_metadata() ? compare(installed, pin.version) == Order::same
                                        : order == Order::same;
}

std::string which_is_wrong(const ReleaseEvidence& evidence, const rancher::Pin& pin) {
  const Version& target = evidence.target.version;
  if (target.hides_prerelease() && compare(target, pin.version) == Order::older) {
    return evidence.targets_rancher.empty()
               ? "The target is likely wrong: it is a prerelease."
               : "The release file is likely wrong: Harvester's build sorts a release candidate "
                 "above its final, and Rancher will never install it.";
  }
  return pin.is_set_by_hand
             ? fmt::format("The setting {} is likely wrong: someone has changed it.", pin.setting)
             : "The target is likely wrong: the setting is the one that this Rancher came with.";
}

} // namespace

bool is_the_targets_rancher(const ReleaseEvidence& evidence) {
  return evidence.targets_rancher.empty() ||
         chartcache::same_version(evidence.targets_rancher, evidence.rancher.version);
}

Forecast forecast_for(const ReleaseEvidence& evidence) {
  const auto pin = evidence.rancher.pin_for(evidence.target.id);
  if (!rancher::manages(evidence.target.id)) return Forecast::unknown;
  if (evidence.assessment.state == State::pending) return Forecast::never;
  const Revision* newest = evidence.release.newest();
  const bool is_deployed = newest != nullptr && newest->status == Status::deployed;
  const auto deployed = is_deployed ? Version::try_parse(newest->version) : std::nullopt;
  if (!pin || !is_the_targets_rancher(evidence)) {
    const bool hidden =
        deployed && compare_semver(*deployed, evidence.target.version) == Order::same;
    return hidden && evidence.target.id.name != rancher::webhook ? Forecast::never
                                                                 : Forecast::unknown;
  }
  if (!evidence.target.is_met_by(pin->version)) return Forecast::never;
  if (!deployed) return Forecast::unknown;
  return is_satisfied(evidence.rancher, *pin, *deployed) ? Forecast::never : Forecast::will_fix;
}

Findings forecast_findings(const ReleaseEvidence& evidence) {
  if (evidence.assessment.state == State::current || !evidence.rancher.pin_for(evidence.target.id))
    return {};
  Finding note{.severity = Severity::note, .subject = evidence.target.id.text()};
  const Forecast forecast = forecast_for(evidence);
  if (forecast == Forecast::will_fix) {
    note.id = "rancher-will-upgrade";
    note.message = "Rancher should fix this by itself, in its next pass. One follows each change "
                   "to its settings or charts, and otherwise every six hours.";
  } else if (!is_the_targets_rancher(evidence)) {
    note.id = "rancher-not-ready";
    note.message = fmt::format("Rancher is {}. It will not go for these targets before it is {}.",
                               evidence.rancher.version, evidence.targets_rancher);
  } else if (forecast == Forecast::never && evidence.assessment.state == State::ahead) {
    note.id = "rancher-will-not-upgrade";
    note.message = "Rancher will not fix this: it is content with a newer version.";
  } else {
    return {};
  }
  return {note};
}

Findings compare_with_ranchers_pin(const ReleaseEvidence& evidence, const Policy& policy) {
  const Target& target = evidence.target;
  const auto pin = evidence.rancher.pin_for(target.id);
  if (!pin || !is_the_targets_rancher(evidence) || target.is_met_by(pin->version)) return {};
  const bool would_undo = !is_satisfied(evidence.rancher, *pin, target.version);
  // Going above a minimum is the user's right. Only a release file ought to agree with the pin.
  if (!would_undo && evidence.targets_rancher.empty()) return {};

  const bool refuses = would_undo && target.id.name == rancher::webhook &&
                       evidence.course == Course::upgrade && !policy.ignore_rancher;
  const Revision* deployed = evidence.release.deployed();
  return {{.id = "target-mismatch",
           .severity = refuses ? Severity::blocker : Severity::warning,
           .subject = target.id.text(),
           .message =
               fmt::format("Rancher pins another version, so it will not install the target{}. {}",
                           would_undo ? ", and would undo an upgrade to it" : "",
                           which_is_wrong(evidence, *pin)),
           .evidence = fmt::format("deployed {}, target {}, Rancher's {} {}",
                                   deployed == nullptr ? "none" : deployed->version,
                                   target.version.text(), pin->setting, pin->version.text()),
           .fix = refuses ? "Correct the wrong one. Or, to let a waiting Harvester upgrade pass "
                            "before Rancher undoes it, add --ignore-rancher."
                          : "Correct the wrong one. Harvester waits for what its release file "
                            "says, right or wrong."}};
}

} // namespace reconcile
