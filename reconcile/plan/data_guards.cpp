#include "reconcile/plan/data_guards.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/unused_claims.hpp"

namespace reconcile {
namespace {

using Route = Deletion::Route;

const std::string& uid_of(const LiveObject& live) { return live.object["metadata"]["uid"].text(); }

// One step's deletions.
class DeletionGuard {
 public:
  DeletionGuard(const Step& step, const Inspection& inspection, const std::optional<Effect>& effect,
                const Policy& policy)
      : inspection_(inspection), effect_(effect), policy_(policy),
        step_(step.deletes() ? "recovery" : name_of(step.action)) {}

  std::optional<Finding> check(const Deletion& deletion, const WantedBy& wanted_by) {
    if (auto finding = check_move(deletion, wanted_by)) return finding;
    if (deletion.key.is_crd()) return check_crd(deletion);
    if (!deletion.key.holds_data()) return std::nullopt;
    const ObjectKey& key = deletion.key;
    const bool allowed = is_deletion_allowed(key, inspection_.id, policy_);
    return Finding{
        .id = "data-deletion",
        .severity = allowed ? Severity::warning : Severity::blocker,
        .message = fmt::format("The {} {} delete {}, with all its data.{}", step_,
                               allowed ? "will" : "would", key.text(), reason_for(deletion)),
        .fix = allowed
                   ? Fix()
                   : way_to_keep(deletion) + fmt::format("If you want to delete the data, add {}.",
                                                         flags_to_allow({key}))};
  }

  std::optional<Finding> warn_of_empty_crds() const {
    if (empty_crds_.empty()) return std::nullopt;
    return Finding{.id = "crd-deletion",
                   .severity = Severity::warning,
                   .message = fmt::format("The {} deletes {} without objects.", step_,
                                          io::counted(empty_crds_.size(), "CRD")),
                   .evidence = io::join(empty_crds_, ", ")};
  }

 private:
  std::optional<Finding> check_move(const Deletion& deletion, const WantedBy& wanted_by) const {
    if (deletion.route != Route::dropped) return std::nullopt;
    const LiveObject& live = inspection_.live.objects.at(deletion.key);
    const auto wanted = wanted_by.find(uid_of(live));
    const std::string other = wanted == wanted_by.end() ? live.release() : wanted->second.text();
    if (other.empty() || other == inspection_.id.text()) return std::nullopt;
    return Finding{.id = "object-moved",
                   .message = fmt::format("{} moves to the release {}, but the {} of this release "
                                          "would delete it.",
                                          deletion.key.text(), other, step_),
                   .fix = way_to_keep(deletion)};
  }

  std::optional<Finding> check_crd(const Deletion& deletion) {
    const std::string name = io::printable_line(deletion.key.name);
    const auto live = inspection_.live.objects.find(deletion.key);
    const auto count =
        live == inspection_.live.objects.end() ? std::nullopt : live->second.instances;
    if (count == 0) {
      empty_crds_.push_back(name);
      return std::nullopt;
    }
    const bool allowed = std::ranges::count(policy_.deletable_crds, deletion.key.name) > 0;
    return Finding{
        .id = "crd-deletion",
        .severity = allowed ? Severity::warning : Severity::blocker,
        .message =
            fmt::format("The {} {} delete the CRD {} and {}.{} No rollback brings objects back.",
                        step_, allowed ? "will" : "would", name,
                        count ? "its " + io::counted(*count, "object")
                              : "its objects, which could not be counted",
                        reason_for(deletion)),
        .fix =
            allowed
                ? Fix()
                : fmt::format(
                      "Check the target. If you want to delete them, add --allow-crd-deletion {}.",
                      io::shell_quote(name)) +
                      way_to_keep(deletion)};
  }

