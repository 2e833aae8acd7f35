#include "reconcile/plan/write_guards.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/explain/refusal.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/advice.hpp"
#include "reconcile/plan/changes.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/recovery.hpp"

namespace reconcile {
namespace {

using io::Value;

// Whether the refusal may be only for the lack of something in `from`: the object's CRD, or an
// object that the server names, such as its namespace or its service account.
bool is_waiting_for(const RejectedWrite& write, const Prerequisites& from) {
  const auto is_named = [&](const auto& entry) {
    const std::string& name = entry.first.name;
    return entry.first != write.key && (io::contains(write.message, '"' + name + "\" not found") ||
                                        io::contains(write.message, "name " + name + " was found"));
  };
  return from.may_bring_crd_of(write.key) || std::ranges::any_of(from.written, is_named) ||
         (from.repairs_webhook && io::contains(write.message, "failed calling webhook"));
}

bool lacks_right(const RejectedWrite& write) {
  return write.status == 403 && io::contains(write.message, "\" cannot ");
}

// The server has judged our request, and not the object. The rights of the user's own Helm line are
// checked in no other way.
bool is_unanswered(const RejectedWrite& write, const Step& step) {
  return io::contains(write.message, "does not support dry run") ||
         (lacks_right(write) && !step.line);
}

Fix way_past_stored_version(const RejectedWrite& write, const ReleaseFacts& facts,
                            const Inspection& inspection) {
  const Value& crd = inspection.live.object(write.key);
  const Value& wanted = object_in(inspection.wanted.objects, write.key);
  for (const auto& version : crd["spec"]["versions"].items()) {
    const auto is_same = [&](const Value& other) { return other["name"] == version["name"]; };
    if (!version["storage"].is_true() ||
        std::ranges::none_of(wanted["spec"]["versions"].items(), is_same))
      continue;
    const std::string& name = version["name"].text();
    return {
        fmt::format("Write each of its objects again, which stores it as {}. Then tell the CRD so:",
                    name),
        kubectl_command({"annotate", write.key.name, "--all", "--all-namespaces", "--overwrite",
                         "helm-reconcile/stored-as=" + name}),
        kubectl_for(write.key, inspection, "patch",
                    {"--subresource=status", "--type=merge", "-p",
                     R"({"status":{"storedVersions":[")" + name + "\"]}}"})};
  }
  if (facts.rolls_back()) {
    const Revision& attempt = *facts.release.last_attempt();
    const bool can_finish = !was_deployed(attempt) && facts.rollback_to()->number != attempt.number;
    return Fix("Kubernetes cannot go back to before that version. Upgrade to a chart version whose "
               "CRD still has it.") +
           (can_finish ? way_to_finish(facts.release, "Or finish the upgrade that brought it")
                       : Fix());
  }
  return "First upgrade to a chart version whose CRD has both the old and the new version, and "
         "stores the new one. Then run this command again.";
}

Finding refuse_write(const RejectedWrite& write, const Inspection& inspection,
                     const Policy& policy) {
  const Mask& mask = inspection.mask;
  const std::string object = write.key.text();
  Finding finding{.id = refusal_id(write.message).value_or(FindingId("write-rejected")),
                  .severity = policy.ignore_rejected_writes ? Severity::warning : Severity::blocker,
                  .evidence = io::printable_line(mask(write.message))};
  if (write.webhook) {
    finding.id = "webhook-no-endpoints";
    finding.message =
        fmt::format("The admission webhook {} does not answer, so Helm could not write {}.",
                    write.webhook->name, object);
    finding.fix = way_past_dead_webhook(*write.webhook);
  } else if (lacks_right(write)) {
    finding.id = "permission-denied";
    finding.message =
        fmt::format("This account may not write {}, so Helm would stop halfway.", object);
    finding.fix = "Ask for this right to be added to the account's Role.";
  } else if (write.address_holder || finding.id == "address-taken") {
    finding.id = "address-taken";
    finding.message =
        fmt::format("{} asks for an address that {} has.", object,
                    write.address_holder ? write.address_holder->text() : "another Service");
    finding.fix = "Choose another address. Or free this one first, in an upgrade of its own: Helm "
                  "deletes an old Service only after it has made the new one.";
  } else if (finding.id == "claim-resize") {
    finding.message = fmt::format("The size of {} cannot be changed in this way.", object);
    finding.fix = "Set the size back. A claim never shrinks. It grows only if it is bound, and "
                  "its StorageClass has allowVolumeExpansion.";
  } else if (write.status == 409 && !inspection.wanted.objects.contains(write.key)) {
    finding.id = "hook-left-over";
    finding.message = fmt::format("The hook {} exists already, so Helm cannot create it.", object);
    finding.fix = "Add before-hook-creation to its helm.sh/hook-delete-policy in the chart. Or "
                  "delete it yourself, if nothing needs it.";
  } else if (finding.id == "field-immutable") {
    finding.message = fmt::format("A field of {} would change that cannot be changed.", object);
  } else if (finding.id == "crd-stored-version") {
    finding.message =
        fmt::format("{} would lose a version in which its objects may be stored.", object);
  } else if (finding.id == "duplicate-list-key") {
    finding.message = fmt::format("{} has two entries with one name in a list, such as `env`. "
                                  "Helm cannot patch it.",
                                  object);
    finding.fix = "Use values or a chart version in which each name appears only once.";
  } else if (finding.id == "namespace-terminating") {
    finding.message = fmt::format("The namespace of {} is being deleted.", object);
    finding.fix = {"Try again when it is gone. This shows what holds it:", own_command({"doctor"})};
  } else {
    finding.id = "write-rejected";
    finding.message = fmt::format("The API server refuses {} in a dry run.", object);
    finding.fix = "Correct what the server names. If you know that the real write would pass, add "
                  "--ignore-rejected-writes.";
  }
  return finding;
}

// The same, where the run itself may lift it.
Finding as_doubt(Finding refusal, const RejectedWrite& write, const std::string& lifted_by) {
  refusal.severity = Severity::warning;
  refusal.message =
      fmt::format("The API server refuses {} now, but {} comes first and may change that.",
                  write.key.text(), lifted_by);
  refusal.fix = {};
  return refusal;
}

Finding refuse_deletion(const RejectedWrite& write, const Inspection& inspection, bool goes_on) {
  return {.id = "write-rejected",
          .severity = goes_on ? Severity::warning : Severity::blocker,
          .message =
              fmt::format("The API server refuses to delete {} in a dry run.", write.key.text()),
          .evidence = io::printable_line(inspection.mask(write.message)),
          .fix = {"Correct what the server names. Or let the object stay:",
                  keep_command(write.key, inspection)}};
}

std::string kinds_of(const Objects& objects) {
  std::set<std::string> kinds;
  for (const auto& [key, object] : objects)
    kinds.insert(key.kind + " in " + object["apiVersion"].text());
  return io::printable_line(io::join({kinds.begin(), kinds.end()}, ", "));
}

Finding refuse_unknown_kinds(const Objects& objects) {
  return {.id = "kind-unknown",
          .message = "The chart has a kind that this cluster does not serve.",
          .evidence = kinds_of(objects),
          .fix =
              "Add the chart that brings its CRD as an earlier target, or choose a chart version "
              "for this Kubernetes."};
}

// Why Helm has stopped, in its own words.
Finding refuse_as_helm_does(const Step& step, const std::string& error, const ReleaseFacts& facts) {
  const auto id = refusal_id(error);
  Finding finding{.id = id.value_or(FindingId("render-failed")),
                  .message =
                      fmt::format("Helm's rehearsal of the {} fails on this cluster, with the "
                                  "release's values.",
                                  name_of(step.action)),
                  .evidence = facts.mask()(error),
                  .fix = "Correct what Helm names, or choose a version that suits these values."};
  if (lost_the_race(error)) {
    return {.id = "helm-pending",
            .message = "Another Helm has just begun to change this release.",
            .fix = "Try again when it has finished.",
            .fault = io::Fault::busy};
  }
  if (facts.change.is_by_helm_alone && step.action == Action::rollback) {
    finding.id = "rollback-failed";
    finding.message = "A script has to roll this release back first, and Helm fails at that.";
    finding.fix = {"This needs no such rollback:", next_command({"apply"})};
  } else if (!id && facts.inspection && !step.line) {
    // The chart renders and nothing is refused. Most often, that is a passing fault of the API.
    finding.id = "helm-error";
    finding.fix =
        "Try again. If Helm says the same, check the API server's health and what Helm names.";
    finding.fault = io::Fault::connection;
  }
  return finding;
}

Finding not_checked(const std::string& message, const io::Strings& objects) {
  return {.id = "check-not-run",
          .severity = Severity::warning,
          .message = message,
          .evidence = io::join(objects, ", ")};
}

bool is_new_api(const ObjectKey& key, const Value& object, const Inspection& inspection) {
  const Value& live = inspection.live.object(key);
  if (live.is_null()) return key.is_crd() || key.kind == "APIService";
  return key.is_crd() &&
         std::ranges::any_of(object["spec"]["versions"].items(), [&](const Value& version) {
           return version["served"].is_true() &&
                  !item_named(live["spec"]["versions"], version["name"].text())["served"].is_true();
         });
}

// Charts whose CRDs are too large for Helm's record install them in this way.
bool has_job_that_writes_crds(const Objects& objects, const std::vector<Hook>& hooks) {
  const auto is_for_crds = [](const Value& rule) {
    return std::ranges::any_of(rule["resources"].items(),
                               [](const Value& resource) {
                                 return resource.text() == "customresourcedefinitions";
                               }) &&
           std::ranges::any_of(rule["verbs"].items(), [](const Value& verb) {
             return verb.text() == "create" || verb.text() == "*";
           });
  };
  return std::ranges::any_of(hooks, [](const Hook& hook) { return hook.key.kind == "Job"; }) &&
         std::ranges::any_of(objects, [&](const auto& entry) {
           return entry.first.kind == "ClusterRole" &&
                  std::ranges::any_of(entry.second["rules"].items(), is_for_crds);
         });
}

// Rancher's charts, for one, refuse to render until their CRDs are served.
WriteCheck judge_unrendered(const ReleaseFacts& facts, const Step* step,
                            const Prerequisites& earlier) {
  if (step == nullptr || !step->rehearsal || step->rehearsal->error.empty()) return {};
  // A chart that does not render can still quote what `lookup` found in its Secrets.
  Mask mask = facts.mask();
  mask.add_objects(parse_manifest(facts.release.base()->manifest, facts.id().ns).objects);
  const std::string error = mask(step->rehearsal->error);
  if (facts.change.is_by_helm_alone || !earlier.adds_api)
    return {{refuse_as_helm_does(*step, error, facts)}};
  return {{not_checked("The chart does not render yet, and may need the CRDs of an earlier release "
                       "in this plan. So its changes are not shown. All guards run on it after "
                       "that release, and can still stop it then.",
                       {error})},
          true};
}

// Sorts what was refused into blockers, and what could not be judged yet.
class WriteGuard {
 public:
  WriteGuard(const ReleaseFacts& facts, const Inspection& inspection, const Prerequisites& earlier,
             const Prerequisites& own, const Policy& policy)
      : facts_(facts), inspection_(inspection), earlier_(earlier), own_(own), policy_(policy) {}

