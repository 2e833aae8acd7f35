#pragma once

#include "chartcache/base/value.hpp"
#include "reconcile/plan/plan.hpp"

// The parts of the JSON output. Fields may be added; none may be renamed or removed.
namespace reconcile {

constexpr int json_format = 1;

io::Value text_or_null(const std::string& text);

io::Value state_json(const ReleaseSummary& release);
io::Value states_json(const std::vector<ReleaseSummary>& releases);
// The same, with the steps and their changes.
io::Value releases_json(const Plan& plan, bool with_diffs);
io::Value findings_json(const Findings& findings, const CommandPrinter& write);
io::Value checks_json(const std::vector<Check>& checks);
io::Value error_json(const io::Error& error);

} // namespace reconcile
