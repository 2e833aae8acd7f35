#include "reconcile/cli/helm_flow.hpp"

#include "chartcache/chart/digest.hpp"
#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/gather/queue.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

// With the first requests' own, enough for Helm's reads beside those of the objects.
constexpr int connections_ahead = 13;

// Standard output is Helm's, so all that we say goes to standard error.
class HelmFlow {
 public:
  HelmFlow(Context& context, ReleaseId id, const HelmLine& line, const ChangeOfLine& change_of,
           const Services& services)
      : context_(context), id_(std::move(id)), change_of_(change_of), services_(services),
        inputs_(line, context.helm_without_cluster()) {}

  Result preview() {
    auto prepared = prepare(read_without_waiting(id_, services_));
    return prepared ? describe(prepared->plan) : let_helm_answer();
  }

  Result attempt(Release release) {
    Leases leases(services_);
    leases.ask_for(id_);
    auto prepared = prepare(std::move(release));
    await_lease(leases);
    if (!prepared) return let_helm_answer();
    if (deciding_blocker(prepared->plan.findings) != nullptr) {
      Result refusal = describe(prepared->plan);
      refusal.text.clear();
      return refusal;
    }
    name_inputs_in(prepared->plan);
    announce(prepared->plan);
    const Mask mask = prepared->plan.releases.front().facts.mask();
    return report(execute(*prepared, services_, leases), mask);
  }

 private:
  std::optional<Prepared> prepare(Release release) const {
    return prepare_helm_line(std::move(release), std::bind_front(&HelmFlow::change_of, this),
                             services_);
  }

  std::optional<Change> change_of(const Release& release) const {
    const HelmLine& line = inputs_.line();
    auto change = change_of_(release, line, services_);
    if (!change) return std::nullopt;
    change->line = line;
    change->runs_hooks = !line.is_on("--no-hooks");
    // Until the rehearsal has shown the new revision, these are all that can be masked.
    if (!line.chart.empty()) change->goal = Revision{.values = inputs_.given_values()};
    return change;
  }

  // It has nothing to change, so its rehearsal gives the true answer.
  Result let_helm_answer() const {
    const HelmLine& line = inputs_.line();
    const io::Strings& operands = context_.options().operands;
    HelmCall call{.id = id_,
                  .action = line.verb == "rollback" ? Action::rollback : Action::uninstall,
                  .line = line};
    call.rollback_to =
        static_cast<int>(io::parse_integer(operands.size() > 1 ? operands[1] : "").value_or(0));
    const Rehearsal rehearsal = services_.helm().rehearse(call, {}, {}, services_.cluster.api);
    if (!rehearsal.error.empty())
      throw Error(Fault::not_found, rehearsal.error,
                  Fix{"Nothing was changed. See what there is:",
                      helm_command({"history", id_.name, "-n", id_.ns})}
                      .text(context_.command_printer()));
    if (change_of(or_empty_history(services_.cluster.history.read(id_))))
      throw Error(Fault::busy, "another writer has changed " + id_.text());
    context_.console().print_verbatim(rehearsal.output);
    return {};
  }

  void name_inputs_in(Plan& plan) const {
    const ReleasePlan& release = plan.releases.front();
    // Without a manifest, Helm has not told us the values either.
    const bool can_mask = inputs_.are_values_known() || release.facts.inspection;
    for (auto& finding : plan.findings) {
      finding.evidence =
          can_mask || finding.evidence.empty()
              ? inputs_.with_given_names(finding.evidence)
              : "Helm's words may quote a value, so they are only on standard error.";
    }
  }

  Result describe(Plan& plan) const {
    name_inputs_in(plan);
    const ReleasePlan& release = plan.releases.front();
    Result result =
        describe_plan(context_, {context_.cluster().api.connection().description(), ""}, plan);
    const Step* step = last_helm_step(release.steps);
    if (step != nullptr && step->rehearsal && !step->rehearsal->error.empty()) {
      const std::string error = release.facts.mask()(step->rehearsal->error);
      result.diagnostics =
          blocks({"Error: " + inputs_.with_given_names(error) + "\n", result.diagnostics});
    }
    return result;
  }

  // What was rehearsed beside another run tells nothing.
  void await_lease(Leases& leases) const {
    try {
      leases.await_answer(id_);
    } catch (const Error& error) {
      // The plan says what a missing right or a missing namespace means.
      if (error.fault() != Fault::access && error.fault() != Fault::not_found) throw;
    }
  }

  void announce(const Plan& plan) const {
    Findings warnings = plan.findings;
    // What the rehearsal could not try, Helm is about to try for real.
    std::erase_if(warnings, [](const Finding& each) {
      return each.severity == Severity::note || each.id == "check-not-run";
    });
    const bool in_full = context_.options().verbose || services_.policy.with_diff;
    context_.console().print_error(blocks({in_full ? steps_text(plan) : "", diff_text(plan),
                                           findings_text(warnings, context_.command_printer())}));
    if (const io::Strings& removed = plan.releases.front().changes.removed;
        !in_full && !removed.empty())
      services_.progress.say(id_.name + ": Deletes: " + io::join(removed, ", "));
  }

  Result report(const RunResult& outcome, const Mask& mask) const {
    if (!outcome.helm) {
      return {.diagnostics = findings_text(outcome.findings, context_.command_printer()),
              .error = outcome.error,
              .changed = outcome.changed};
    }
    if (const std::string_view errors = io::trim(outcome.helm->errors); !errors.empty())
      context_.console().print_error(inputs_.with_given_names(mask(errors)) + "\n");
    context_.console().print_verbatim(outcome.helm->output);
    return ending_of(outcome, id_, context_.command_printer());
  }

  Context& context_;
  ReleaseId id_;
  const ChangeOfLine& change_of_;
  const Services& services_;
  HeldInputs inputs_;
};

} // namespace

Result run_helm_line(Context& context, const std::string& release, const HelmLine& line,
                     const ChangeOfLine& change_of) {
  context.stop_when_helm_ends();
  const Options& options = context.options();
  if (options.detailed_exitcode && !options.dry_run) {
    throw Error(Fault::usage, "--detailed-exitcode needs --dry-run here",
                "Like Helm, this command always changes the release.");
  }
  const ReleaseId id = context.release_named(release);
  const Services services = context.services();
  services.cluster.api.open_connections(connections_ahead);
  services.cluster.rights.ask_ahead(id.ns);
  if (options.dry_run) return HelmFlow(context, id, line, change_of, services).preview();
  Queue queue = queue_for(id, context, services);
  queue.join(); // Before the chart is fetched, which takes one run longer than another.
  HelmFlow flow(context, id, line, change_of, services);
  return in_turn(queue, [&](Release found) { return flow.attempt(std::move(found)); });
}

Change deploying_chart(const Release& release, bool installs) {
  const bool is_absent = release.newest()->status == RevisionStatus::uninstalled;
  return {.verb = is_absent || can_build_on(release) ? Verb::upgrade : Verb::none,
          .installs = installs || is_absent,
          // One of its own, so that `undo` never takes two releases' pipelines for one run.
          .target_set = chartcache::Sha256::of("upgrade " + release.id.text()).hex().substr(0, 16)};
}

std::vector<FlagGroup> flags_of_helm_line() {
  return {flags::cluster(),
          flags::scope(),
          flags::queueing(),
          flags::helm(),
          flags::settling(),
          flags::failing(),
          flags::unlisted(flags::consent()),
          flags::dry_run(),
          flags::showing(),
          flags::guards(),
          flags::unlisted(flags::ranchers_turn()),
          flags::exit_code(),
          flags::output()};
}

} // namespace reconcile
