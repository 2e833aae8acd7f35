#include "reconcile/doctor/fleet_checks.hpp"

#include <array>

#include "reconcile/rancher/harvester.hpp"

namespace reconcile {
namespace {

struct KnownIssue {
  FindingId id;
  int number = 0;
};

constexpr std::array<KnownIssue, 3> of_fleet{{
    {"rancher-index-stale", 2011},
    {"helm-pending", 9738},
    {"rancher-skip-prerelease", 9680},
}};

} // namespace

void mention_harvester_issue(Finding& finding) {
  if (finding.subject != "cattle-fleet-system/fleet") return;
  for (const auto& [id, number] : of_fleet) {
    if (finding.id == id) finding.message += " " + see_harvester_issue(number);
  }
}

} // namespace reconcile
