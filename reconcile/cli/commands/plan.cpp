#include <fmt/core.h>

#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/report/script.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

void refuse_what_a_script_cannot(Context& context, bool live) {
  if (context.policy().rollback_on_failure) {
    throw io::Error(io::Fault::usage,
                    "a script cannot do --rollback-on-failure, which needs the guards",
                    "Use the `apply` command, or `undo` after a failure.");
  }
  if (!context.policy().recreatable.empty())
    throw io::Error(io::Fault::usage, "a script cannot do --recreate", "Use the `apply` command.");
  if (!live || context.cluster().api.connection().overrides.empty()) return;
  throw io::Error(io::Fault::usage,
                  fmt::format("a script cannot pass {} to kubectl",
                              io::join(context.cluster().api.connection().overrides, " and ")),
                  "Put these settings in a kubeconfig, or use the `apply` command.");
}

ScriptSetting script_setting(Context& context, const Prepared& prepared, bool live) {
  const Options& options = context.options();
  ScriptSetting setting{.helm_program = io::contains(options.helm, "/")
                                            ? std::filesystem::absolute(options.helm).string()
                                            : options.helm,
                        .ca_file =
                            options.ca_file.empty() ? "" : io::absolute_path(options.ca_file),
                        .wait = context.policy().wait,
                        .timeout = context.policy().timeout};
  for (std::size_t i = 0; i < prepared.plan.releases.size(); ++i)
    setting.marks.push_back(mark_for(prepared, i));
  if (live && prepared.plan.has_steps()) {
    // Another Helm may refuse these flags, or merge in another way than the rehearsal did.
    setting.helm_program = std::filesystem::absolute(context.chosen_helm().path).string();
    setting.connection = context.cluster().api.connection();
    setting.storage = context.cluster().history.storage();
  }
  return setting;
}

} // namespace

Result run_plan(Context& context) {
  const TargetSet targets = context.targets();
  const bool live = context.options().from_list.empty();
  if (context.format() == Format::script) refuse_what_a_script_cannot(context, live);
  Prepared prepared =
      live ? prepare_upgrade(targets, context.services(),
                             context.format() == Format::script ? Runner::script
                                                                : Runner::this_program)
           : prepare_from_listing(targets, context.listing(), context.fetcher(), context.policy());
  const Heading heading{live ? context.cluster().api.connection().description() : "",
                        targets.origin};
  Result result = show_plan(context, heading, prepared.plan, next_command({"apply"}));
  if (context.format() == Format::script) {
    // Standard output may be on its way to a shell: it gets a whole script or nothing.
    result.diagnostics = blocks({diff_text(prepared.plan),
                                 findings_text(prepared.plan.findings, context.command_printer())});
    result.text =
        result.error ? "" : write_script(prepared.plan, script_setting(context, prepared, live));
  }
  return result;
}

Subcommand plan_command() {
  return {
      .name = "plan",
      .summary = "The dry run: verify the charts, run the guards, print the steps",
      .description = "Fetches and verifies the charts, renders them with each release's values, "
                     "and lists everything that would stop `apply`. It changes nothing in the "
                     "cluster. With -o script it prints the steps as a POSIX shell script.",
      .examples = "helm-reconcile plan -f harvester-release.yaml --diff\n"
                  "helm-reconcile plan -f targets.yaml --repo ./charts -o script > fix.sh",
      .flags = {flags::targets(), flags::charts(), flags::cache(), flags::cluster(), flags::scope(),
                flags::helm(), flags::settling(), flags::waiting(), flags::listing(),
                flags::showing(), flags::downgrading(), flags::upgrading(), flags::guards(),
                flags::ranchers_turn(), flags::applying(), flags::exit_code(), flags::output()},
      .run = run_plan};
}

} // namespace reconcile