  std::string reason_for(const Deletion& deletion) const {
    const std::string cause = deletion.cause.text();
    switch (deletion.route) {
      case Route::hook: return " It is a hook, and Helm deletes a hook's object each time it runs.";
      case Route::left_by_hook: return " A hook has left it, and it is in Helm's way.";
      case Route::dependent: return " Kubernetes deletes it together with " + cause + ".";
      case Route::scale_down: return " " + cause + " gets fewer pods, and has whenScaled: Delete.";
      case Route::recreated:
      case Route::dropped: break;
    }
    return {};
  }

  // A claim that is only kept is of no use to a workload that goes on without it.
  Fix way_to_keep(const Deletion& deletion) const {
    Fix keep = way_to_prevent(deletion);
    if (!effect_ || deletion.key.kind != "PersistentVolumeClaim") return keep;
    for (const auto& left : claims_left_by(*effect_)) {
      if (left.claim != deletion.key || !left.successor) continue;
      return way_to_keep_in_use(left, *effect_) +
             "The next step only saves the claim from deletion. It does not mount it." + keep;
    }
    return keep;
  }

  Fix way_to_prevent(const Deletion& deletion) const {
    constexpr const char* other_chart = "To keep it, use values or a chart version in which ";
    switch (deletion.route) {
      case Route::hook:
      case Route::left_by_hook:
        return fmt::format("{}it is not a hook. No annotation protects a hook's object.",
                           other_chart);
      case Route::scale_down:
        return fmt::format("{}it keeps its number of pods, or whenScaled is Retain.", other_chart);
      case Route::dependent:
        if (deletion.cause.holds_data() && !deletion.cause.is_crd())
          return {"To keep it, keep its owner:", keep_command(deletion.cause, inspection_)};
        if (deletion.cause.kind == "StatefulSet") {
          return {
              "To keep it:",
              kubectl_for(
                  deletion.cause, inspection_, "patch",
                  {"--type=merge", "-p",
                   R"({"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}})"})};
        }
        return {"To keep it, remove its ownerReferences:",
                kubectl_for(deletion.key, inspection_, "patch",
                            {"--type=merge", "-p", R"({"metadata":{"ownerReferences":null}})"})};
      case Route::recreated:
      case Route::dropped: break;
    }
    return {"To keep it:", keep_command(deletion.key, inspection_)};
  }

  const Inspection& inspection_;
  const std::optional<Effect>& effect_;
  const Policy& policy_;

  std::string step_;
  io::Strings empty_crds_;
};

} // namespace

void add_wanted_objects(WantedBy& wanted_by, const ReleaseFacts& facts) {
  if (!facts.inspection) return;
  for (const auto& [key, live] : facts.inspection->live.objects) {
    if (facts.inspection->wanted.objects.contains(key) && !uid_of(live).empty())
      wanted_by.emplace(uid_of(live), facts.id());
  }
}

Findings guard_deletions(const Step& step, const ReleaseFacts& facts,
                         const std::optional<Effect>& effect, const WantedBy& wanted_by,
                         const Policy& policy) {
  const auto deletions = deletions_of(step, facts);
  if (deletions.empty() || !facts.inspection) return {};
  const Inspection& inspection = *facts.inspection;

  Findings findings;
  DeletionGuard guard(step, inspection, effect, policy);
  for (const auto& deletion : deletions) {
    if (auto finding = guard.check(deletion, wanted_by)) findings.push_back(std::move(*finding));
  }
  if (auto finding = guard.warn_of_empty_crds()) findings.push_back(std::move(*finding));
  return with_subject(inspection.id.text(), findings);
}

Command kubectl_for(const ObjectKey& key, const Inspection& inspection, const std::string& verb,
                    const io::Strings& rest) {
  io::Strings words{"-n", key.ns.empty() ? inspection.id.ns : key.ns, verb,
                    key.resource() + "/" + key.name};
  words.insert(words.end(), rest.begin(), rest.end());
  return kubectl_command(words);
}

Command keep_command(const ObjectKey& key, const Inspection& inspection) {
  return kubectl_for(key, inspection, "annotate", {"--overwrite", "helm.sh/resource-policy=keep"});
}

} // namespace reconcile
