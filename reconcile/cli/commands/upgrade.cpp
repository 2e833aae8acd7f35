#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/cli/upgrade_arguments.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/gather/queue.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

// Standard output is Helm's, so all that we say goes to standard error.
class UpgradeFlow {
 public:
  UpgradeFlow(Context& context, ReleaseId id, const Services& services)
      : context_(context), id_(std::move(id)), services_(services),
        inputs_(context.options().helm_line.value_or(HelmLine()), context.helm_without_cluster()) {}

  Result preview() {
    outwait_dead_runs({id_}, services_);
    return describe(prepare().plan);
  }

  Result run(Queue& queue) {
    Result result = in_turn(queue, [this] { return attempt(); });
    result.changed = result.changed || has_made_namespace_;
    return result;
  }

 private:
  Prepared prepare() const {
    Prepared prepared =
        prepare_helm_upgrade(id_, inputs_.line(), inputs_.given_values(), services_);
    // Without a manifest, Helm has not told us the values either.
    const bool can_mask =
        inputs_.are_values_known() || prepared.plan.releases.front().facts.inspection;
    for (auto& finding : prepared.plan.findings) {
      finding.evidence =
          can_mask || finding.evidence.empty()
              ? inputs_.with_given_names(finding.evidence)
              : "Helm's words may quote a value, so they are only on standard error.";
    }
    return prepared;
  }

  Result describe(const Plan& plan) const {
    Result result =
        describe_plan(context_, {context_.cluster().api.connection().description(), ""}, plan);
    const Step* step = last_helm_step(plan.releases.front().steps);
    if (step != nullptr && step->rehearsal && !step->rehearsal->error.empty()) {
      const std::string error = plan.releases.front().facts.mask()(step->rehearsal->error);
      result.diagnostics =
          blocks({"Error: " + inputs_.with_given_names(error) + "\n", result.diagnostics});
    }
    return result;
  }

  Result attempt() {
    Leases leases(services_);
    take_lease(leases);
    Prepared prepared = prepare();
    if (deciding_blocker(prepared.plan.findings) == nullptr &&
        has_step(prepared.plan.releases.front().steps, Action::create_namespace)) {
      create_namespace();
      leases.take(id_);
      prepared = prepare();
    }
    if (Result refusal = describe(prepared.plan); refusal.error) {
      refusal.text.clear();
      if (has_made_namespace_)
        refusal.error = Error(refusal.error->fault(), "stopped; only the namespace was created");
      return refusal;
    }
    announce(prepared.plan);
    return report(execute(prepared, services_, leases));
  }

  // Before the rehearsal, so that of several pipelines only one rehearses.
  void take_lease(Leases& leases) const {
    try {
      leases.take(id_);
    } catch (const Error& error) {
      // The plan says what a missing right or a missing namespace means.
      if (error.fault() != Fault::access && error.fault() != Fault::not_found) throw;
    }
  }

  // As Helm makes it.
  void create_namespace() {
    const Resource namespaces{"v1", "namespaces"};
    io::Value object;
    object.edit("metadata") =
        io::Value::map({{"name", id_.ns}, {"labels", io::Value::map({{"name", id_.ns}})}});
    services_.progress.say(id_.name + ": Create the namespace " + id_.ns);
    has_made_namespace_ = true;
    services_.cluster.api.write("POST", namespaces.path() + "?fieldManager=helm", object,
                                namespaces.path(id_.ns),
                                [](const io::Value& now) { return !now.is_null(); });
  }

  void announce(const Plan& plan) const {
    Findings warnings = plan.findings;
    std::erase_if(warnings, [](const Finding& each) { return each.severity == Severity::note; });
    context_.console().print_error(
        blocks({context_.options().quiet ? "" : steps_text(plan), diff_text(plan),
                findings_text(warnings, context_.command_writer())}));
  }

  Result report(const RunResult& outcome) const {
    Result result{.diagnostics = findings_text(outcome.findings, context_.command_writer()),
                  .error = outcome.error,
                  .changed = outcome.changed};
    if (!outcome.helm) return result;
    context_.console().print_error(inputs_.with_given_names(outcome.helm->errors));
    context_.console().print_verbatim(outcome.helm->output);
    if (!outcome.error) return result;
    Fix next{outcome.error->remedy(), "When the cause is gone, run the same command again."};
    if (outcome.can_be_undone) {
      next = next + Fix{"To go back instead:",
                        own_command({"undo", "--namespace", id_.ns, "--only", id_.name})};
    }
    // Helm has run, so another writer is no reason to run it again.
    result.error =
        Error(outcome.error->fault() == Fault::busy ? Fault::failed : outcome.error->fault(),
              outcome.error->what(), next.text(context_.command_writer()));
    return result;
  }

  Context& context_;
  ReleaseId id_;
  const Services& services_;
  HeldInputs inputs_;
  bool has_made_namespace_ = false;
};

Result run_upgrade(Context& context) {
  context.stop_when_helm_ends();
  const Options& options = context.options();
  if (options.detailed_exitcode && !options.dry_run) {
    throw Error(Fault::usage, "--detailed-exitcode needs --dry-run here",
                "Like Helm, `upgrade` always makes a new revision.");
  }
  const ReleaseId id = context.release_named(options.operands.front());
  const Services services = context.services();
  if (options.dry_run) return UpgradeFlow(context, id, services).preview();
  Queue queue = queue_for(id, context, services);
  queue.join(); // Before the chart is fetched, which takes one run longer than another.
  return UpgradeFlow(context, id, services).run(queue);
}

} // namespace

Subcommand upgrade_command() {
  return {
      .name = "upgrade",
      .operands = "RELEASE CHART",
      .least_operands = 2,
      .most_operands = 2,
      .summary = "Your `helm upgrade`, queued, rehearsed and guarded",
      .description =
          "Takes every flag of `helm upgrade`, with Helm's meaning, and the flags below. It "
          "waits for its turn, and ends a pending state as `unlock` does. Then it rehearses your "
          "command, and refuses it if it would delete data or stop halfway. Otherwise it runs "
          "Helm, with Helm's own output. It asks nothing.\n\n"
          "--dry-run prints the plan as text, -o json or -o markdown. Without --dry-run, -o is "
          "Helm's.",
      .examples = "helm-reconcile upgrade --install web ./chart -n shop -f prod.yaml --wait\n"
                  "helm-reconcile upgrade web ./chart -f prod.yaml --dry-run -o markdown",
      .flags = {flags::cluster(), flags::scope(), flags::queueing(), flags::helm(),
                flags::settling(), flags::unlisted(flags::consent()), flags::dry_run(),
                flags::showing(), flags::guards(), flags::unlisted(flags::ranchers_turn()),
                flags::exit_code(), flags::output()},
      .run = run_upgrade,
      .parse = parse_upgrade_arguments};
}

} // namespace reconcile
