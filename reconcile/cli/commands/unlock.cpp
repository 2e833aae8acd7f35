#include "reconcile/cli/plan_flow.hpp"
#include "reconcile/gather/prepare.hpp"
#include "reconcile/gather/queue.hpp"

namespace reconcile {
namespace {

Result run_unlock(Context& context) {
  context.stop_when_helm_ends();
  const ReleaseId id = context.release_named(context.options().operands.front());
  const Services services = context.services();
  const Heading heading{context.cluster().api.connection().description(), ""};
  const Command command = next_command({"unlock", id.text()});
  if (context.options().dry_run) {
    const Prepared prepared = prepare_unlock(read_without_waiting(id, services), services);
    return show_plan(context, heading, prepared.plan, command);
  }
  Queue queue = queue_for(id, context, services);
  return in_turn(queue, [&](Release release) {
    return carry_out_unasked(context, heading, prepare_unlock(std::move(release), services),
                             command);
  });
}

} // namespace

Subcommand unlock_command() {
  return {.name = "unlock",
          .operands = "RELEASE",
          .least_operands = 1,
          .most_operands = 1,
          .summary = "Before `helm upgrade --install`: wait, then end a pending state",
          .description =
              "Waits while another writer is, or may be, changing the release. Then it clears what "
              "would stop Helm: an abandoned pending revision, removed APIs in Helm's record, or "
              "the object of a finished hook. It asks nothing, needs no Helm and changes no "
              "workload. If nothing is in the way, it writes nothing.",
          .examples = "helm-reconcile unlock web -n shop\n"
                      "helm-reconcile unlock web --queue-timeout 10m",
          .flags = {flags::cluster(), flags::scope(), flags::queueing(), flags::helm(),
                    flags::unlisted(flags::consent()), flags::dry_run(), flags::output()},
          .run = run_unlock};
}

} // namespace reconcile
