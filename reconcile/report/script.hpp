#pragma once

#include <optional>
#include <string>

#include "reconcile/helm/arguments.hpp"
#include "reconcile/helm/record.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/plan/plan.hpp"

namespace reconcile {

struct ScriptSetting {
  std::optional<Connection> connection; // None for a plan made from a listing.
  Storage storage = Storage::secret;
  std::string helm_program; // Empty for whichever the script finds.
  std::string ca_file;      // The repository's.
  std::vector<Mark> marks;  // For each release of the plan.
  bool wait = true;
  io::Duration timeout;
};

// The plan as POSIX sh, for helm, kubectl and coreutils alone. It holds none of the user's values,
// except as the name of an object that it deletes, and puts none in a file or an argument.
std::string write_script(const Plan& plan, const ScriptSetting& setting);

} // namespace reconcile
