#pragma once

#include <string>

#include "reconcile/apply/execute.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/gather/queue.hpp"
#include "reconcile/report/json.hpp"

// What the commands that make a plan have in common: showing it, asking, and carrying it out.
namespace reconcile {

struct Heading {
  std::string cluster; // Empty for a listing.
  std::string targets;
};

io::Value report_json(const Context& context, const Heading& heading, io::Value releases,
                      const Findings& findings);

// Adds `changed` and, for a run that has changed something, who ran it and when.
void add_change_record(io::Value& json, const RunResult& outcome);

// Its error is the plan's blockers.
Result describe_plan(const Context& context, const Heading& heading, const Plan& plan);

// The dry run of `command`.
Result show_plan(Context& context, const Heading& heading, const Plan& plan,
                 const Command& command);

// The same with a question, and then the run.
Result carry_out(Context& context, const Heading& heading, Prepared prepared,
                 const Command& command);
Result carry_out_unasked(Context& context, const Heading& heading, Prepared prepared,
                         const Command& command);

Queue queue_for(const ReleaseId& id, const Context& context, const Services& services);
// Waits for the release's other writers, and tries again for as long as a try meets one.
Result in_turn(Queue& queue, const std::function<Result(Release)>& attempt);

// All of `plan`, which `apply --dry-run` is too.
Result run_plan(Context& context);

} // namespace reconcile