  void check_kinds(const Step* step) {
    // What an install makes before it reads its chart.
    const Objects prepared =
        step != nullptr && step->rehearsal ? step->rehearsal->prepared : Objects();
    Objects unknown;
    for (const auto& [key, object] : inspection_.unknown_kinds) {
      const bool is_hook = !inspection_.wanted.objects.contains(key);
      if (earlier_.may_bring_crd_of(key)) {
        checked_later_.push_back(key.text());
      } else if (has_crd_of(key, is_hook ? own_.written : prepared) ||
                 (is_hook && step != nullptr && may_get_its_crd(key, facts_, *step))) {
        unchecked_.push_back(key.text()); // Helm reads a hook only when it runs.
      } else {
        unknown.emplace(key, object);
      }
    }
    Objects removed;
    for (const auto& [key, object] : inspection_.removed_apis) {
      if (!has_crd_of(key, earlier_.written)) {
        removed.emplace(key, object);
      } else if (!inspection_.unknown_kinds.contains(key)) {
        checked_later_.push_back(key.text());
      }
    }
    if (!unknown.empty()) findings_.push_back(refuse_unknown_kinds(unknown));
    if (!removed.empty()) findings_.push_back(removed_apis_finding(facts_.id(), kinds_of(removed)));
  }

  void check(const Step& step) {
    append(findings_, guard_ownership(facts_, inspection_, step));
    if (!step.rehearsal) return;
    // Helm stops at the first trouble that it meets, and the checks above name them all.
    const bool is_explained =
        !findings_.empty() || !checked_later_.empty() || !facts_.denied_permissions.empty();
    if (!step.rehearsal->error.empty() && !is_explained)
      findings_.push_back(refuse_as_helm_does(step, step.rehearsal->error, facts_));

    const Objects recreatable = find_recreatable(step, inspection_);
    append(findings_, guard_overwritten(*step.rehearsal, facts_.id()));
    for (const auto& write : step.rehearsal->rejected) {
      if (write.is_deletion && !is_unanswered(write, step)) {
        // Helm 3 goes on, and Helm 4 fails once it has applied the rest.
        findings_.push_back(refuse_deletion(write, inspection_,
                                            policy_.ignore_rejected_writes ||
                                                (step.line && facts_.helm.major < 4)));
      } else if (is_waiting_for(write, earlier_)) {
        checked_later_.push_back(write.key.text());
      } else if (is_waiting_for(write, own_) || is_unanswered(write, step)) {
        if (std::ranges::count(unchecked_, write.key.text()) == 0)
          unchecked_.push_back(write.key.text());
      } else {
        findings_.push_back(refusal_of(write, step, recreatable));
      }
    }
  }

