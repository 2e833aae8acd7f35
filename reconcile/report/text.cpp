#include "reconcile/report/text.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/report/layout.hpp"

namespace reconcile {
namespace {

constexpr std::size_t changed_objects_named = 4;

std::string state_text(const ReleaseSummary& release) {
  const ReleaseState state = release.assessment.state;
  std::string text(state == ReleaseState::pending ? name_of(release.status) : name_of(state));
  if (state == ReleaseState::pending && release.age) text += " for " + io::format_age(*release.age);
  if (state != ReleaseState::pending && state != ReleaseState::failed &&
      state != ReleaseState::corrupt)
    return text;
  return fmt::format("{} (revision {})", text, release.revision.value_or(0));
}

std::string changes_text(const Changes& changes) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& what) {
    text += paragraph(fmt::format("  {:<8} ", label), what, "           ");
  };
  for (const auto& image : changes.images) add("Image:", image.text());
  for (const auto& object : changes.added) add("Adds:", object);
  for (const auto& object : changes.removed) add("Deletes:", changes.removal_text(object));
  if (changes.changed.size() > changed_objects_named) {
    add("Changes:", io::counted(changes.changed.size(), "object") + " (see --diff)");
  } else if (!changes.changed.empty()) {
    add("Changes:", io::join(changes.changed, ", "));
  }
  if (!changes.hooks.empty()) add("Hooks:", io::join(changes.hooks, ", "));
  return text;
}

std::string outcome_text(const ReleasePlan& release) {
  const ReleaseSummary summary = summarise(release.facts);
  if (release.facts.upgrades())
    return fmt::format("{} -> {}", summary.deployed.empty() ? "(none)" : summary.deployed,
                       summary.target);
  if (const Revision* to = release.facts.rollback_to())
    return fmt::format("to revision {} ({})", to->number, to->version);
  if (release.facts.uninstalls()) return "is uninstalled";
  if (!release.facts.stays()) return "only Helm's records change";
  return "stays at " + summary.deployed;
}

std::string capitalised(std::string_view text) {
  std::string result(text);
  if (!result.empty() && io::is_lower(result[0]))
    result[0] = static_cast<char>(result[0] - 'a' + 'A');
  return result;
}

std::string heading_of(const Finding& finding, const std::string& about) {
  return paragraph(capitalised(name_of(finding.severity)) + ": ",
                   io::trim(fmt::format("{} [{}]", io::printable_line(about), finding.id.name())),
                   "  ");
}

std::string finding_text(const Finding& finding, const io::Strings& subjects,
                         const CommandPrinter& write) {
  std::string text = heading_of(finding, io::join(subjects, ", "));
  text += paragraph("  ", capitalised(finding.message), "  ");
  if (!finding.evidence.empty()) text += paragraph("  | ", finding.evidence, "  | ");
  if (!finding.fix.empty()) text += paragraph("  Fix: ", finding.fix.text(write), "  ");
  return text;
}

std::vector<std::pair<Finding, io::Strings>> grouped_by_content(Findings findings) {
  const auto content = [](const Finding& finding) {
    return std::tie(finding.id, finding.severity, finding.message, finding.evidence, finding.fix);
  };
  std::vector<std::pair<Finding, io::Strings>> groups;
  while (!findings.empty()) {
    const Finding first = findings.front();
    io::Strings subjects;
    std::erase_if(findings, [&](const Finding& finding) {
      if (content(finding) != content(first)) return false;
      if (!finding.subject.empty()) subjects.push_back(finding.subject);
      return true;
    });
    groups.emplace_back(first, std::move(subjects));
  }
  return groups;
}

// Cuts after a sentence if one fits, and otherwise after a word.
std::string cut_to(std::size_t room, const std::string& text) {
  if (text.size() <= room) return text;
  if (const auto end = text.rfind(". ", room - 1); end != std::string::npos)
    return text.substr(0, end + 1);
  const std::size_t space = text.rfind(' ', room - 4);
  return (space == std::string::npos ? "" : text.substr(0, space + 1)) + "...";
}

std::string in_short(io::Strings subjects, std::size_t room) {
  const auto is_long = [&] { return io::join(subjects, ", ").size() > room; };
  if (is_long()) {
    for (auto& subject : subjects) subject.erase(0, subject.rfind('/') + 1);
  }
  if (is_long() && subjects.size() > 1)
    return fmt::format("{} and {} more", subjects.front(), subjects.size() - 1);
  return io::join(subjects, ", ");
}

std::string note_line(const Finding& note, const io::Strings& subjects) {
  constexpr std::size_t longest_subject = 28;
  const std::string about = subjects.empty() ? "" : in_short(subjects, longest_subject) + ": ";
  return cut_to(line_width, io::printable_line("Note: " + about + capitalised(note.message))) +
         "\n";
}

} // namespace

