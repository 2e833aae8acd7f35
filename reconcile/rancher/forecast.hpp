#pragma once

#include "reconcile/plan/facts.hpp"

// What the running Rancher will do about a release by itself.
namespace reconcile {

enum class Forecast {
  unknown, // It is not Rancher's release, or Rancher's settings are not known.
  will_fix,
  never,
};

// Until it is, its pins and its index are those of the old version, and are expected to differ.
bool is_the_targets_rancher(const ReleaseEvidence& evidence);

// For a release that is not at its target.
Forecast forecast_for(const ReleaseEvidence& evidence);

// Says in plain words whether Rancher will, where no obstacle says so already.
Findings forecast_findings(const ReleaseEvidence& evidence);

// `target-mismatch`, where Rancher's pin and the target disagree. It is a blocker if Rancher would
// undo an upgrade of the webhook.
Findings compare_with_ranchers_pin(const ReleaseEvidence& evidence, const Policy& policy);

} // namespace reconcile
