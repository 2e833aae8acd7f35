#include "reconcile/plan/steps.hpp"

#include <algorithm>
#include <fmt/core.h>
#include <functional>

#include "reconcile/helm/mark.hpp"
#include "reconcile/plan/hooks.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/plan/record_copies.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

// The steps, in one order for every change.
class Recipe {
 public:
  Recipe(const ReleaseFacts& facts, const Policy& policy)
      : facts_(facts), policy_(policy), real_(facts.release.without_copies()),
        activity_(facts.activity.value_or(Activity())) {}

  Steps write() {
    const bool is_current = facts_.assessment.state == ReleaseState::current;
    if (facts_.upgrades() && facts_.target() != nullptr && !facts_.chart) return {};
    const bool may_change = !facts_.stays() || is_current;
    add_hook_removal();
    if (facts_.change.verb == Verb::forget) {
      steps_.push_back({Action::forget, "Keep a copy of Helm's records, and delete them"});
    } else if (may_change) {
      add_changes();
    }
    if (facts_.change.is_by_helm_alone) steps_ = by_helm_alone(steps_, facts_, policy_);
    // A mark and saved settings would go with the release.
    if (facts_.change.verb != Verb::forget && !facts_.uninstalls()) {
      add_mark();
      if (may_change) add_kept_settings();
    }
    if (may_change) add_verification();
    add_held_job();
    add_preparation();
    if (should_ask_owner(facts_)) {
      steps_.push_back(
          {Action::ask_owner, facts_.owner.kind == Owner::Kind::fleet
                                  ? "Ask Fleet to deploy it again, and wait for the result"
                                  : "Ask Rancher to try again"});
    }
    return std::move(steps_);
  }

 private:
  void add(const Steps& more) { steps_.insert(steps_.end(), more.begin(), more.end()); }
  void add_first(const Steps& more) { steps_.insert(steps_.begin(), more.begin(), more.end()); }

  // First, while the release still shows that there is work to do.
  void add_hook_removal() {
    const Objects left = left_hooks_of(facts_).in_the_way;
    if (left.empty()) return;
    steps_.push_back({Action::remove_hook,
                      fmt::format("Delete {} that an earlier hook has left in Helm's way",
                                  io::counted(left.size(), "object")),
                      0, left});
  }

  void add_changes() {
    add(put_away_copies(facts_.release));
    // A rollback ignores a pending revision, which meanwhile keeps other Helms out.
    if (!facts_.rolls_back()) add_mark_failed(*real_.newest());
    if (facts_.runs_helm()) {
      add_helm_step();
    } else if (facts_.inspection) {
      add(removal_of(orphans_of(facts_, *facts_.inspection, policy_).removable));
    }
    if (facts_.rolls_back() && !facts_.owner.uninstalls_failed_release()) {
      for (const auto& revision : real_.revisions) add_mark_failed(revision);
    }
    // Last, since the history then no longer tells of their objects. A rollback does this itself.
    if (facts_.stays() || facts_.upgrades()) {
      for (const auto& revision : real_.also_deployed) add_mark_superseded(revision);
    }
    if (!facts_.runs_helm()) add(rewrite_base(facts_.release, facts_.change.apis));
  }

  Step helm_step() const {
    if (facts_.rolls_back()) return rollback_step(*facts_.rollback_to());
    if (facts_.uninstalls()) {
      const auto& line = facts_.change.line;
      return {Action::uninstall,
              fmt::format("Uninstall the release{}, and {} its history",
                          facts_.runs_hooks() ? "" : " without its delete hooks",
                          line && line->is_on("--keep-history") ? "keep" : "delete")};
    }
    if (facts_.target() != nullptr)
      return {Action::upgrade, "Upgrade to " + facts_.target()->version.text()};
    return {Action::upgrade,
            facts_.change.installs ? "Install it with Helm" : "Upgrade it with Helm"};
  }

  void add_helm_step() {
    Step step = helm_step();
    step.line = facts_.change.line;
    step.method = apply_method_for(facts_);
    step.runs_hooks = facts_.runs_hooks();
    if (!facts_.inspection) return steps_.push_back(std::move(step));

    const Inspection& inspection = *facts_.inspection;
    step.objects =
        without(objects_to_compare(facts_, inspection, policy_), inspection.wanted.objects);
    step.shown = history_to_show(facts_, inspection, policy_);
    if (!inspection.recreated.empty())
      steps_.push_back({Action::recreate,
                        fmt::format("Delete {}, for Helm to make again",
                                    io::counted(inspection.recreated.size(), "object")),
                        0, inspection.recreated});
    steps_.push_back(std::move(step));
  }

  void add_mark_failed(const Revision& revision) {
    if (!is_pending(revision.status)) return;
    steps_.push_back({Action::mark_failed,
                      fmt::format("Mark the abandoned revision {} as {}", revision.number,
                                  name_of(facts_.owner.status_of_abandoned())),
                      revision.number});
  }

