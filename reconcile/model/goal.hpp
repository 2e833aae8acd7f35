#pragma once

#include <array>
#include <string_view>
#include <variant>

#include "reconcile/model/release.hpp"
#include "reconcile/model/target.hpp"

namespace reconcile {

// What a release is measured against: a version, or one of its own revisions.
using Destination = std::variant<Target, Revision>;

struct Stay {};
struct Upgrade {}; // To its target.
struct Rollback {
  Revision to;
};

struct Unlock {}; // Only Helm's records change.

// What is to be done with a release.
using Goal = std::variant<Stay, Upgrade, Rollback, Unlock>;

// The ways in which `repair` can end an abandoned revision.
enum class Strategy { rollback, finish, unlock };

inline constexpr std::array strategies{Strategy::rollback, Strategy::finish, Strategy::unlock};

constexpr std::string_view name_of(Strategy strategy) {
  if (strategy == Strategy::rollback) return "rollback";
  return strategy == Strategy::finish ? "finish" : "unlock";
}

} // namespace reconcile
