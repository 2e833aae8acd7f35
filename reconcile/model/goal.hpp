#pragma once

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

// What is to be done with a release.
using Goal = std::variant<Stay, Upgrade, Rollback>;

} // namespace reconcile
