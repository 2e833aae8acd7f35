#pragma once

#include <string>

#include "reconcile/model/mask.hpp"
#include "reconcile/plan/changes.hpp"

namespace reconcile {

// A unified diff in which every changed field has a line, even if its text is masked. `stored` is
// the manifest that Helm compares with, and `wanted` the new one.
std::string diff_objects(const ReleaseId& id, const Transition& transition, const Objects& stored,
                         const Objects& wanted, const Mask& mask, bool shows_free_text);

} // namespace reconcile
