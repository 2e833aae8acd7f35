#include "reconcile/apply/release_run.hpp"

#include "chartcache/base/signals.hpp"
#include "reconcile/plan/guards.hpp"
#include "reconcile/rancher/operations.hpp"

namespace reconcile {

ReleaseRun::ReleaseRun(const ReleasePlan& release, const Services& with, const Leases& held)
    : plan(release), facts(release.facts), services(with), leases(held), mask(facts.mask()),
      waiter(with, release.id(), mask), seen(facts.release) {}

void ReleaseRun::warn(Finding finding) {
  finding.severity = Severity::warning;
  finding.subject = id().text();
  findings.push_back(std::move(finding));
}

void ReleaseRun::begin_write() {
  leases.require_held(id());
  has_changed = true; // Until the answer is in, the write may have happened.
}

void ReleaseRun::look_before(const Step& step) {
  // After Helm only old records change, and no other writer cares about those.
  if (helm_has_succeeded) return;

  leases.require_held(id()); // It may wait, and what is read here has to be fresh.
  Cluster& cluster = services.cluster;
  const bool passes_others = step.ignores_pending() || step.action == Action::mark_run;
  const io::Strings operations =
      passes_others ? running_on(id(), read_rancher_operations(cluster.api)) : io::Strings();
  const Owner::Kind owner = facts.owner.kind;
  if (owner == Owner::Kind::helm_controller || (owner == Owner::Kind::fleet && passes_others)) {
    const Controllers controllers = ControllerReader(cluster.api).read(facts.release);
    if (const std::string reason = why_owner_is_at_work(controllers, cluster.api.now());
        !reason.empty())
      throw io::Error(io::Fault::busy, "its owner has begun to work: " + reason,
                      "Try again when it has finished.");
  }
  // Last of the looks, so that the least time passes between it and the write. Helm's gateway looks
  // for itself.
  if (!step.runs_helm() || !operations.empty()) {
    if (Release now = cluster.history.read(id()); !is_unchanged(seen, now))
      yield_to_other_writer(std::move(now));
  }
  if (const Findings busy = guard_against_rancher_operations(id(), operations); !busy.empty())
    throw io::Error(io::Fault::busy, busy.front().message,
                    busy.front().fix.text(services.print_command));
  io::throw_if_stop_requested();
}

void ReleaseRun::yield_to_other_writer(Release now) {
  seen = std::move(now);
  const TargetComparison assessment = facts.compare_with_goal(seen);
  // The same version is not enough for a line with values of its own.
  if (assessment.state == ReleaseState::current && !facts.change.line)
    throw Overtaken{}; // NOLINT(*-exception-baseclass)
  throw io::Error(io::Fault::busy,
                  "another writer has changed it since the plan: " + assessment.reason,
                  "Run the command again when that has finished.");
}

std::optional<Mark> ReleaseRun::mark_left() const {
  const Revision* newest = seen.newest();
  const auto found = newest == nullptr ? std::nullopt : Mark::on(newest->number, newest->labels);
  return found && found->labels() == mark.labels() ? found : std::nullopt;
}

const io::Value& ReleaseRun::expected_values() const {
  const Revision* to = facts.change.line ? facts.goal_revision() : facts.rollback_to();
  return (to != nullptr ? to : facts.release.last_good())->values;
}

Objects ReleaseRun::watched() const {
  if (!facts.stays() && !facts.runs_helm()) return {};
  const Step* step = last_helm_step(plan.steps);
  if (!facts.inspection || step == nullptr)
    return parse_workloads(facts.release.newest()->manifest, id().ns);
  Objects objects = facts.inspection->wanted.objects;
  std::erase_if(objects,
                [](const auto& each) { return each.first.kind == "Job" || each.first.is_crd(); });
  for (const auto& hook : facts.hooks_of(*step)) {
    if (hook.key.kind == "Job") objects.emplace(hook.key, hook.object);
  }
  return objects;
}

} // namespace reconcile
