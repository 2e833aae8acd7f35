#pragma once

#include <string>

#include "reconcile/model/release.hpp"

namespace reconcile {

// Where a target is, if it names no namespace.
struct DefaultNamespace {
  std::string scope;    // It decides, if there is one.
  std::string fallback; // For a name that is not one of Rancher's charts.

  // Empty if nothing tells.
  std::string of(const std::string& release) const;
};

// Throws if `release`, written as [NAMESPACE/]RELEASE, is in another namespace than the scope.
void require_in_scope(const std::string& release, const std::string& scope);

// [NAMESPACE/]RELEASE. Without a namespace it is in `scope`, which may be empty.
ReleaseId parse_release_operand(const std::string& operand, const std::string& scope);

} // namespace reconcile
