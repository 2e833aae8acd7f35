#include "reconcile/gather/rehearse.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>

#include "chartcache/base/json.hpp"
#include "reconcile/kube/dry_run.hpp"
#include "reconcile/plan/record_copies.hpp"

namespace reconcile {
namespace {

// Those that a rehearsal plays. What follows the last Helm step is of no use to it.
template <class Range>
auto played_steps(Range& steps) {
  const Step* last = last_helm_step(steps);
  const std::size_t count =
      last == nullptr ? steps.size() : static_cast<std::size_t>(last - steps.data()) + 1;
  return steps | std::views::take(count) | std::views::filter([](const Step& step) {
           return step.edits_record() || step.runs_helm() || step.action == Action::recreate;
         });
}

class Player {
 public:
  Player(const ReleaseFacts& facts, const HelmInput& input, const Services& services)
      : facts_(facts), input_(input), services_(services), api_(services.cluster.api),
        storage_(services.cluster.history.storage()),
        records_(records_in(storage_, facts.id().ns)) {}

  Rehearsal play(const Step& step) {
    if (step.runs_helm()) return play_helm(step);
    if (step.action == Action::recreate) {
      for (const auto& [key, live] : step.objects) show(key, live, {});
      return {};
    }
    const int number = step.copy.number != 0 ? step.copy.number : step.revision;
    const io::Value original = record(step.revision);
    io::Value& written = shown_[path_of(number)];
    // If it is gone, there is another writer. That is found out where it matters.
    if (step.action == Action::remove_copy || original.is_null()) {
      written = {};
      return {};
    }
    written = step.copy.number != 0 ? copy_of(original, storage_, step.copy)
                                    : with_status(original, storage_, status_set_by(step), {});
    const bool is_new = step.action == Action::copy_record;
    const Reply reply =
        send_dry_run(api_, is_new ? "POST" : "PUT",
                     (is_new ? records_.path() : path_of(number)) + "?dryRun=All", written);
    if (!is_refused(api_, reply) || reply.is_conflict() || reply.is_absent()) return {};
    return {.rejected_record = RejectedWrite{{}, reply.status, reply.message()}};
  }

 private:
  static RevisionStatus status_set_by(const Step& step) {
    return step.action == Action::mark_failed ? RevisionStatus::failed : RevisionStatus::superseded;
  }

  Rehearsal play_helm(const Step& step) {
    const auto run = [&] {
      return services_.helm().rehearse(HelmCall::of(step, facts_.id(), services_.policy.timeout),
                                       step.action == Action::upgrade ? input_ : HelmInput(),
                                       shown_, api_);
    };
    Rehearsal rehearsal = run();
    if (show_crds(rehearsal.prepared)) rehearsal = run();
    if (could_not_reach_cluster(rehearsal.error)) {
      throw io::Error(io::Fault::connection,
                      "Helm's rehearsal failed: " + facts_.mask()(rehearsal.error),
                      "Check the API server's health, and try again.");
    }
    rehearsal.stored_earlier = stored_;
    if (step.copy.number != 0 && facts_.inspection)
      show_result(step, rehearsal, facts_.inspection->wanted.objects);
    return rehearsal;
  }

  // For the upgrade that follows a script's rollback. Its patches go to the objects as they are
  // now, so it is shown only those that it drops.
  void show_result(const Step& rollback, const Rehearsal& rehearsal, const Objects& wanted) {
    const io::Value original = record(rollback.revision);
    if (original.is_null()) return;
    shown_[path_of(rollback.copy.number)] = copy_of(original, storage_, rollback.copy);
    stored_ = rehearsal.stored;
    for (const auto& [key, object] : without(stored_, wanted)) show(key, object, object);
  }

  // An install renders its chart only once the CRDs of `crds/` are served. False if there are none.
  bool show_crds(const Objects& prepared) {
    const std::size_t count = shown_.size();
    for (const auto& [key, object] : prepared) {
      if (key.is_crd()) show(key, object, object);
    }
    return shown_.size() > count;
  }

  void show(const ObjectKey& key, const io::Value& object, const io::Value& shown) {
    if (const auto resource = services_.cluster.objects.resource_of(key, object, facts_.id().ns))
      shown_[resource->path(key.name)] = shown;
  }

  std::string path_of(int number) const {
    return records_.path(record_name(facts_.id().name, number));
  }

  io::Value record(int number) const {
    if (shown_.contains(path_of(number))) return shown_.at(path_of(number));
    return api_.get(records_, record_name(facts_.id().name, number)).value_or(io::Value());
  }

  const ReleaseFacts& facts_;
  const HelmInput& input_;
  const Services& services_;
  Api& api_;
  Storage storage_;
  Resource records_;
  ShownObjects shown_;
  Objects stored_;
};

} // namespace

void rehearse(Steps& steps, const ReleaseFacts& facts, const HelmInput& input,
              const Services& services) {
  Player player(facts, input, services);
  for (auto& step : played_steps(steps)) step.rehearsal = player.play(step);
}

bool take_rehearsals(Steps& steps, Steps rehearsed) {
  const auto essence = [](const Step& step) {
    return std::tie(step.action, step.revision, step.copy.number, step.copy.manifest, step.shown,
                    step.method);
  };
  auto these = played_steps(steps);
  auto those = played_steps(rehearsed);
  if (!std::ranges::equal(these, those, {}, essence, essence) ||
      std::ranges::any_of(those, [](const Step& step) { return !step.rehearsal; }))
    return false;
  auto from = those.begin();
  for (auto& step : these) step.rehearsal = std::move((from++)->rehearsal);
  return true;
}

std::optional<Revision> planned_revision(const Steps& steps, const ReleaseFacts& facts,
                                         const HelmInput& input, const Services& services) {
  const Step* upgrade = last_helm_step(steps);
  if (upgrade == nullptr || !upgrade->rehearsal) return std::nullopt;
  Revision planned{.number = next_revision(facts.release)};
  if (!upgrade->rehearsal->record.is_null()) {
    read_payload(upgrade->rehearsal->record, planned);
    return planned;
  }
  // The manifest is still needed, to name every blocker and not only the one that stopped Helm.
  for (const auto& step : played_steps(steps))
    planned.number = std::max(planned.number, step.copy.number + 1);
  Revision base = *facts.release.last_good();
  base.number = planned.number - 1;
  base.status = facts.change.installs ? RevisionStatus::uninstalled : RevisionStatus::deployed;
  const io::Value record =
      services.helm().render(HelmCall::of(*upgrade, facts.id(), services.policy.timeout), base,
                             input, services.cluster.api);
  if (record.is_null()) return std::nullopt;
  read_payload(record, planned);
  return planned;
}

} // namespace reconcile
