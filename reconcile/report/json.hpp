#pragma once

#include "chartcache/base/value.hpp"
#include "reconcile/plan/plan.hpp"

// The parts of the JSON output. Fields may be added; none may be renamed or removed.
namespace reconcile {

constexpr int json_format = 1;

enum class Detail { states, steps, diffs };

io::Value releases_json(const Plan& plan, Detail detail);
io::Value findings_json(const Findings& findings);
io::Value checks_json(const std::vector<Check>& checks);
io::Value error_json(const io::Error& error);

} // namespace reconcile
