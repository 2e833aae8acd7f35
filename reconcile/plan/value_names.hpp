#pragma once

#include <string>
#include <string_view>

#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/plan/effect.hpp"

// Names of values, for advice. What the values are is never told.
namespace reconcile {

// Warns of those that the release has and the command leaves out, unless they are the defaults.
Findings guard_values(const Effect& effect);

// Names the values that differ, as the likely cause of a loss; empty if none does.
Fix name_changed_values(const Effect& effect);

// The chart's values whose names end in `ending`, whatever their case and punctuation. Of several,
// only those whose names share the most words with `subject`.
io::Strings values_ending_in(std::string_view ending, std::string_view subject,
                             const io::Value& defaults);

// As "a, b and 3 more".
std::string some_of(io::Strings names);

} // namespace reconcile
