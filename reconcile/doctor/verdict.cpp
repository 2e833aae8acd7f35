#include "reconcile/doctor/verdict.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include <fmt/core.h>

#include "reconcile/doctor/admission.hpp"
#include "reconcile/plan/survey.hpp"
#include "reconcile/rancher/harvester.hpp"

namespace reconcile {
namespace {

using Outcome = Verdict::Kind;

std::optional<Finding> first_where(const Findings& findings,
                                   const std::function<bool(const Finding&)>& test) {
  const auto found = std::ranges::find_if(findings, test);
  return found == findings.end() ? std::nullopt : std::optional(*found);
}

std::optional<Finding> first_with(const Findings& findings, FindingId id,
                                  Severity at_least = Severity::note) {
  return first_where(
      findings, [&](const Finding& each) { return each.id == id && each.severity <= at_least; });
}

// The gravest first.
Findings left_after_apply(Findings findings) {
  std::erase_if(findings, [](const Finding& each) { return each.apply_cures_it; });
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

// Our own commands show a plan and ask first. Of the others, these can do no harm.
bool is_safe_to_paste(const Command& command) {
  if (command.words.front() == Command::own_name) return true;
  constexpr std::array verbs{"describe", "get", "logs", "scale"};
  const io::Strings& words = command.words;
  return words.front() == "kubectl" && command.output_file.empty() &&
         std::ranges::count(verbs, words.at(words.at(1) == "-n" ? 3 : 1)) > 0 &&
         std::ranges::all_of(command.piped_into, is_safe_to_paste);
}

// Goes on with the cause's fix.
Verdict following(const Finding& cause, Outcome kind, const std::string& opening,
                  const Command& again) {
  // Its Fix may offer --stale-after 0s, which is safe only if the user knows more than we do.
  if (cause.fault == io::Fault::busy)
    return {kind, opening + " Helm may still be running. Wait, then check again.", again, cause};
  const auto commands = commands_in(cause.fix);
  const Command* own = cause.fix.first_own_command();
  if (own == nullptr && (commands.empty() || !is_safe_to_paste(commands.front()))) {
    return {kind,
            opening + (cause.fix.empty() ? " Fix that" : " Follow the Fix above") +
                ", then check again.",
            again, cause};
  }
  const Command& next = own == nullptr ? commands.front() : *own;
  const std::string advice(io::trim(cause.fix.text([](const Command&) { return std::string(); })));
  if (commands.size() == 1 && !io::contains(advice, "\n"))
    return {kind, opening + " " + advice, next, cause, true};
  return {kind, fmt::format("{} First read [{}] above.", opening, cause.id.name()), next, cause};
}

Verdict for_apply(const Survey& survey) {
  auto cause = first_with(survey.findings, "helm-missing");
  if (!cause) cause = first_with(survey.findings, "helm-pending", Severity::blocker);
  if (const Finding* blocker = deciding_blocker(survey.findings); !cause && blocker != nullptr)
    cause = *blocker;
  return {Outcome::work_to_do, "There is work to do, and `apply` can do it.",
          next_command({"apply"}), cause};
}

Verdict for_wrong_release_file(const Survey& survey, const Command& forced_apply) {
  const auto cause = first_with(survey.findings, "target-mismatch");
  if (survey.upgrade.is_idle()) {
    return {Outcome::blocked,
            "No upgrade waits for these versions, and Rancher wants others. Check without them.",
            status_without_given(survey.is_from_bundle), cause, true};
  }
  return {Outcome::work_to_do,
          "Harvester waits for these versions, even if they are wrong. Install them now. When the "
          "upgrade has ended, `apply` alone returns to Rancher's versions.",
          forced_apply, cause, true};
}

// Nothing where the targets are reached, or where only the rest of the cluster can tell why not.
std::optional<Verdict> by_survey(const Survey& survey) {
  if (!survey.work_to_do) return std::nullopt;
  if (survey.apply_can_do_it) return for_apply(survey);
  if (survey.forced_apply) return for_wrong_release_file(survey, *survey.forced_apply);
  const Findings left = left_after_apply(survey.findings);
  const Findings blockers = blockers_in(left);
  if (blockers.empty() || first_with(blockers, "webhook-no-endpoints")) return std::nullopt;
  const Finding& worst = *deciding_blocker(blockers);
  const auto advice = first_where(left, [&](const Finding& each) {
    return worst.fault != io::Fault::busy && each.subject == worst.subject &&
           each.severity != Severity::note && each.fix.first_own_command() != nullptr;
  });
  return following(advice.value_or(worst), Outcome::blocked, blocked_text(blockers),
                   next_command({"status"}));
}

Verdict for_reached_targets(const Survey& survey, bool is_of_dump) {
  const auto stuck = first_with(survey.findings, "helm-pending", Severity::warning);
  const auto pending = stuck ? stuck : first_with(survey.findings, "helm-pending");
  std::string text =
      is_of_dump ? "The releases in the table were at their targets" : "The targets are reached";
  if (pending) {
    text += fmt::format(", but another {} {}.", is_of_dump ? "was" : "release is",
                        stuck ? "stuck" : "pending");
    return following(*pending, Outcome::warned, text, next_command({"status"}));
  }
  if (is_of_dump) return {Outcome::done, text + "."};
  text = "Every release is at its target.";
  if (!survey.upgrade.is_running()) return {Outcome::done, text};
  return {Outcome::done, text + " If the upgrade does not go on, see why.",
          own_command({"doctor"})};
}

std::string reason_to_hang(const Finding& cause) {
  const std::string release = cause.subject.substr(cause.subject.rfind('/') + 1);
  if (cause.id == "rancher-skip-prerelease") return "Rancher will not upgrade " + release;
  if (cause.id == "helm-pending") return release + " is pending";
  if (cause.id == "target-mismatch") return "it will wait for a release candidate of " + release;
  if (cause.id == "release-ahead") return release + " is newer than the version that it waits for";
  return fmt::format("of {}{}", cause.id.name(),
                     cause.subject.empty() ? "" : " in " + cause.subject);
}

Verdict before_upgrade(const Findings& findings, const Command& again) {
  if (const auto refusal = first_with(findings, "upgrade-refused")) {
    return {
        Outcome::will_refuse,
        fmt::format("Harvester will refuse the upgrade, because: {}\nFix that, then check again.",
                    refusal->evidence),
        again, refusal};
  }
  const Findings blockers = blockers_in(findings);
  if (const auto path = first_with(blockers, "upgrade-path")) {
    return following(*path, Outcome::will_refuse,
                     "Harvester will refuse the upgrade, because it does not allow this path.",
                     again);
  }
  if (!blockers.empty()) {
    // `hook` keeps running, so all else comes first.
    const auto is_for_now = [](const Finding& each) {
      const Command* own = each.fix.first_own_command();
      return own == nullptr || own->words.at(1) != "hook";
    };
    const Finding cause = first_where(blockers, is_for_now).value_or(blockers.front());
    return following(cause, Outcome::will_hang,
                     fmt::format("The upgrade will hang, because {}.", reason_to_hang(cause)),
                     again);
  }
  const bool was_asked =
      !first_where(findings, [](const Finding& each) { return each.subject == harvesters_checks; });
  const auto warning =
      first_where(findings, [](const Finding& each) { return each.severity == Severity::warning; });
  const bool is_complete = !first_with(findings, "check-not-run");
  return {Outcome::ready,
          fmt::format("Ready for the upgrade{}{}. To guard it, start this first.",
                      is_complete ? ""
                      : was_asked ? ", as far as could be checked"
                                  : ", but Harvester was not asked whether it will refuse",
                      warning ? ". Read the warnings above" : ""),
          hook_ahead_of_upgrade(), warning};
}

Verdict for_unreached_targets(const Survey& survey, const Findings& left) {
  const Command again = next_command({"status"});
  const auto webhook = first_with(left, "webhook-no-endpoints", Severity::blocker);
  if (webhook && webhook->fix.has_command())
    return following(*webhook, Outcome::blocked, blocked_text({*webhook}), again);
  // What a log says of a wait is only the symptom.
  const auto cause = first_where(left, [](const Finding& each) {
    return each.severity == Severity::blocker && !each.id.name().starts_with("harvester-wait");
  });
  if (cause) return following(*cause, Outcome::blocked, blocked_text({*cause}), again);
  return {Outcome::blocked,
          "Rancher has not rolled out yet, and nothing was found that stops it. This command waits "
          "for it, and then finishes the work.",
          next_command({"hook"}), first_with(survey.findings, "rancher-not-ready"), true};
}

} // namespace

std::string_view name_of(Verdict::Kind kind) {
  switch (kind) {
    case Outcome::done: return "done";
    case Outcome::warned: return "warned";
    case Outcome::work_to_do: return "work-to-do";
    case Outcome::blocked: return "blocked";
    case Outcome::ready: return "ready";
    case Outcome::will_refuse: return "will-refuse";
    case Outcome::no_targets: return "no-targets";
    case Outcome::will_hang: break;
  }
  return "will-hang";
}

std::vector<Command> commands_in(const Fix& fix) {
  std::vector<Command> commands;
  fix.text([&](const Command& command) {
    commands.push_back(command);
    return std::string();
  });
  return commands;
}

std::string blocked_text(const Findings& blockers) {
  io::Strings ids;
  for (const auto& blocker : blockers) {
    if (std::ranges::count(ids, blocker.id.name()) == 0) ids.emplace_back(blocker.id.name());
  }
  return "Blocked by " + io::join(ids, ", ") + ".";
}

Verdict verdict_of_status(const Survey& survey, bool is_of_dump) {
  if (!survey.work_to_do) return for_reached_targets(survey, is_of_dump);
  if (auto verdict = by_survey(survey)) return *verdict;
  auto cause = first_with(survey.findings, "webhook-no-endpoints", Severity::blocker);
  if (!cause) cause = first_with(survey.findings, "rancher-not-ready");
  return {Outcome::blocked, (cause ? blocked_text({*cause}) + " " : "") + "Find out why.",
          own_command({"doctor"}), cause, true};
}

Verdict verdict_of(const Diagnosis& diagnosis, const std::string& scope, const Command& again) {
  const Findings left = left_after_apply(diagnosis.findings);
  if (diagnosis.report) {
    const Survey& survey = diagnosis.report->survey;
    // With the same Rancher, Harvester skips its waits. What is behind then needs `apply`.
    const bool is_for_apply = survey.work_to_do && survey.rancher.is_at_targets_version();
    if (survey.is_before_upgrade) {
      Verdict verdict = before_upgrade(left, again);
      if (!is_for_apply || verdict.kind == Outcome::will_refuse) return verdict;
    }
    if (auto verdict = by_survey(survey)) return *verdict;
    if (survey.work_to_do) return for_unreached_targets(survey, left);
  }
  if (const Findings blockers = blockers_in(left); !blockers.empty())
    return following(blockers.front(), Outcome::blocked, blocked_text(blockers), again);
  if (!left.empty() && left.front().severity == Severity::warning)
    return following(left.front(), Outcome::warned, "There are warnings, but no blocker.", again);
  const std::string where = scope.empty() ? "" : " in namespace " + scope;
  return {Outcome::done, first_with(left, "check-not-run")
                             ? "Nothing was found" + where + ", but some checks could not be made."
                             : "Nothing was found" + where + " that blocks an upgrade."};
}

} // namespace reconcile
