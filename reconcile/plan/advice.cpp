#include "reconcile/plan/advice.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/model/excerpt.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/plan/migration.hpp"

namespace reconcile {
namespace {

// Flux unlocks a pending release and retries a failed one. It fixes nothing else.
bool is_left_to_flux(const Release& release, const Owner& owner) {
  const RevisionStatus status = release.newest()->status;
  return owner.kind == Owner::Kind::flux && owner.flux.is_watched &&
         (is_pending(status) || status == RevisionStatus::failed);
}

Command repair_by(Strategy strategy, const HistoryHealth& condition, const ReleaseId& id,
                  const io::Strings& flags) {
  Command command = own_command({"repair", id.text()});
  if (strategy != condition.by_default)
    command.words.insert(command.words.end(), {"--strategy", std::string(name_of(strategy))});
  command.words.insert(command.words.end(), flags.begin(), flags.end());
  return command;
}

std::string purpose_of(Strategy strategy, const Release& release) {
  switch (strategy) {
    case Strategy::rollback:
      if (is_removed(release)) return "To bring the release back, with its values:";
      return "To go back to the last revision that was deployed:";
    case Strategy::finish:
      if (has_unfinished_rollback(release)) return "To complete the rollback that was started:";
      return "To finish the install:";
    case Strategy::unlock: return "To let Helm try again:";
    case Strategy::uninstall: return "To finish the uninstall:";
    case Strategy::forget: break;
  }
  return "To let `helm install` start again (no object is deleted):";
}

bool has_unfinished_hook(const Revision& revision) {
  return std::ranges::any_of(revision.hooks, [](const StoredHook& hook) {
    return hook.phase == "Running" || hook.phase == "Failed";
  });
}

std::string for_how_long(const Release& release) {
  const auto age = release.age();
  return age ? " for " + io::format_age(*age) : "";
}

std::string why_pending_blocks(const Owner& owner) {
  if (owner.kind == Owner::Kind::rancher)
    return "Rancher will not fix this: it skips pending releases.";
  const std::string refusal = "Helm refuses to upgrade a pending release.";
  return owner.kind == Owner::Kind::none ? refusal
                                         : fmt::format("{} manages it. {}", owner.text(), refusal);
}

std::string time_of_day(io::Time now, io::Duration later) {
  const io::Time then = std::chrono::ceil<std::chrono::minutes>(now + later);
  return io::format_time(then).substr(11, 5) + " UTC";
}

// With the way forward too, where going back would run old images over new data.
Fix all_ways_out(const Release& release, const Owner& owner, const WriterVerdict& writer,
                 const io::Strings& flags = {}) {
  Fix fix = ways_out(release, owner, flags);
  const Revision& attempt = *release.last_attempt();
  const Revision& good = *release.last_good();
  // A controller deploys the new version again by itself.
  if (owner.kind != Owner::Kind::none ||
      health_of(release).ways_out != std::vector{Strategy::rollback} || is_rollback(attempt))
    return fix;
  const auto may_have_failed = [&](const StoredHook& hook) {
    return hook.phase == "Failed" || (hook.phase == "Running" && !writer.last_hook_has_succeeded);
  };
  const bool is_worth_keeping =
      !finished_migrations(attempt, good, writer.last_hook_has_succeeded).empty() ||
      (attempt.hooks.empty() && has_newer_image(attempt, good));
  return is_worth_keeping && std::ranges::none_of(attempt.hooks, may_have_failed)
             ? fix + way_to_finish(release, keeping_new_images, flags)
             : fix;
}

// Adds whether the Helm that left the release unfinished still runs.
Finding with_writer(Finding finding, const Release& release, const Owner& owner,
                    const WriterVerdict& writer, std::optional<Command> own) {
  if (writer.is_gone()) {
    if (writer.state == WriterVerdict::State::dead)
      finding.message += fmt::format(" Its Helm has stopped: {}.", writer.reason);
    finding.fix = all_ways_out(release, owner, writer);
    return finding;
  }
  finding.fault = io::Fault::busy;
  if (writer.state == WriterVerdict::State::alive) {
    finding.message += fmt::format(" Another program is changing it: {}.", writer.reason);
    finding.fix = wait_for_writer(owner);
  } else if (!writer.time_left) {
    finding.fix = "Run this against the cluster. Saved data does not show whether Helm still runs.";
  } else {
    finding.message += fmt::format(" Helm may still be running: {}.", writer.reason);
    const io::Strings at_once{"--stale-after", "0s"};
    const std::string wait = fmt::format("Wait until {} ({}). Or continue now, if you are sure "
                                         "that no person or pipeline is running Helm on it. {}",
                                         time_of_day(release.seen_at, *writer.time_left),
                                         io::format_duration(*writer.time_left), live_helm_warning);
    if (own) own->words.insert(own->words.end(), at_once.begin(), at_once.end());
    finding.fix = own ? Fix{wait, *own} : Fix(wait) + all_ways_out(release, owner, writer, at_once);
  }
  return finding;
}

// An upgrade by hand would race the controller that manages the release.
Fix fix_for_failure(const Owner& owner) {
  if (owner.kind == Owner::Kind::none) return "Fix the cause, and run Helm again. Or:";
  if (owner.kind != Owner::Kind::helm_controller || owner.name.empty())
    return "Fix the cause first.";
  return {owner.uninstalls_failed_release()
              ? "Its next Job uninstalls a failed release. Its log has the cause:"
              : "Its Job's log has the cause:",
          kubectl_command({"-n", owner.ns, "logs", "job/" + owner.job.name})};
}

Finding failure_finding(const Release& release, const Owner& owner) {
  const Revision& newest = *release.newest();
  return {.id = "helm-failed",
          .message = fmt::format(
              "Revision {} {}, and {}.{}", newest.number,
              newest.status == RevisionStatus::failed ? "has failed" : "is superseded",
              release.deployed() == nullptr && !release.is_from_listing
                  ? "none is deployed"
                  : "some of its changes may still be active",
              owner.kind == Owner::Kind::none ? "" : " " + owner.text() + " manages it."),
          .evidence = excerpt(Mask(release)(newest.description)),
          .fix = fix_for_failure(owner) + all_ways_out(release, owner, {})};
}

Finding damage_finding(const Release& release, const Revision& revision) {
  const std::string evidence =
      fmt::format("revision {} cannot be read: {}", revision.number,
                  revision.damage.empty() ? "it has no known status" : revision.damage);
  if (revision.is_too_large) {
    return {.id = "record-too-large",
            .message = "Helm's record is larger than helm-reconcile can read. It may be valid.",
            .evidence = evidence,
            .fix = "Do not delete it. Upgrade this release with Helm itself, and leave it out here "
                   "with --only."};
  }
  const std::string kind = release.is_in_config_maps ? "configmap" : "secret";
  const std::string record = record_name(release.id.name, revision.number);
  Command save = kubectl_command({"-n", release.id.ns, "get", kind, record, "-o", "yaml"});
  save.output_file = record + ".yaml";
  return {.id = "helm-corrupt",
          .message = "Helm's record is corrupt, so the release's values and objects are unknown.",
          .evidence = evidence,
          .fix = {"Restore the record from a backup. If there is none, save it and delete it. Then "
                  "look at the release again:",
                  save, kubectl_command({"-n", release.id.ns, "delete", kind, record})}};
}

Finding describe_condition(const Release& release, const Owner& owner, const WriterVerdict& writer,
                           const std::optional<Command>& own) {
  const HistoryHealth condition = health_of(release, owner);
  const Revision& newest = *release.newest();
  if (condition.state == ReleaseState::corrupt || condition.state == ReleaseState::too_large)
    return damage_finding(release, newest);
  if (condition.ways_out.empty()) return damage_finding(release, *release.last_good());
  if (condition.state == ReleaseState::failed) return failure_finding(release, owner);
  const std::string since = fmt::format("Revision {} has been {}{}. ", newest.number,
                                        name_of(newest.status), for_how_long(release));
  return with_writer(
      condition.state == ReleaseState::pending
          ? Finding{.id = "helm-pending", .message = since + why_pending_blocks(owner)}
          : Finding{.id = "helm-uninstalling",
                    .message = since + "Helm can neither upgrade nor install this release."},
      release, owner, writer, own);
}

} // namespace

Finding stuck_finding(const Release& release, const Owner& owner, const WriterVerdict& writer,
                      const std::optional<Command>& own) {
  Finding finding = describe_condition(release, owner, writer, own);
  finding.subject = release.id.text();
  return finding;
}

Finding stuck_finding_for_other(const Release& release, const Controllers& controllers,
                                const Policy& policy) {
  Finding finding =
      stuck_finding(release, controllers.owner, judge_writer(release, controllers, policy));
  finding.severity = finding.fault == io::Fault::busy ? Severity::note : Severity::warning;
  if (finding.id == "helm-pending" && is_left_to_flux(release, controllers.owner))
    finding.fix = ways_out(release, controllers.owner);
  return finding;
}

Fix ways_out(const Release& release, const Owner& owner, const io::Strings& flags) {
  if (is_left_to_flux(release, owner))
    return {"Flux unlocks its releases by itself. To make it try again now:",
            wake_flux(release, owner)};
  if (release.has_objects_elsewhere() && !is_pending(release.newest()->status))
    return way_through_flux(owner);
  const HistoryHealth condition = health_of(release, owner);
  Fix fix;
  for (const Strategy strategy : condition.ways_out) {
    Command command = repair_by(strategy, condition, release.id, flags);
    fix = fix + Fix{purpose_of(strategy, release), command};
    if (strategy != Strategy::uninstall || !has_unfinished_hook(*release.newest())) continue;
    command.words.emplace_back("--skip-hooks");
    fix = fix + Fix{"The same without its delete hooks, if one of them cannot succeed:", command};
  }
  return fix;
}

Fix way_to_finish(const Release& release, const std::string& purpose, const io::Strings& flags) {
  if (is_rollback(*release.last_attempt())) return {}; // To finish that would go back too.
  Command command = own_command({"repair", release.id.text(), "--strategy", "finish"});
  const bool has_hooks =
      !parse_manifest(release.last_attempt()->hooks_text(), "").hook_objects_at("upgrade").empty();
  if (has_hooks) command.words.emplace_back("--skip-hooks");
  command.words.insert(command.words.end(), flags.begin(), flags.end());
  return {purpose + (has_hooks ? ", and run no further hook:" : ":"), command};
}

std::optional<Command> best_way_out(const Release& release, const Owner& owner) {
  const HistoryHealth condition = health_of(release, owner);
  if (condition.ways_out.empty()) return std::nullopt;
  if (release.has_objects_elsewhere() && !is_left_to_flux(release, owner) && !condition.by_default)
    return std::nullopt;
  return is_left_to_flux(release, owner)
             ? wake_flux(release, owner)
             : repair_by(condition.ways_out.front(), condition, release.id, {});
}

Command wake_flux(const Release& release, const Owner& owner) {
  const std::string now = io::format_time(release.seen_at);
  return kubectl_command({"-n", owner.ns, "annotate", "--overwrite",
                          "helmreleases.helm.toolkit.fluxcd.io/" + owner.name,
                          "reconcile.fluxcd.io/requestedAt=" + now,
                          "reconcile.fluxcd.io/resetAt=" + now});
}

Fix way_through_flux(const Owner& owner) {
  Fix advice("Only the program that installed it can deploy it.");
  if (owner.kind != Owner::Kind::flux || owner.name.empty()) return advice;
  return advice + Fix{"See that Flux runs, and resume its HelmRelease:",
                      kubectl_command({"-n", owner.ns, "patch",
                                       "helmreleases.helm.toolkit.fluxcd.io/" + owner.name,
                                       "--type=merge", "-p", R"({"spec":{"suspend":false}})"})};
}

Fix wait_for_writer(const Owner& owner) {
  if (owner.kind == Owner::Kind::fleet && !owner.name.empty()) {
    return {"If this does not end, Fleet's agent is in a loop. See its error:",
            kubectl_command({"-n", owner.ns, "get", "bundles.fleet.cattle.io", owner.name, "-o",
                             "jsonpath={.status.summary}"})};
  }
  return "Try again when it has finished.";
}

} // namespace reconcile
