#pragma once

#include <vector>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"

namespace reconcile {

struct Fetched {
  Result result;
  std::vector<chartcache::VerifiedChart> charts; // One for each target, unless there is an error.
};

// All of `fetch`, which `bundle` starts with.
Fetched fetch_targets(Context& context, const TargetSet& set);

} // namespace reconcile
