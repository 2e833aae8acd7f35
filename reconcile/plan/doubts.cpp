#include "reconcile/plan/write_guards.hpp"

#include <algorithm>

namespace reconcile {
namespace {

ObjectKey any_crd() {
  return {.kind = "CustomResourceDefinition", .group = "apiextensions.k8s.io"};
}

// A kind that sets limits for others, and words of the refusals that come from it.
constexpr auto limiting_kinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"LimitRange", " usage per "},
    {"LimitRange", "limit to request ratio"},
    {"LimitRange", "must specify"},
    {"ResourceQuota", " quota"},
    {"StorageClass", "must support resize"},
    {"Namespace", "violates PodSecurity"},
});

bool lists_any(const io::Value& list, const std::function<bool(const std::string&)>& is_meant) {
  return std::ranges::any_of(list.items(), [&](const io::Value& word) {
    return word.text() == "*" || is_meant(word.text());
  });
}

bool lets_change(const io::Value& rule, const ObjectKey& key) {
  // As in "policies" for a Policy.
  const std::string stem = io::lowercase(key.kind.substr(0, key.kind.size() - 1));
  const auto is_plural = [&](const std::string& word) {
    return word.starts_with(stem) && word.size() <= stem.size() + 3;
  };
  const auto changes = [&](const std::string& verb) {
    return verb == "update" || verb == "patch" || verb.starts_with("delete") ||
           (verb == "create" && key.is_crd());
  };
  return lists_any(rule["apiGroups"],
                   [&](const std::string& group) { return group == key.group; }) &&
         lists_any(rule["resources"], is_plural) && lists_any(rule["verbs"], changes);
}

// By the release's own RBAC objects. An account or a role from elsewhere may do anything.
bool may_change(const io::Value& runner, const ObjectKey& key, const Objects& release) {
  const io::Value& pod = runner["kind"].text() == "Pod" ? runner : runner["spec"]["template"];
  const std::string& account = pod["spec"]["serviceAccountName"].text();
  const auto find = [&](const std::string& kind, const std::string& name) {
    return std::ranges::find_if(release, [&](const auto& entry) {
      return entry.first.kind == kind && entry.first.name == name;
    });
  };
  if (!account.empty() && account != "default" && find("ServiceAccount", account) == release.end())
    return true;
  const auto is_account = [&](const io::Value& subject) {
    return subject["kind"].text() == "ServiceAccount" &&
           subject["name"].text() == (account.empty() ? "default" : account);
  };
  return std::ranges::any_of(release, [&](const auto& entry) {
    const io::Value& binding = entry.second;
    if (!entry.first.kind.ends_with("RoleBinding") ||
        std::ranges::none_of(binding["subjects"].items(), is_account))
      return false;
    const auto role = find(binding["roleRef"]["kind"].text(), binding["roleRef"]["name"].text());
    return role == release.end() || role->second.has("aggregationRule") ||
           std::ranges::any_of(role->second["rules"].items(),
                               [&](const io::Value& rule) { return lets_change(rule, key); });
  });
}

Objects with_hooks(const ReleaseFacts& facts, const Step& step) {
  Objects objects = facts.manifest_of(step).objects;
  for (const auto& hook : facts.hooks_of(step)) objects.emplace(hook.key, hook.object);
  return objects;
}

std::optional<std::string> hook_that_may_lift(const RejectedWrite& write, const ReleaseFacts& facts,
                                              const Step& step) {
  const Objects release = with_hooks(facts, step);
  const bool is_of_hook =
      !write.is_deletion && !facts.manifest_of(step).objects.contains(write.key);
  const std::string event = "pre-" + facts.hook_event_of(step.action);
  for (const auto& hook : facts.hooks_of(step)) {
    const bool may_be_first =
        is_of_hook ? hook.key != write.key : std::ranges::count(hook.events, event) > 0;
    if (!may_be_first || (hook.key.kind != "Job" && hook.key.kind != "Pod")) continue;
    if (may_change(hook.object, write.key, release) ||
        (write.key.is_custom() && may_change(hook.object, any_crd(), release)))
      return "the hook " + hook.key.text();
  }
  return std::nullopt;
}

std::optional<std::string> write_that_may_lift(const RejectedWrite& write,
                                               const ReleaseFacts& facts, const Step& step) {
  if (!facts.inspection || !step.rehearsal) return std::nullopt;
  const Inspection& inspection = *facts.inspection;
  const Objects& written = step.rehearsal->stored;
  for (const auto& [key, object] : with_hooks(facts, step)) {
    const auto is_its_refusal = [&, &kind = key.kind](const auto& entry) {
      return entry.first == kind && io::contains(write.message, entry.second);
    };
    if (key == write.key || std::ranges::none_of(limiting_kinds, is_its_refusal)) continue;
    const io::Value& stored = object_in(written, key);
    const io::Value& live = inspection.live.object(key);
    const bool stays = !stored.is_null() && stored["spec"] == live["spec"] &&
                       stored["allowVolumeExpansion"] == live["allowVolumeExpansion"] &&
                       stored["metadata"]["labels"] == live["metadata"]["labels"];
    if (!stays) return key.text();
  }
  return std::nullopt;
}

} // namespace

std::optional<std::string> what_may_lift(const RejectedWrite& write, const ReleaseFacts& facts,
                                         const Step& step) {
  if (!step.line) return std::nullopt;
  auto earlier = write_that_may_lift(write, facts, step);
  return earlier ? earlier : hook_that_may_lift(write, facts, step);
}

bool may_get_its_crd(const ObjectKey& hook, const ReleaseFacts& facts, const Step& step) {
  if (!step.line || !hook.is_custom()) return false;
  const Objects release = with_hooks(facts, step);
  return std::ranges::any_of(release, [&](const auto& entry) {
    return (entry.first.runs_pods() || entry.first.kind == "Job") &&
           may_change(entry.second, any_crd(), release);
  });
}

std::vector<ApiWrite> writes_to_try_again(const ReleaseFacts& facts, const Step& step) {
  std::vector<ApiWrite> writes;
  if (!step.line || !step.rehearsal || !facts.inspection) return writes;
  for (const auto& write : step.rehearsal->rejected) {
    if (!write.request.method.empty() && !write_that_may_lift(write, facts, step) &&
        hook_that_may_lift(write, facts, step))
      writes.push_back(write.request);
  }
  return writes;
}

} // namespace reconcile
