#include "reconcile/report/text.hpp"

#include <algorithm>
#include <tuple>

#include "reconcile/rancher/harvester.hpp"
#include "reconcile/report/layout.hpp"

namespace reconcile {
namespace {

constexpr std::size_t screen_rows = 23; // The 24th is the prompt's.

std::size_t rows_taken_by(const std::string& text) {
  std::size_t rows = 0;
  for (const auto& line : io::split(io::trim(text), '\n'))
    rows += std::max<std::size_t>(1, (line.size() + line_width - 1) / line_width);
  return rows;
}

// The same finding about other releases goes with it.
bool is_like(const Finding& a, const Finding& b) {
  return a.id == b.id && (a.subject == b.subject || std::tie(a.message, a.evidence, a.fix) ==
                                                        std::tie(b.message, b.evidence, b.fix));
}

// The verdict has their command, or will have it once the trouble that comes first is gone.
bool is_fix_left_to(const Verdict& verdict, const Finding& finding) {
  if (finding.apply_cures_it) return true;
  if (verdict.cause && finding.fix == verdict.cause->fix && verdict.tells_fix) return true;
  const auto commands = commands_in(finding.fix);
  if (commands.size() != 1) return false;
  const bool is_before_upgrade =
      verdict.kind == Verdict::Kind::will_hang || verdict.kind == Verdict::Kind::will_refuse;
  return commands.front() == verdict.next ||
         (is_before_upgrade && commands.front() == hook_ahead_of_upgrade());
}

// Those of one id and severity stay together. The one that matters least comes first.
std::vector<Findings> by_weight(Findings findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    return std::pair(each.apply_cures_it && each.severity != Severity::note, each.severity);
  });
  std::vector<Findings> groups;
  for (const auto& finding : findings) {
    const auto group = std::ranges::find_if(groups, [&](const Findings& each) {
      return each.front().id == finding.id && each.front().severity == finding.severity;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(finding);
  }
  std::ranges::reverse(groups);
  return groups;
}

std::string verdict_text(const Verdict& verdict, const CommandPrinter& write) {
  return paragraph("", verdict.text, "") +
         (verdict.next ? "Next: " + write(*verdict.next) + "\n" : "");
}

} // namespace

std::string screen_text(const std::string& top, Findings findings, const Verdict& verdict,
                        const CommandPrinter& write, bool in_full) {
  Findings causes;
  Findings notes;
  Findings others;
  for (auto& each : findings) {
    const bool is_cause = verdict.cause && is_like(each, *verdict.cause);
    if (is_fix_left_to(verdict, each)) each.fix = {};
    const bool is_brief = each.severity == Severity::note && !in_full;
    (is_cause ? causes : (is_brief ? notes : others)).push_back(std::move(each));
  }
  const std::vector<Findings> groups = by_weight(std::move(others));
  const std::string ending = blocks({findings_text(causes, write), verdict_text(verdict, write)});

  std::string brief = notes_text(std::move(notes));
  for (std::size_t shortened = 0;; ++shortened) {
    io::Strings parts{top,
                      brief.empty() ? "" : brief + "      Add --verbose to read these in full.\n"};
    for (std::size_t i = shortened; i < groups.size(); ++i)
      parts.push_back(findings_text(groups[i], write));
    parts.push_back(ending);
    std::string text = blocks(parts);
    if (in_full || shortened == groups.size() || rows_taken_by(text) <= screen_rows) return text;
    brief += findings_heading(groups[shortened]);
  }
}

io::Value verdict_json(const Verdict& verdict, const CommandPrinter& write) {
  return io::Value::map({{"kind", name_of(verdict.kind)},
                         {"message", verdict.text},
                         {"next", verdict.next ? io::Value(write(*verdict.next)) : io::Value()}});
}

} // namespace reconcile
