#pragma once

#include <string>
#include <string_view>

#include "reconcile/model/target.hpp"

namespace reconcile {

// That of a release's newest revision, which is the one that Helm, Rancher and Harvester go by.
enum class ReleaseState {
  current,
  behind,
  ahead,
  unordered,
  other_app_version,
  pending,
  failed,
  uninstalling,
  corrupt,
  too_large,
  missing
};

std::string_view name_of(ReleaseState state);

struct TargetComparison {
  ReleaseState state = ReleaseState::missing;
  std::string reason;
};

TargetComparison classify(const Target& target, const Release& release);
TargetComparison classify(const Revision& goal, const Release& release);

// Whether Helm can upgrade it or roll it back, once it is not pending.
bool can_build_on(const Release& release);

// What a revision's version is to the target's. One that does not parse is unordered.
chartcache::Order order_of(const Revision& revision, const Target& target);

} // namespace reconcile
