#pragma once

#include <string>

#include "reconcile/cli/options.hpp"
#include "reconcile/plan/policy.hpp"

// From flags to what the user has allowed and asked for.

namespace reconcile {

// Throws Fault::usage for a value that makes no sense.
Policy policy_of(const Options& options);

// A flag's duration, or `otherwise` where the flag was not given.
io::Duration duration_flag(const std::string& name, const std::string& text,
                           io::Duration otherwise);

} // namespace reconcile
