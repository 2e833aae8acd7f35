#include "reconcile/plan/write_guards.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/helm/refusal.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/recovery.hpp"
#include "reconcile/plan/writes.hpp"

namespace reconcile {
namespace {

using io::Value;

bool has_crd_of(const ObjectKey& key, const Prerequisites& from) {
  return std::ranges::any_of(from.written, [&](const auto& entry) {
    const Value& spec = entry.second["spec"];
    return entry.first.is_crd() && spec["group"].text() == key.group &&
           spec["names"]["kind"].text() == key.kind;
  });
}

// Whether the refusal may be only for the lack of something in `from`: the object's CRD, or an
// object that the server names, such as its namespace or its service account.
bool is_waiting_for(const RejectedWrite& write, const Prerequisites& from) {
  const auto is_named = [&](const auto& entry) {
    const std::string& name = entry.first.name;
    return entry.first != write.key && (io::contains(write.message, '"' + name + "\" not found") ||
                                        io::contains(write.message, "name " + name + " was found"));
  };
  return has_crd_of(write.key, from) || std::ranges::any_of(from.written, is_named) ||
         (from.repairs_webhook && io::contains(write.message, "failed calling webhook"));
}

// The server has judged our request, and not the object.
bool is_unanswered(const RejectedWrite& write) {
  return io::contains(write.message, "does not support dry run") ||
         (write.status == 403 && io::contains(write.message, "\" cannot "));
}

Fix way_past_immutable_field(const ObjectKey& key, const Inspection& inspection) {
  constexpr std::array groups{"", "apps", "batch", "rbac.authorization.k8s.io", "storage.k8s.io"};
  const std::string other_way = "Use values or a chart version that keep this field.";
  // Nobody knows what the operator of a custom object deletes with it.
  // A Secret's key may be a generated one, which Helm would not make the same again.
  const bool is_plain = std::ranges::count(groups, key.group) > 0 && !key.holds_data() &&
                        key.kind != "Secret" &&
                        !(inspection.live.contains(key) && inspection.live.at(key).kept);
  const bool has_dependents = takes_data_along(key, inspection);
  if (!is_plain || (has_dependents && key.kind != "StatefulSet"))
    return other_way + " Deleting the object could destroy data.";
  return {other_way + " Or delete the object, and Helm makes it again. " +
              (has_dependents ? "This keeps its pods and claims:" : "It is missing until then:"),
          kubectl_for(key, inspection, "delete",
                      has_dependents ? io::Strings{"--cascade=orphan"} : io::Strings{})};
}

Fix way_past_stored_version(const RejectedWrite& write, const Inspection& inspection) {
  const auto live = inspection.live.find(write.key);
  const Value crd = live == inspection.live.end() ? Value() : live->second.object;
  for (const auto& version : crd["spec"]["versions"].items()) {
    const auto is_same = [&](const Value& other) { return other["name"] == version["name"]; };
    if (!version["storage"].is_true() ||
        std::ranges::none_of(write.object["spec"]["versions"].items(), is_same))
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
  return "First upgrade to a chart version whose CRD has both the old and the new version, and "
         "stores the new one. Then run this command again.";
}

Finding refuse_write(const RejectedWrite& write, const Inspection& inspection,
                     const Policy& policy) {
  const Mask& mask = inspection.mask;
  const std::string object = mask(write.key.text());
  Finding finding{.id = refusal_id(write.message).value_or(FindingId("write-rejected")),
                  .severity = policy.ignore_rejected_writes ? Severity::warning : Severity::blocker,
                  .evidence = io::printable_line(mask(write.message))};
  if (write.webhook) {
    finding.id = "webhook-no-endpoints";
    finding.message =
        fmt::format("The admission webhook {} does not answer, so Helm could not write {}.",
                    write.webhook->name, object);
    finding.fix = way_past_dead_webhook(*write.webhook);
  } else if (finding.id == "field-immutable") {
    finding.message = fmt::format("A field of {} would change that cannot be changed.", object);
    finding.fix = way_past_immutable_field(write.key, inspection);
  } else if (finding.id == "crd-stored-version") {
    finding.message =
        fmt::format("{} would lose a version in which its objects may be stored.", object);
    finding.fix = way_past_stored_version(write, inspection);
  } else {
    finding.id = "write-rejected";
    finding.message = fmt::format("The API server refuses {} in a dry run.", object);
    finding.fix = "Correct what the server names. If you know that the real write would pass, add "
                  "--ignore-rejected-writes.";
  }
  return finding;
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

Findings guard_ownership(const Objects& own, const Inspection& inspection) {
  Findings findings;
  const ReleaseId& id = inspection.id;
  for (const auto& [key, object] : without(inspection.wanted.objects, own)) {
    const auto live = inspection.live.find(key);
    if (live == inspection.live.end() || live->second.owner == id.text()) continue;
    const std::string& owner = live->second.owner;
    Fix fix{
        "If this release should take it over, tell Helm so:",
        kubectl_for(key, inspection, "label", {"--overwrite", "app.kubernetes.io/managed-by=Helm"}),
        kubectl_for(key, inspection, "annotate",
                    {"--overwrite", "meta.helm.sh/release-name=" + id.name,
                     "meta.helm.sh/release-namespace=" + id.ns})};
    if (!owner.empty()) {
      fix = fix + Fix{fmt::format("And stop the next upgrade of {} from deleting it:", owner),
                      keep_command(key, inspection)};
    }
    findings.push_back(
        {.id = "ownership-conflict",
         .message = fmt::format("The chart would create {}, which exists and belongs to {}.",
                                inspection.mask(key.text()), owner.empty() ? "no release" : owner),
         .fix = fix});
  }
  return findings;
}

Finding refuse_as_helm_does(const HelmPreview& preview, bool renders) {
  // The chart renders and nothing is refused, which leaves a temporary fault of the API server.
  if (!preview.refusal && renders) {
    return {.id = "helm-error",
            .message = "Helm's dry run of the upgrade failed.",
            .evidence = preview.error,
            .fix = "Check the API server's health, and try again.",
            .fault = io::Fault::connection};
  }
  return {.id = preview.refusal.value_or(FindingId("render-failed")),
          .message =
              "Helm's dry run of the upgrade fails on this cluster, with the release's values.",
          .evidence = preview.error,
          .fix = "Correct what Helm names, or choose a version that suits these values."};
}

Finding not_checked(const std::string& message, const io::Strings& objects) {
  return {.id = "check-not-run",
          .severity = Severity::warning,
          .message = message,
          .evidence = io::join(objects, ", ")};
}

Findings warn_of_unchecked(const io::Strings& checked_later, const io::Strings& unchecked,
                           const Policy& policy) {
  Findings findings;
  if (!checked_later.empty()) {
    findings.push_back(not_checked(
        fmt::format("These objects need an earlier release of this plan, so {}.",
                    policy.for_script ? "they were not checked" : "they are checked after it"),
        checked_later));
  }
  if (!unchecked.empty()) {
    findings.push_back(not_checked("The API server cannot try these objects before the real write, "
                                   "most often because they need another object of the same chart.",
                                   unchecked));
  }
  return findings;
}

// Rancher's charts, for one, refuse to render until their CRDs are served.
WriteCheck judge_unrendered(const HelmPreview& preview, const Prerequisites& earlier,
                            const Policy& policy) {
  if (policy.for_script || !earlier.adds_api) return {{refuse_as_helm_does(preview, false)}};
  return {{not_checked("The chart does not render yet, and may need the CRDs of an earlier release "
                       "in this plan. So its changes are not shown. All guards run on it after "
                       "that release, and can still stop it then.",
                       {preview.error})},
          true};
}

Findings warn_of_new_api(const ReleaseFacts& facts, const Prerequisites& earlier,
                         const Policy& policy) {
  if (!policy.for_script || !earlier.adds_api || !facts.has_goal<Upgrade>()) return {};
  return {not_checked(
      "An earlier release of this script adds an API, after which this chart may render "
      "otherwise. `apply` checks it again then, and a script cannot.",
      {})};
}

// With those of the rollback on the way, if there is one.
std::vector<RejectedWrite> rejected_writes(const ReleaseFacts& facts, const Inspection& inspection,
                                           const Policy& policy) {
  std::vector<RejectedWrite> rejected = inspection.rejected_writes;
  if (plan_recovery(facts, inspection, policy).roll_back)
    std::ranges::copy(inspection.rejected_recovery_writes, std::back_inserter(rejected));
  return rejected;
}

bool is_new_api(const ObjectKey& key, const Value& object, const Inspection& inspection) {
  const auto live = inspection.live.find(key);
  if (live == inspection.live.end()) return key.is_crd() || key.kind == "APIService";
  return key.is_crd() &&
         std::ranges::any_of(object["spec"]["versions"].items(), [&](const Value& version) {
           const Value& versions_now = live->second.object["spec"]["versions"];
           return version["served"].is_true() &&
                  !item_named(versions_now, version["name"].text())["served"].is_true();
         });
}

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

void Prerequisites::add(const ReleaseFacts& facts) {
  if (!facts.inspection || facts.has_goal<Stay>()) return;
  const Objects& before = facts.inspection->objects_of(*facts.release.base());
  for (const auto& [key, object] : facts.inspection->wanted.objects) {
    if (!before.contains(key) || before.at(key) != object ||
        facts.release.deployed() != facts.release.newest())
      written[key] = object;
    adds_api = adds_api || is_new_api(key, object, *facts.inspection);
  }
  for (const auto& [key, hook] : facts.inspection->wanted_hooks()) {
    written.emplace(key, hook);
    adds_api = adds_api || is_new_api(key, hook, *facts.inspection);
  }
}

WriteCheck guard_writes(const ReleaseFacts& facts, const Prerequisites& earlier,
                        const Policy& policy) {
  const HelmPreview* failure =
      facts.preview && !facts.preview->error.empty() ? &*facts.preview : nullptr;
  if (!facts.inspection)
    return failure == nullptr ? WriteCheck() : judge_unrendered(*failure, earlier, policy);
  const Inspection& inspection = *facts.inspection;

  Findings findings = guard_ownership(
      inspection.writes_all ? Objects() : inspection.objects_of(*facts.release.base()), inspection);
  const Mask& mask = inspection.mask;
  Prerequisites own;
  own.add(facts);
  io::Strings checked_later;
  io::Strings unchecked;

  Objects unknown;
  for (const auto& [key, object] : inspection.unknown_kinds) {
    if (has_crd_of(key, earlier)) {
      checked_later.push_back(mask(key.text()));
    } else if (inspection.wanted.objects.contains(key) || !has_crd_of(key, own)) {
      unknown.emplace(key, object);
    } else {
      unchecked.push_back(mask(key.text())); // Helm reads a hook only when it runs.
    }
  }
  if (!unknown.empty()) findings.push_back(refuse_unknown_kinds(unknown));
  if (!inspection.removed_apis.empty())
    findings.push_back(removed_apis_finding(facts.id(), kinds_of(inspection.removed_apis)));
  // Helm stops at the first trouble that it meets, and the checks above name them all.
  const bool is_explained =
      !findings.empty() || !checked_later.empty() || facts.lacks_permissions();
  if (failure != nullptr && !is_explained) findings.push_back(refuse_as_helm_does(*failure, true));

  for (const auto& write : rejected_writes(facts, inspection, policy)) {
    if (is_waiting_for(write, earlier)) {
      checked_later.push_back(mask(write.key.text()));
    } else if (is_waiting_for(write, own) || is_unanswered(write)) {
      unchecked.push_back(mask(write.key.text()));
    } else {
      findings.push_back(refuse_write(write, inspection, policy));
    }
  }

  if (facts.lacks_permissions()) unchecked.clear(); // That has a finding of its own.
  append(findings, warn_of_unchecked(checked_later, unchecked, policy));
  append(findings, warn_of_new_api(facts, earlier, policy));
  return {findings, !checked_later.empty()};
}

} // namespace reconcile
