#include "reconcile/plan/pending.hpp"

#include <fmt/core.h>

#include "reconcile/rancher/owner.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

Fix way_out_for_other_release(const Release& release) {
  if (is_managed_by_fleet(release)) {
    return {"Roll it back to its last deployed revision. Its owner then deploys it again:",
            rollback_command(release.id, release.deployed())};
  }
  return {"Make it a target:",
          own_command({"apply", "--target", release.id.text() + "=VERSION", "--repo", "SOURCE"})};
}

} // namespace

Finding pending_finding(const Release& release, io::Duration stale_after, bool is_target) {
  const auto age = release.age();
  Finding finding{.id = "helm-pending",
                  .subject = release.id.text(),
                  .message = fmt::format(
                      "Revision {} has been {}{}. {}", release.newest()->number,
                      name_of(release.newest()->status), age ? " for " + io::format_age(*age) : "",
                      rancher::manages(release.id)
                          ? "Rancher will not fix this: it skips pending releases."
                          : "Helm refuses to upgrade a pending release."),
                  .fault = io::Fault::busy};
  if (!age) {
    finding.fix =
        "Run this against the cluster: a listing cannot tell whether Helm is still at work.";
  } else if (*age < stale_after) {
    finding.message += " Its Helm may still be at work.";
    finding.fix = fmt::format("Try again in {}, when it counts as abandoned. If you know that its "
                              "Helm is dead, lower --stale-after.",
                              io::format_age(stale_after - *age));
  } else if (is_target) {
    finding.apply_cures_it = true;
  } else {
    finding.message += " It is not among the targets, so it is left alone.";
    finding.fix = way_out_for_other_release(release);
  }
  return finding;
}

Command rollback_command(const ReleaseId& id, const Revision* to) {
  return helm_command({"rollback", id.name, to == nullptr ? "REVISION" : std::to_string(to->number),
                       "--history-max", "0", "-n", id.ns});
}

} // namespace reconcile
