#include "reconcile/helm/removed_apis.hpp"

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/model/manifest_writer.hpp"
#include <algorithm>

namespace reconcile {

std::set<std::string> use_served_apis(Revision& revision, LiveObjects& objects,
                                      const Objects& coming_crds) {
  const auto ahead = objects.discover_ahead(revision.manifest);
  std::set<std::string> changes;
  const auto served_version = [&](const std::string& stored, const std::string& kind) {
    if (has_crd_of({.kind = kind, .group = io::split(stored, '/').front()}, coming_crds))
      return stored;
    std::string now =
        io::during("cannot tell whether the cluster serves " + io::printable_line(stored),
                   [&] { return objects.served_version(stored, kind); });
    if (now != stored)
      changes.insert(io::printable_line(
          fmt::format("{} in {} is {}", kind, stored, now.empty() ? "gone" : "now in " + now)));
    return now;
  };
  revision.manifest = with_api_versions(revision.manifest, served_version);
  // Helm runs only these from a record. The others come from the chart that it is given.
  const auto is_run_from_record = [](const Hook& hook) {
    return hook.runs_at("rollback") || hook.runs_at("delete");
  };
  for (auto& hook : revision.hooks) {
    if (std::ranges::any_of(parse_manifest(hook.manifest, "").hooks, is_run_from_record))
      hook.manifest = hook_with_api_versions(hook.manifest, served_version);
  }
  return changes;
}

ServedApis use_served_apis(Release& release, LiveObjects& objects, const Objects& coming_crds) {
  ServedApis apis;
  for (auto& revision : release.revisions) {
    std::set<std::string> changes = use_served_apis(revision, objects, coming_crds);
    if (!changes.empty()) apis.rewritten.insert(revision.number);
    apis.changes.merge(changes);
  }
  return apis;
}

Finding removed_apis_finding(const ReleaseId& id, const std::string& evidence) {
  return {.id = "api-removed",
          .subject = id.text(),
          .message =
              "Helm's record has a kind that this cluster no longer serves. Helm fails when it "
              "reads that object, in an upgrade, a rollback or an uninstall.",
          .evidence = evidence,
          .fix = {"If a CRD was deleted by mistake, install it again. Otherwise correct the stored "
                  "manifest:",
                  own_command({"repair", id.text()})}};
}

std::optional<Finding> check_removed_apis(const ReleaseId& id, Revision deployed,
                                          LiveObjects& objects) {
  try {
    const auto changes = use_served_apis(deployed, objects);
    if (changes.empty()) return std::nullopt;
    Finding finding = removed_apis_finding(id, io::join({changes.begin(), changes.end()}, "\n"));
    finding.severity = Severity::warning;
    return finding;
  } catch (const io::Error& error) {
    if (error.fault() == io::Fault::interrupted) throw;
    return Finding{"check-not-run", Severity::note, id.text(),
                   "Not checked: whether its manifest has removed APIs.", error.what()};
  }
}

} // namespace reconcile
