#pragma once

#include <optional>
#include <string>

#include "reconcile/model/finding.hpp"

namespace reconcile {

inline std::string id_of(const std::optional<Finding>& finding) {
  return finding ? std::string(finding->id.name()) : "";
}

inline std::string ids_of(const Findings& findings) {
  io::Strings ids;
  for (const auto& finding : findings) ids.emplace_back(finding.id.name());
  return io::join(ids, " ");
}

inline std::string write_plainly(const Command& command) {
  return io::shell_command(command.words);
}
inline std::string fix_of(const Finding& finding) { return finding.fix.text(write_plainly); }

} // namespace reconcile
