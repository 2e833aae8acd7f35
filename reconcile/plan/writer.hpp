#pragma once

#include <optional>
#include <string>

#include "reconcile/model/release.hpp"
#include "reconcile/plan/policy.hpp"
#include "reconcile/rancher/controllers.hpp"

namespace reconcile {

// Whether the Helm that left a release unfinished is still at work.
struct WriterVerdict {
  enum class State { alive, dead, unknown };

  State state = State::unknown;
  std::string reason;
  // Where that is unknown: how long until the revision counts as abandoned, rounded up. Nothing if
  // its age is not known.
  std::optional<io::Duration> time_left;
  bool last_hook_has_succeeded = false;

  bool is_gone() const {
    return state == State::dead || (state == State::unknown && time_left == io::Duration::zero());
  }
};

// It goes with all advice to give --stale-after 0s.
constexpr std::string_view live_helm_warning =
    "A Helm that is still running could then delete data.";

// The part that is asked again just before each write. Empty if the controller is not running Helm.
std::string why_owner_is_at_work(const Controllers& controllers, io::Time now);

WriterVerdict judge_writer(const Release& release, const Controllers& controllers,
                           const Policy& policy);

} // namespace reconcile
