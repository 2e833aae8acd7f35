#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/error.hpp"
#include "reconcile/model/command.hpp"
#include "reconcile/model/finding_id.hpp"

namespace reconcile {

enum class Severity { blocker, warning, note };

std::string_view name_of(Severity severity);

// Something that the user should know. It is worded where it is decided, and only shown later.
struct Finding {
  FindingId id;
  Severity severity = Severity::blocker;
  std::string subject;
  std::string message;
  std::string evidence;
  Fix fix;
  bool apply_cures_it = false; // With the flags that were given.
  // How a plan with this blocker ends.
  io::Fault fault = io::Fault::refused;

  // Two findings with the same identity say the same.
  io::Strings identity() const { return {std::string(id.name()), subject, message}; }
};

using Findings = std::vector<Finding>;

inline void append(Findings& findings, const Findings& more) {
  findings.insert(findings.end(), more.begin(), more.end());
}

Findings blockers_in(Findings findings);
Findings with_subject(const std::string& subject, Findings findings);
// The gravest first. Several chains can end at one cause, which keeps its first place and its
// gravest severity.
Findings each_once(const Findings& all);

// The blocker that decides how a plan ends; null if there is none. An error outranks a refusal,
// and that outranks another writer, since only the last goes away by itself.
const Finding* deciding_blocker(const Findings& findings);

// One of the things that `doctor` looks at.
struct Check {
  enum class State {
    ran,
    inapplicable, // The cluster has no such API, or nothing names what to check.
    prevented,    // By a missing permission or an error: it might have found something.
  };

  std::string name;
  State state = State::ran;
  std::string reason; // Why it did not run.
};

} // namespace reconcile
