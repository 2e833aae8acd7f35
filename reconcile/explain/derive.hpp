#pragma once

#include <string>

#include "reconcile/explain/matcher.hpp"

namespace reconcile {

// Adds the facts that follow from others, and that no pattern can work out.
using Derivation = void (*)(Facts&);

Derivation derivation_named(const std::string& name);

} // namespace reconcile