  WriteCheck result() const {
    Findings findings = each_once(findings_);
    const bool is_script = facts_.change.is_by_helm_alone;
    if (!checked_later_.empty()) {
      findings.push_back(
          not_checked(fmt::format("These objects need an earlier step of this plan, so {}.",
                                  is_script ? "the release was not checked in full"
                                            : "the release is checked again after that step"),
                      checked_later_));
    }
    // A missing permission has a finding of its own.
    if (!unchecked_.empty() && facts_.denied_permissions.empty()) {
      findings.push_back(not_checked(
          "The API server cannot try these objects before the real write, "
          "most often because they need a CRD, a namespace or another object that comes with them.",
          unchecked_));
    }
    if (is_script && earlier_.adds_api && facts_.upgrades()) {
      findings.push_back(
          not_checked("An earlier release of this script may add an API. Then this chart may "
                      "render differently. `apply` checks it again then, and a script cannot.",
                      {}));
    }
    return {findings, !checked_later_.empty()};
  }

 private:
  Finding refusal_of(const RejectedWrite& write, const Step& step,
                     const Objects& recreatable) const {
    Finding finding = refuse_write(write, inspection_, policy_);
    if (finding.id == "field-immutable")
      finding.fix = way_past_immutable_field(write.key, recreatable, facts_);
    if (finding.id == "crd-stored-version")
      finding.fix = way_past_stored_version(write, facts_, inspection_);
    const auto lifter = lacks_right(write) ? std::nullopt : what_may_lift(write, facts_, step);
    return lifter ? as_doubt(finding, write, *lifter) : finding;
  }

