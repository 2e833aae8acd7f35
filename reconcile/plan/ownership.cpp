#include "reconcile/plan/write_guards.hpp"

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/fields.hpp"

namespace reconcile {
namespace {

Finding refuse_foreign_object(const ObjectKey& key, const std::string& owner,
                              const Inspection& inspection) {
  const ReleaseId& id = inspection.id;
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
  return {.id = "ownership-conflict",
          .message = fmt::format("The chart has {}, which exists and belongs to {}.", key.text(),
                                 owner.empty() ? "no release" : owner),
          .fix = fix};
}

std::string finalizers_of(const io::Value& object) {
  io::Strings finalizers;
  for (const auto& each : object["metadata"]["finalizers"].items())
    finalizers.push_back(each.text());
  return io::join(finalizers, ", ");
}

Finding refuse_held_crd(const ObjectKey& crd, const Objects& holders, const ReleaseId& id) {
  io::Strings reasons;
  Fix fix("Bring the controller of these objects back, so that it can clean up after them. If it "
          "is gone for good, "
          "this lets them go without that:");
  for (const auto& [key, object] : holders) {
    reasons.push_back(
        io::printable_line(key.text() + " waits for the finalizer " + finalizers_of(object)));
    // With the UID, it cannot reach a later object of the same name.
    io::Value patch;
    patch.edit("metadata") =
        io::Value::map({{"uid", object["metadata"]["uid"]}, {"finalizers", io::Value::list()}});
    io::Strings words{"patch", crd.name + "/" + key.name, "--type=merge", "-p", io::to_json(patch)};
    if (!key.ns.empty()) words.insert(words.begin(), {"-n", key.ns});
    fix = fix + Fix{kubectl_command(words)};
  }
  return {.id = "object-terminating",
          .subject = id.text(),
          .message = fmt::format("{} is being deleted, and its objects hold it.", crd.text()),
          .evidence = io::join(reasons, "\n"),
          .fix = fix};
}

Finding refuse_hook(const ObjectKey& key, const std::string& owner) {
  return {.id = "ownership-conflict",
          .message = fmt::format("A hook of the chart would replace {}, which belongs to {}.",
                                 key.text(), owner),
          .fix = "Use values or a chart version in which the hook has another name."};
}

} // namespace

Findings guard_ownership(const ReleaseFacts& facts, const Inspection& inspection,
                         const Step& step) {
  Findings findings;
  const Revision& good = *facts.release.last_good();
  const bool takes_over = step.line && step.line->is_on("--take-ownership");
  for (const auto& [key, object] : facts.manifest_of(step).objects) {
    const io::Value& live = inspection.live.object(key);
    if (live.is_null()) continue;
    const std::string owner = release_of_object(live);
    // A person may have replaced one of the release's objects, which takes Helm's labels away.
    const bool is_own = owner == facts.id().text() || (owner.empty() && was_deployed(good) &&
                                                       inspection.objects_of(good).contains(key));
    if (is_terminating(live)) {
      findings.push_back(terminating_finding(key, live, inspection));
    } else if (!is_own && !takes_over) {
      findings.push_back(refuse_foreign_object(key, owner, inspection));
    }
  }
  // Our own uninstall waits until they are gone.
  for (const auto& [key, live] : inspection.live.objects) {
    if (step.action == Action::uninstall && !step.line && step.objects.contains(key) &&
        !live.holders.empty())
      findings.push_back(refuse_held_crd(key, live.holders, facts.id()));
  }
  for (const auto& hook : facts.hooks_of(step)) {
    const std::string owner = release_of_object(inspection.live.object(hook.key));
    if (!owner.empty() && owner != facts.id().text())
      findings.push_back(refuse_hook(hook.key, owner));
  }
  return findings;
}

Findings guard_overwritten(const Rehearsal& rehearsal, const ReleaseId& id) {
  Findings findings;
  for (const auto& [key, live] : rehearsal.overwritten) {
    const std::string owner = release_of_object(live);
    if (owner.empty() || owner == id.text() ||
        without_bookkeeping(live) == without_bookkeeping(rehearsal.prepared.at(key)))
      continue;
    findings.push_back(
        {.id = "ownership-conflict",
         .message = fmt::format("The chart's crds/ would overwrite {}, which belongs to {}.",
                                key.text(), owner),
         .fix = "To leave it as it is, add --skip-crds."});
  }
  return findings;
}

Finding terminating_finding(const ObjectKey& key, const io::Value& live,
                            const Inspection& inspection) {
  if (const auto found = inspection.live.objects.find(key);
      found != inspection.live.objects.end() && !found->second.holders.empty())
    return refuse_held_crd(key, found->second.holders, inspection.id);
  const std::string finalizers = finalizers_of(live);
  return {.id = "object-terminating",
          .subject = inspection.id.text(),
          .message = fmt::format("{} is being deleted. Helm would not make it again.", key.text()),
          .evidence = finalizers.empty()
                          ? ""
                          : io::printable_line("it waits for the finalizer " + finalizers),
          .fix = {"Try again when it is gone. If it stays, see what holds it:",
                  kubectl_for(key, inspection, "describe")}};
}

} // namespace reconcile
