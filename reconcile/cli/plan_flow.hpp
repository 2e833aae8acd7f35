#pragma once

#include <string>

#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/report/json.hpp"

// What the commands that make a plan have in common: showing it, asking, and carrying it out.
namespace reconcile {

struct Heading {
  std::string cluster; // Empty for a listing.
  std::string targets;
};

io::Value report_json(const Context& context, const Heading& heading, io::Value releases,
                      const Findings& findings);

// The dry run of `command`.
Result show_plan(Context& context, const Heading& heading, const Plan& plan,
                 const Command& command);

Result carry_out(Context& context, const Heading& heading, Prepared prepared,
                 const Command& command);

// All of `plan`, which `apply --dry-run` is too.
Result run_plan(Context& context);

} // namespace reconcile
