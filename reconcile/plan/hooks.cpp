#include "reconcile/plan/hooks.hpp"

#include <algorithm>
#include <ranges>

#include "reconcile/kube/readiness.hpp"
#include "reconcile/plan/health.hpp"

namespace reconcile {
namespace {

void add_hooks_at(const std::string& action, const Manifest& manifest, std::vector<Hook>& hooks) {
  for (const auto& hook : manifest.hooks) {
    if (hook.runs_at(action) && std::ranges::count(hooks, hook.key, &Hook::key) == 0)
      hooks.push_back(hook);
  }
}

bool is_task(const ObjectKey& key) { return key.kind == "Job" || key.kind == "Pod"; }

bool is_made_by_hook(const io::Value& live) {
  return !hook_settings_of(live).events.empty() && release_of_object(live).empty();
}

// A chart may give each run another name, and keep the Jobs that have succeeded as a log.
bool is_in_the_way(const Hook& hook, const io::Value& live, bool is_to_run, bool is_stuck) {
  if (hook.deleted_before || !is_made_by_hook(live) || is_kept(live)) return false;
  const bool has_failed =
      has_condition(live, "Failed") || live["status"]["phase"].text() == "Failed";
  return hook.deleted_after ||
         (is_task(hook.key) && (is_to_run || has_failed || is_stuck || hook.has_stopped_helm));
}

// Helm 3 cannot create the object again. Helm 4 cannot change it.
bool has_failed_on(const Revision& revision, const ObjectKey& key) {
  const std::string name = '"' + key.name + '"';
  const std::string& error = revision.description;
  return revision.status == RevisionStatus::failed &&
         (io::contains(error, name + " already exists") ||
          (io::contains(error, name + " is invalid") && io::contains(error, "field is immutable")));
}

} // namespace

std::vector<Hook> hooks_to_run(const ReleaseFacts& facts, const Inspection& inspection) {
  std::vector<Hook> hooks;
  if (!facts.runs_hooks()) return hooks;
  add_hooks_at(facts.hook_event_of(helm_action_of(facts.change.verb).value_or(Action::upgrade)),
               inspection.wanted, hooks);
  if (facts.change.is_by_helm_alone)
    add_hooks_at("rollback", inspection.manifests.at(facts.release.without_copies().base()->number),
                 hooks);
  return hooks;
}

std::vector<Hook> next_hooks_of(const Release& release, const IsClusterWide& is_cluster_wide) {
  std::vector<Hook> hooks;
  const auto has_policy = [](const Revision& each) {
    return io::contains(each.hooks_text(), "hook-delete-policy");
  };
  if (std::ranges::none_of(release.revisions, has_policy)) return hooks;
  const std::vector<int> writers = release.applied_revisions();
  for (const auto& revision : std::views::reverse(release.revisions)) {
    if (std::ranges::count(writers, revision.number) == 0) continue;
    const Manifest manifest = parse_manifest(revision.hooks_text(), release.id.ns, is_cluster_wide);
    for (const char* action : {"upgrade", "rollback", "delete"})
      add_hooks_at(action, manifest, hooks);
    if (!release.was_ever_deployed() || is_removed(release))
      add_hooks_at("install", manifest, hooks);
  }
  if (std::ranges::all_of(hooks, &Hook::deleted_before)) hooks.clear();
  for (auto& hook : hooks) hook.has_stopped_helm = has_failed_on(*release.newest(), hook.key);
  return hooks;
}

LeftHooks find_left_hooks(const std::vector<Hook>& to_run, const std::vector<Hook>& next,
                          const LiveState& live, const std::set<ObjectKey>& unstarted) {
  LeftHooks left;
  for (const auto* hooks : {&to_run, &next}) {
    for (const auto& hook : *hooks) {
      const io::Value& object = live.object(hook.key);
      const bool is_stuck = unstarted.contains(hook.key);
      if (is_in_the_way(hook, object, hooks == &to_run, is_stuck))
        left.in_the_way[hook.key] = object;
      if (is_made_by_hook(object) && is_running_task(object) && !is_stuck)
        left.running[hook.key] = object;
    }
  }
  return left.in_the_way.empty() ? LeftHooks() : left;
}

LeftHooks left_hooks_of(const ReleaseFacts& facts) {
  if (!facts.inspection || facts.change.is_by_helm_alone) return {};
  const Inspection& inspection = *facts.inspection;
  return find_left_hooks(hooks_to_run(facts, inspection), inspection.next_hooks, inspection.live,
                         facts.unstarted_hooks);
}

Finding left_hooks_finding(const ReleaseId& id, const LeftHooks& left) {
  const bool runs = !left.running.empty();
  io::Strings names;
  Fix fix(runs ? "Try again when it has ended. If it cannot end, and it is safe to stop it:"
               : "Remove it:");
  for (const auto& [key, live] : runs ? left.running : left.in_the_way) {
    names.push_back(key.text());
    if (runs)
      fix = fix + Fix{kubectl_command({"-n", key.ns.empty() ? id.ns : key.ns, "delete",
                                       key.resource() + "/" + key.name})};
  }
  return {.id = "hook-left-over",
          .subject = id.text(),
          .message = runs ? "A hook of an earlier Helm has not ended. The next Helm would fail on "
                            "what that run has left."
                          : "A hook has left an object that Helm does not delete. Helm will fail "
                            "when it runs that hook again.",
          .evidence = io::join(names, ", "),
          .fix = runs ? fix : fix + Fix{own_command({"repair", id.text()})},
          .fault = io::Fault::busy};
}

Findings guard_running_hooks(const ReleaseFacts& facts) {
  const LeftHooks left = left_hooks_of(facts);
  return left.running.empty() ? Findings() : Findings{left_hooks_finding(facts.id(), left)};
}

io::Strings hooks_at(const std::string& action, const Revision& revision, const ReleaseId& id) {
  io::Strings names;
  for (const auto& [key, hook] :
       parse_manifest(revision.hooks_text(), id.ns).hook_objects_at(action))
    names.push_back(key.text());
  return names;
}

Findings warn_of_install_hooks(const Release& release) {
  if (release.newest() == nullptr || release.was_ever_deployed() || is_removed(release)) return {};
  const io::Strings hooks = hooks_at("install", *release.last_attempt(), release.id);
  if (hooks.empty()) return {};
  return {{.id = "hooks-skipped",
           .severity = Severity::warning,
           .message = "The first install did not finish. An upgrade does not run the chart's "
                      "install hooks, not even with --install.",
           .evidence = io::join(hooks, ", "),
           .fix = {"To have them run, do this first, and then install again:",
                   own_command({"repair", release.id.text(), "--strategy", "forget"})}}};
}

} // namespace reconcile
