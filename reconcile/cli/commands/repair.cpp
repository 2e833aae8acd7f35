#include <algorithm>

#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/gather/prepare.hpp"

namespace reconcile {
namespace {

std::optional<Strategy> strategy_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  for (const Strategy strategy : strategies) {
    if (name_of(strategy) == name) return strategy;
  }
  throw io::Error(io::Fault::usage, "--strategy " + name + ": no such strategy",
                  "Choose rollback, finish, unlock, uninstall or forget.");
}

Result run_repair(Context& context) {
  const Options& options = context.options();
  const auto strategy = strategy_named(options.strategy);
  const auto is_bare = [](const std::string& name) { return !io::contains(name, "/"); };
  if (options.operands.empty() || std::ranges::any_of(options.operands, is_bare))
    context.require_readable_scope();
  Prepared prepared = prepare_repair(options.operands, strategy, context.services());
  Command command = next_command({"repair"});
  command.words.insert(command.words.end(), options.operands.begin(), options.operands.end());

  const Heading heading{context.cluster().api.connection().description(), prepared.origin};
  if (options.dry_run) return show_plan(context, heading, prepared.plan, command);
  // After a failure they are no longer pending, so a second try would not find them by itself.
  for (const auto& release : prepared.plan.releases) {
    if (options.operands.empty() && !release.steps.empty())
      command.words.push_back(release.id().text());
  }
  return carry_out(context, heading, std::move(prepared), command);
}

} // namespace

Subcommand repair_command() {
  return {.name = "repair",
          .operands = "[[NAMESPACE/]RELEASE...]",
          .most_operands = SIZE_MAX,
          .summary = "Get any release out of a stuck state, with no chart",
          .description = "Ends an abandoned pending revision, and corrects a stored manifest that "
                         "has removed APIs. It uses Helm's own records, and passes the same guards "
                         "as apply. Then it asks Fleet or Rancher to try again. If you name no "
                         "release, it repairs every pending release whose Helm has stopped.",
          .examples = "helm-reconcile repair\n"
                      "helm-reconcile repair harvester-system/harvester-crd --dry-run\n"
                      "helm-reconcile repair web -n shop --strategy unlock --yes",
          .flags = {flags::repairing(), flags::cluster(), flags::scope(), flags::helm(),
                    flags::settling(), flags::waiting(), flags::consent(), flags::dry_run(),
                    flags::showing(), flags::guards(), flags::unlisted(flags::ranchers_turn()),
                    flags::output()},
          .run = run_repair};
}

} // namespace reconcile
