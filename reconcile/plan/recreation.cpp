#include "reconcile/plan/write_guards.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "reconcile/explain/refusal.hpp"
#include "reconcile/plan/deletions.hpp"

namespace reconcile {
namespace {

bool can_be_made_again(const ObjectKey& key, const Inspection& inspection) {
  // Nobody knows what the operator of a custom object deletes with it.
  constexpr std::array groups{"", "apps", "batch", "rbac.authorization.k8s.io", "storage.k8s.io"};
  const io::Value& live = inspection.live.object(key);
  // A Secret's key may be a generated one, which Helm would not make the same again.
  return std::ranges::count(groups, key.group) > 0 && !key.holds_data() && key.kind != "Secret" &&
         inspection.wanted.objects.contains(key) && !live.is_null() && !is_kept(live) &&
         (key.kind == "StatefulSet" || deletions_with(key, inspection).size() == 1);
}

std::string effect_of_recreation(const ObjectKey& key, const Inspection& inspection) {
  const io::Value& live = inspection.live.object(key);
  if (key.kind == "Service") return "It can get another address.";
  if (key.kind == "Job") return "It runs again.";
  if (key.kind != "StatefulSet")
    return key.runs_pods() ? "Its pods stop until then." : "It is missing until then.";
  if (live["spec"]["selector"] == inspection.wanted.objects.at(key)["spec"]["selector"])
    return "Its pods and claims stay. The claims keep their old size and class.";
  return "Its pods and claims stay. Its selector changes, so it may not know the old pods: delete "
         "those afterwards, one at a time.";
}

} // namespace

Objects named_by_recreate(const Objects& objects, const ReleaseId& id, const Policy& policy) {
  const auto in = [&](const ObjectKey& key) { return key.ns.empty() ? id.ns : key.ns; };
  Objects named;
  for (const auto& entry : objects) {
    const ObjectKey& key = entry.first;
    const auto names_it = [&](const ObjectKey& each) {
      return (each.kind == io::lowercase(key.kind) || each.kind == key.resource()) &&
             each.name == key.name && in(each) == in(key);
    };
    if (std::ranges::any_of(policy.recreatable, names_it)) named.insert(entry);
  }
  return named;
}

Objects find_recreatable(const Step& step, const Inspection& inspection) {
  Objects found;
  if (!step.rehearsal) return found;
  for (const auto& write : step.rehearsal->rejected) {
    if (refusal_id(write.message) == FindingId("field-immutable") &&
        can_be_made_again(write.key, inspection))
      found[write.key] = inspection.live.object(write.key);
  }
  return found;
}

Fix way_past_immutable_field(const ObjectKey& key, const Objects& recreatable,
                             const ReleaseFacts& facts) {
  const std::string other_way = "Use values or a chart version that keep this field.";
  if (!recreatable.contains(key) || !facts.inspection)
    return other_way + " Deleting the object could destroy data, so --recreate does not do it.";
  io::Strings flags;
  for (const auto& [each, live] : recreatable) {
    flags.insert(flags.end(), {"--recreate", (each.ns.empty() ? "" : each.ns + "/") +
                                                 io::lowercase(each.kind) + "/" + each.name});
  }
  const Fix advice(fmt::format("{} Or have the object deleted, so that Helm makes it again. {}",
                               other_way, effect_of_recreation(key, *facts.inspection)));
  auto command = facts.change.command;
  if (!command) return advice + Fix(fmt::format("For that, add {}.", io::shell_command(flags)));
  command->words.insert(command->words.end(), flags.begin(), flags.end());
  return advice + Fix{*command};
}

Findings warn_of_recreation(const ReleaseFacts& facts) {
  Findings findings;
  if (!facts.inspection) return findings;
  for (const auto& [key, live] : facts.inspection->recreated) {
    findings.push_back(
        {.id = "object-recreated",
         .severity = Severity::warning,
         .message = fmt::format("{} is deleted, and Helm then makes it again. {}", key.text(),
                                effect_of_recreation(key, *facts.inspection))});
  }
  return findings;
}

} // namespace reconcile