  const ReleaseFacts& facts_;
  const Inspection& inspection_;
  const Prerequisites& earlier_;
  const Prerequisites& own_;
  const Policy& policy_;
  Findings findings_;
  io::Strings checked_later_;
  io::Strings unchecked_;
};

} // namespace

Fix way_past_dead_webhook(const WebhookEntry& webhook) {
  const auto set_policy = [&](const char* policy) {
    const std::string patch = fmt::format(
        R"({{"webhooks":[{{"name":"{}","failurePolicy":"{}"}}]}})", webhook.name, policy);
    return kubectl_command({"patch", webhook.kind, webhook.configuration, "-p", patch});
  };
  return {"Bring the webhook back. Or let writes pass unchecked for now:", set_policy("Ignore"),
          "After the upgrade, turn the check on again:", set_policy("Fail")};
}

void Prerequisites::add(const ReleaseFacts& facts, const Steps& steps) {
  const Step* step = last_helm_step(steps);
  if (!facts.inspection || step == nullptr) return;
  const Inspection& inspection = *facts.inspection;
  const std::vector<Hook> hooks = facts.hooks_of(*step);
  Objects changed = transition_of(facts, inspection, steps).after;
  for (const auto& hook : hooks) changed.emplace(hook.key, hook.object);
  for (const auto& [key, object] : changed) {
    written[key] = object;
    adds_api = adds_api || is_new_api(key, object, inspection);
  }
  changed.insert(inspection.wanted.objects.begin(), inspection.wanted.objects.end());
  if (has_job_that_writes_crds(changed, hooks)) adds_api = job_writes_crds = true;
}

bool Prerequisites::may_bring_crd_of(const ObjectKey& key) const {
  const bool is_custom = io::contains(key.group, ".") && !key.group.ends_with(".k8s.io");
  return has_crd_of(key, written) || (job_writes_crds && is_custom);
}

WriteCheck guard_writes(const ReleaseFacts& facts, const Steps& steps, Prerequisites earlier,
                        const Policy& policy) {
  if (!facts.inspection) return judge_unrendered(facts, last_helm_step(steps), earlier);
  Prerequisites own;
  own.add(facts, steps);
  own.job_writes_crds = false; // Nothing would check its objects after its own Job.
  earlier.written.merge(crds_to_create(facts, *facts.inspection));

  WriteGuard guard(facts, *facts.inspection, earlier, own, policy);
  guard.check_kinds(last_helm_step(steps));
  for (const auto& step : steps) {
    if (step.runs_helm()) guard.check(step);
  }
  return guard.result();
}

} // namespace reconcile
