#include "reconcile/plan/pending.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

std::string who_is_stuck(const Owner& owner) {
  if (owner.kind == Owner::Kind::rancher)
    return "Rancher will not fix this: it skips pending releases.";
  const std::string refusal = "Helm refuses to upgrade a pending release.";
  return owner.kind == Owner::Kind::none ? refusal
                                         : fmt::format("{} manages it. {}", owner.text(), refusal);
}

} // namespace

Finding pending_finding(const Release& release, const Owner& owner, const WriterVerdict& writer,
                        Command way_out) {
  const auto age = release.age();
  Finding finding{.id = "helm-pending",
                  .subject = release.id.text(),
                  .message =
                      fmt::format("Revision {} has been {}{}. {}", release.newest()->number,
                                  name_of(release.newest()->status),
                                  age ? " for " + io::format_age(*age) : "", who_is_stuck(owner)),
                  .fault = io::Fault::busy};
  if (writer.state == WriterVerdict::State::dead) {
    finding.message += fmt::format(" Its Helm is dead: {}.", writer.reason);
  } else if (writer.state == WriterVerdict::State::alive) {
    finding.message += fmt::format(" A writer is at work: {}.", writer.reason);
    finding.fix = wait_for_writer(owner);
  } else if (!writer.time_left) {
    finding.fix =
        "Run this against the cluster: here it cannot be told whether Helm is still at work.";
  } else if (!writer.is_gone()) {
    finding.message += fmt::format(" Its Helm may still be at work: {}.", writer.reason);
    way_out.words.insert(way_out.words.end(), {"--stale-after", "0s"});
    finding.fix = {
        fmt::format(
            "Try again in {}, when it counts as abandoned. If you know that its Helm is dead:",
            io::format_duration(*writer.time_left)),
        way_out};
  }
  return finding;
}

Finding pending_finding_for_other(const Release& release, const Controllers& controllers,
                                  const Policy& policy) {
  const WriterVerdict writer = judge_writer(release, controllers, policy);
  Finding finding = pending_finding(release, controllers.owner, writer,
                                    own_command({"repair", release.id.text()}));
  finding.severity = writer.is_gone() ? Severity::warning : Severity::note;
  if (writer.is_gone() || is_left_to_flux(release, controllers.owner))
    finding.fix = repair_fix(release, controllers.owner);
  return finding;
}

bool is_left_to_flux(const Release& release, const Owner& owner) {
  const Status status = release.newest()->status;
  return owner.kind == Owner::Kind::flux && owner.flux.is_watched &&
         (is_pending(status) || status == Status::failed);
}

Command wake_flux(const Release& release, const Owner& owner) {
  const std::string now = io::format_time(release.seen_at);
  return kubectl_command({"-n", owner.ns, "annotate", "--overwrite",
                          "helmreleases.helm.toolkit.fluxcd.io/" + owner.name,
                          "reconcile.fluxcd.io/requestedAt=" + now,
                          "reconcile.fluxcd.io/resetAt=" + now});
}

Fix repair_fix(const Release& release, const Owner& owner, const io::Strings& flags) {
  if (is_left_to_flux(release, owner))
    return {"Flux unlocks its releases by itself. To make it try again now:",
            wake_flux(release, owner)};
  Command repair = own_command({"repair", release.id.text()});
  repair.words.insert(repair.words.end(), flags.begin(), flags.end());
  return {"Repair it. This needs no chart, shows its plan and asks first:", repair};
}

Fix wait_for_writer(const Owner& owner) {
  if (owner.kind == Owner::Kind::fleet && !owner.name.empty()) {
    return {"If this does not end, Fleet's agent is in a loop. See the error that it meets:",
            kubectl_command({"-n", owner.ns, "get", "bundles.fleet.cattle.io", owner.name, "-o",
                             "jsonpath={.status.summary}"})};
  }
  return "Try again when it has finished.";
}

} // namespace reconcile
