#pragma once

#include <optional>
#include <string_view>

#include "reconcile/model/finding_id.hpp"

namespace reconcile {

// The id of the finding for a refusal by Helm or the API server, which a retry would meet again.
// Nothing for any other failure, such as a timeout or an outage.
std::optional<FindingId> refusal_id(std::string_view error);

} // namespace reconcile
