#include "reconcile/helm/removed_apis.hpp"

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/model/manifest_writer.hpp"

namespace reconcile {

ServedManifest with_served_apis(const std::string& manifest, LiveObjects& objects,
                                const Objects& coming_crds) {
  ServedManifest served;
  served.text =
      with_api_versions(manifest, [&](const std::string& stored, const std::string& kind) {
        if (has_crd_of({.kind = kind, .group = io::split(stored, '/').front()}, coming_crds))
          return stored;
        std::string now =
            io::during("cannot tell whether the cluster serves " + io::printable_line(stored),
                       [&] { return objects.served_version(stored, kind); });
        if (now != stored)
          served.changes.insert(io::printable_line(
              fmt::format("{} in {} is {}", kind, stored, now.empty() ? "gone" : "now in " + now)));
        return now;
      });
  return served;
}

Finding removed_apis_finding(const ReleaseId& id, const std::string& evidence) {
  return {.id = "api-removed",
          .subject = id.text(),
          .message =
              "Helm's stored manifest has a kind that this cluster no longer serves, so Helm "
              "can neither upgrade nor roll back this release.",
          .evidence = evidence,
          .fix = {"If a CRD was deleted by mistake, install it again. Otherwise correct the stored "
                  "manifest:",
                  own_command({"repair", id.text()})}};
}

std::optional<Finding> check_removed_apis(const ReleaseId& id, const Revision& deployed,
                                          LiveObjects& objects) {
  try {
    const auto changes = with_served_apis(deployed.manifest, objects).changes;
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