std::string blocks(const io::Strings& parts) {
  io::Strings filled = parts;
  std::erase(filled, "");
  return io::join(filled, "\n");
}

std::string heading_text(const std::string& cluster, const std::string& targets) {
  std::string text;
  if (!cluster.empty()) text += paragraph("Cluster: ", io::printable_line(cluster), "         ");
  if (!targets.empty()) text += paragraph("Targets: ", io::printable_line(targets), "         ");
  return text;
}

std::string states_text(const std::vector<ReleaseSummary>& releases) {
  if (releases.empty()) return {};
  std::map<std::string, int> uses;
  for (const auto& release : releases) ++uses[release.id.name];
  std::vector<io::Strings> rows{{"RELEASE", "DEPLOYED", "TARGET", "STATE"}};
  for (const auto& release : releases) {
    rows.push_back(
        {uses[release.id.name] > 1 ? release.id.text() : release.id.name,
         release.deployed.empty() ? "-" : release.deployed,
         release.target.empty() ? "-" : (release.is_minimum ? ">=" : "") + release.target,
         state_text(release)});
  }
  return wrapped_table(rows);
}

std::string steps_text(const Plan& plan) {
  io::Strings parts;
  for (const auto& release : plan.releases) {
    if (release.steps.empty()) continue;
    const std::string owner = release.facts.owner.text();
    std::string text =
        paragraph("", release.id().text() + (owner.empty() ? "" : ", managed by " + owner), "  ");
    int number = 0;
    for (const auto& step : release.steps) {
      text += paragraph(fmt::format("  {}. ", ++number), step.description, "     ");
    }
    parts.push_back(text + changes_text(release.changes));
  }
  return blocks(parts);
}

std::string summary_text(const Plan& plan) {
  std::vector<io::Strings> rows;
  for (const auto& release : plan.releases) {
    if (release.steps.empty()) continue;
    const std::size_t deleted = release.changes.removed.size();
    rows.push_back({release.id().name,
                    outcome_text(release) +
                        (deleted == 0 ? "" : " (deletes " + io::counted(deleted, "object") + ")")});
  }
  const auto warnings = std::ranges::count(plan.findings, Severity::warning, &Finding::severity);
  return fmt::format("In short{}:\n{}",
                     warnings == 0
                         ? ""
                         : ", with " + io::counted(static_cast<std::size_t>(warnings), "warning") +
                               " above",
                     wrapped_table(rows));
}

std::string diff_text(const Plan& plan) {
  std::string text;
  for (const auto& release : plan.releases) text += release.changes.diff;
  return text;
}

std::string findings_text(Findings findings, const CommandPrinter& write) {
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  io::Strings parts;
  auto groups = grouped_by_content(std::move(findings));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    auto& [finding, subjects] = groups[i];
    // Commands that serve several findings in a row are printed once, after the last.
    if (i + 1 < groups.size() && finding.id == groups[i + 1].first.id &&
        finding.fix.has_command() && finding.fix == groups[i + 1].first.fix)
      finding.fix = {};
    parts.push_back(finding_text(finding, subjects, write));
  }
  return blocks(parts);
}

std::string findings_text_gravest_last(Findings findings, const CommandPrinter& write,
                                       bool in_full) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
  std::string notes;
  io::Strings parts;
  for (const auto& [finding, subjects] : grouped_by_content(std::move(findings))) {
    if (finding.severity == Severity::note && !in_full) {
      notes += note_line(finding, subjects);
    } else {
      parts.push_back(finding_text(finding, subjects, write));
    }
  }
  if (!notes.empty()) notes += "      Add --verbose to read the notes in full.\n";
  return blocks({notes, blocks(parts)});
}

std::string notes_text(Findings notes) {
  std::string text;
  for (const auto& [note, subjects] : grouped_by_content(std::move(notes)))
    text += note_line(note, subjects);
  return text;
}

std::string findings_heading(const Findings& findings) {
  constexpr std::size_t longest_subject = 44;
  io::Strings subjects;
  for (const auto& each : findings) {
    if (!each.subject.empty() && std::ranges::count(subjects, each.subject) == 0)
      subjects.push_back(each.subject);
  }
  return heading_of(findings.front(), in_short(subjects, longest_subject));
}

std::string checks_text(const std::vector<Check>& checks) {
  io::Strings ran;
  std::string skipped;
  for (const auto& [name, outcome, reason] : checks) {
    if (outcome == Check::State::ran) ran.push_back(name);
    if (outcome == Check::State::inapplicable)
      skipped += paragraph("Not run: ", name + ": " + reason, "         ");
  }
  return (ran.empty() ? "" : paragraph("Checked: ", io::join(ran, ", "), "         ")) + skipped;
}

std::string error_text(const io::Error& error) {
  std::string text = paragraph("Error: ", error.what(), "  ");
  if (!error.remedy().empty()) text += paragraph("Next: ", error.remedy(), "  ");
  return text;
}

} // namespace reconcile
