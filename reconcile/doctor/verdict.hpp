#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconcile/doctor/doctor.hpp"

namespace reconcile {

// How `status` and `doctor` end: what it all comes to, and the one command to run next.
struct Verdict {
  enum class Kind { done, warned, work_to_do, blocked, ready, will_refuse, will_hang, no_targets };

  Kind kind = Kind::done;
  std::string text;
  std::optional<Command> next;
  std::optional<Finding> cause; // The finding that the reader should see first.
  bool tells_fix = false;       // It says all that the cause's fix does.
};

// As "will-hang".
std::string_view name_of(Verdict::Kind kind);

std::vector<Command> commands_in(const Fix& fix);
// "Blocked by helm-pending, release-ahead."
std::string blocked_text(const Findings& blockers);

Verdict verdict_of_status(const Survey& survey, bool is_of_dump);
// `again` repeats this run. Before an upgrade, this is the verdict of `status` too.
Verdict verdict_of(const Diagnosis& diagnosis, const std::string& scope, const Command& again);

} // namespace reconcile