  void add_mark_superseded(const Revision& revision) {
    steps_.push_back({Action::mark_superseded,
                      fmt::format("Mark revision {} as superseded", revision.number),
                      revision.number});
  }

  // Without it, `undo` would take an earlier run for the last one.
  void add_mark() {
    if (steps_.empty()) return;
    const Revision& newest = *real_.newest();
    const auto earlier = Mark::on(newest.number, newest.labels);
    if (facts_.change.target_set.empty() || facts_.change.installs ||
        (earlier && earlier->target_set == facts_.change.target_set) ||
        std::ranges::none_of(steps_, std::mem_fn(&Step::ignores_pending)))
      return;
    add_first({{Action::mark_run,
                fmt::format("Label revision {}, so that `undo` can find this run", newest.number),
                newest.number}});
  }

  void add_kept_settings() {
    const std::string_view settings = rancher::kept_settings_of(facts_.id());
    // A listing does not show whether there are any, but the script can look.
    const bool may_have_some = activity_.has_settings_to_keep || activity_.has_saved_settings ||
                               (real_.is_from_listing && !settings.empty());
    const bool saves = may_have_some && last_helm_step(steps_) != nullptr;
    if (saves) add_first({{Action::save_settings, fmt::format("Save {}", settings)}});
    if (saves || (activity_.has_saved_settings && facts_.stays()))
      steps_.push_back(
          {Action::restore_settings, fmt::format("Put {} back where they are empty", settings)});
  }

  // A pending revision does not keep helm-controller out. It would uninstall the release.
  void add_held_job() {
    const Owner& owner = facts_.owner;
    const std::string chart = fmt::format("the HelmChart {}/{}", owner.ns, owner.name);
    const bool writes = last_helm_step(steps_) != nullptr ||
                        std::ranges::any_of(steps_, std::mem_fn(&Step::ignores_pending));
    const bool holds = writes && owner.has_helm_chart();
    if (holds)
      add_first(
          {{Action::hold_job,
            fmt::format("Hold {} and its Job, so that they run no Helm during this work", chart)}});
    if (holds || owner.is_held || owner.job.state == HelmJob::State::held)
      steps_.push_back({Action::resume_job, fmt::format("Release {} and its Job", chart)});
  }

  void add_preparation() {
    if (facts_.has_new_namespace)
      add_first({{Action::create_namespace, "Create the namespace " + facts_.id().ns}});
    if (facts_.inspection) {
      const Objects crds = crds_to_create(facts_, *facts_.inspection);
      if (!crds.empty())
        add_first({{Action::create_crds,
                    fmt::format("Create {} first, so that Helm can read the manifest",
                                io::counted(crds.size(), "CRD")),
                    0, crds}});
    }
    if (!facts_.chart || !facts_.upgrades()) return;
    const Revision& good = *real_.last_good();
    const bool is_known = !real_.is_from_listing || good.status == RevisionStatus::deployed;
    add_first(
        {{Action::pull, fmt::format("Use the chart from {} (SHA-256 {}, verified)",
                                    facts_.chart->source, facts_.chart->sha256.substr(0, 12))},
         {Action::get_values,
          is_known ? fmt::format("Keep the values of revision {}", good.number)
                   : "Keep the values of the last deployed revision",
          is_known ? good.number : 0}});
  }

  void add_verification() {
    if (facts_.uninstalls()) {
      if (policy_.wait && !facts_.change.line)
        steps_.push_back({Action::verify, "Wait until its objects are gone"});
      return;
    }
    if (facts_.runs_helm()) {
      steps_.push_back(
          {Action::verify, policy_.wait
                               ? "Check the version, the values, the objects and their readiness"
                               : "Check the version, the values and the objects"});
      return;
    }
    // Our earlier work is not done until it is ready, whatever Helm has recorded.
    if (facts_.stays() && policy_.wait && facts_.change.finishes_our_work &&
        !should_ask_owner(facts_) && !activity_.unready_workloads.empty())
      steps_.push_back({Action::verify, "Wait for the workloads to be ready"});
  }

  const ReleaseFacts& facts_;
  const Policy& policy_;
  Release real_;
  Activity activity_;
  Steps steps_;
};

} // namespace

Step rollback_step(const Revision& to) {
  return {
      Action::rollback,
      fmt::format(fmt::runtime(was_deployed(to) ? "Roll back to revision {} ({})"
                                                : "Deploy revision {} ({}) from its own record"),
                  to.number, to.version),
      to.number};
}

Steps removal_of(const Objects& orphans) {
  if (orphans.empty()) return {};
  return {{Action::remove,
           fmt::format("Delete {} that an unfinished attempt left behind",
                       io::counted(orphans.size(), "object")),
           0, orphans}};
}

Steps steps_for(const ReleaseFacts& facts, const Policy& policy) {
  return Recipe(facts, policy).write();
}

} // namespace reconcile
