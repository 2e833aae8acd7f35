#pragma once

#include <string>

#include "reconcile/doctor/verdict.hpp"
#include "reconcile/plan/plan.hpp"

// Reports for people. Each is a block of whole lines, or empty; `blocks` sets them apart.
namespace reconcile {

std::string blocks(const io::Strings& parts);

std::string heading_text(const std::string& cluster, const std::string& targets);
std::string states_text(const std::vector<ReleaseSummary>& releases);
std::string steps_text(const Plan& plan);
// A line for each release that would change.
std::string summary_text(const Plan& plan);
std::string diff_text(const Plan& plan);
// The gravest first. Findings that differ only in their subject are told once.
std::string findings_text(Findings findings, const CommandPrinter& write);
// For plans: the gravest last, where a small terminal still shows them. Unless
// `in_full`, each note is one line.
std::string findings_text_gravest_last(Findings findings, const CommandPrinter& write,
                                       bool in_full);
// A line for each, which may cut it short.
std::string notes_text(Findings notes);
// Only the heading of these findings, which have one id and one severity.
std::string findings_heading(const Findings& findings);
// Those that ran, and those that had nothing to look at. The others are among the findings.
std::string checks_text(const std::vector<Check>& checks);
std::string error_text(const io::Error& error);

// GitHub's limit, in characters.
constexpr std::size_t max_comment_size = 65'536;

std::string plan_markdown(const Plan& plan, const std::string& cluster,
                          const CommandPrinter& write);
std::string error_markdown(const io::Error& error);

// The text of `status` and `doctor`: `top`, the findings with the verdict's cause last, the verdict
// and its command. Unless `in_full`, a note is one line, and so is each other finding that would
// not fit a terminal of 24 rows. None is left out.
std::string screen_text(const std::string& top, Findings findings, const Verdict& verdict,
                        const CommandPrinter& write, bool in_full);

io::Value verdict_json(const Verdict& verdict, const CommandPrinter& write);

} // namespace reconcile
