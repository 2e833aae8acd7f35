#pragma once

#include <optional>

#include "reconcile/gather/prepare.hpp"

namespace reconcile {

// `operands` are [NAMESPACE/]RELEASE. With none, it takes every pending release whose writer is
// gone.
Prepared prepare_repair(const io::Strings& operands, std::optional<Strategy> strategy,
                        const Services& services);

} // namespace reconcile
