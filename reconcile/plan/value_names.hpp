#pragma once

#include <string>
#include <string_view>

#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"
#include "reconcile/model/finding.hpp"

// Names of values, for advice. What the values are is never told.
namespace reconcile {

// Warns of those that `before` sets and `after` does not, unless the chart's default is the same.
Findings guard_values(const io::Value& before, const io::Value& after, const io::Value& defaults);

// A sentence that names the values which differ, as the likely cause; empty if none does.
std::string name_changed_values(const io::Value& before, const io::Value& after);

// The chart's values whose names end in `ending`, whatever their case and punctuation. Of several,
// only those whose names share the most words with `subject`.
io::Strings values_ending_in(std::string_view ending, std::string_view subject,
                             const io::Value& defaults);

// As "a, b and 3 more".
std::string some_of(io::Strings names);

} // namespace reconcile
