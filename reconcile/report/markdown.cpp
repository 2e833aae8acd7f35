#include "reconcile/report/text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

constexpr std::size_t max_section_size = 7'000;
// For the headings, and for what a pipeline puts around the comment.
constexpr std::size_t spare_size = 2'000;

std::size_t longest_run_of_backticks(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return longest;
}

// Its fence is longer than any in the text, so that the text cannot end it.
std::string code_block(std::string_view text, std::size_t limit,
                       std::string_view language = "text") {
  const io::Strings lines =
      io::split(io::printable(text.substr(0, text.find_last_not_of('\n') + 1)), '\n');
  std::string body;
  std::size_t fence = 3;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t needed = std::max(fence, longest_run_of_backticks(lines[i]) + 1);
    if (body.size() + lines[i].size() + (2 * needed) > limit) {
      body += fmt::format("... and {}, left out for size\n",
                          io::counted(lines.size() - i, "more line"));
      break;
    }
    body += lines[i] + "\n";
    fence = needed;
  }
  return fmt::format("{0}{1}\n{2}{0}\n", std::string(fence, '`'), language, body);
}

std::string section(std::string_view title, const std::string& text) {
  return text.empty() ? "" : fmt::format("**{}**\n\n{}", title, code_block(text, max_section_size));
}

std::string folded(std::string_view title, const std::string& block) {
  return fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n", title, block);
}

std::string verdict_of(const Plan& plan) {
  const auto count = [&](Severity severity) {
    return static_cast<std::size_t>(
        std::ranges::count(plan.findings, severity, &Finding::severity));
  };
  if (count(Severity::blocker) > 0)
    return "Refused: " + io::counted(count(Severity::blocker), "blocker");
  const std::string verdict = plan.changes_something() ? "Ready to run" : "No changes";
  return count(Severity::warning) == 0
             ? verdict
             : verdict + ", with " + io::counted(count(Severity::warning), "warning");
}

// Empty if the changes of no release are known.
std::string counts_of(const Plan& plan) {
  std::size_t added = 0;
  std::size_t changed = 0;
  std::size_t deleted = 0;
  std::size_t restarted = 0;
  std::size_t unknown = 0;
  for (const auto& release : plan.releases) {
    added += release.changes.added.size();
    changed += release.changes.changed.size();
    deleted += release.changes.removed.size();
    restarted += release.changes.restarted.size();
    if (release.facts.runs_helm() && !release.facts.inspection) ++unknown;
  }
  if (unknown == plan.releases.size()) return {};
  return fmt::format(
      "Objects: {} added, {} changed, {} deleted. {}{}\n", added, changed, deleted,
      restarted == 0 ? "No workload restarts its pods."
                     : fmt::format("The pods of {} restart.", io::counted(restarted, "workload")),
      unknown == 0
          ? ""
          : fmt::format(" The changes of {} are not known yet.", io::counted(unknown, "release")));
}

std::string findings_of_severity(Severity severity, Findings findings,
                                 const CommandPrinter& write) {
  std::erase_if(findings, [&](const Finding& each) { return each.severity != severity; });
  return findings_text(findings, write);
}

} // namespace

std::string plan_markdown(const Plan& plan, const std::string& cluster,
                          const CommandPrinter& write) {
  std::string deletions;
  std::string images;
  std::string restarts;
  for (const auto& release : plan.releases) {
    const std::string& name = release.id().name;
    for (const auto& object : release.changes.removed)
      deletions += fmt::format("{}: {}\n", name, release.changes.removal_text(object));
    for (const auto& workload : release.changes.restarted)
      restarts += fmt::format("{}: {}\n", name, workload);
    for (const auto& image : release.changes.images)
      images += fmt::format("{}: {}\n", name, image.text());
  }
  const std::string steps =
      blocks({steps_text(plan), findings_of_severity(Severity::note, plan.findings, write)});
  std::string text =
      blocks({fmt::format("### helm-reconcile: {}\n", verdict_of(plan)), counts_of(plan),
              code_block(blocks({heading_text(cluster, ""), states_text(plan.summaries())}),
                         max_section_size),
              section("Blockers", findings_of_severity(Severity::blocker, plan.findings, write)),
              section("Deletions", deletions), section("Pods that restart", restarts),
              section("Images", images),
              section("Warnings", findings_of_severity(Severity::warning, plan.findings, write)),
              steps.empty() ? "" : folded("Steps and notes", code_block(steps, max_section_size))});
  const std::string diff = diff_text(plan);
  if (diff.empty()) return text;
  return blocks(
      {text, folded("Diff, with masked text as three stars",
                    code_block(diff, max_comment_size - spare_size - text.size(), "diff"))});
}

std::string error_markdown(const io::Error& error) {
  return "### helm-reconcile: No plan, because of an error\n\n" +
         code_block(error_text(error), max_section_size);
}

} // namespace reconcile
