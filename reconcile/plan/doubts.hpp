#pragma once

#include "reconcile/plan/facts.hpp"

// A rehearsal tries each write alone, and before any hook. For the user's own Helm line, its
// refusal is final only if nothing that the run does first could lift it.
namespace reconcile {

// What may lift the refusal, such as "Job resize". Nothing if it is final.
std::optional<std::string> what_may_lift(const RejectedWrite& write, const ReleaseFacts& facts,
                                         const Step& step);

// Of a hook whose kind is not served: whether a pod of the release may register that in time.
bool may_get_its_crd(const ObjectKey& hook, const ReleaseFacts& facts, const Step& step);

// Those that only a hook may lift. The gateway tries them again after the hooks.
std::vector<ApiWrite> writes_to_try_again(const ReleaseFacts& facts, const Step& step);

} // namespace reconcile
