#pragma once

#include <optional>
#include <string_view>

#include "reconcile/model/finding_id.hpp"

// Both ask the signatures of `explain`, so that one error has one id.
namespace reconcile {

// The id of the cause that Helm's error names. Nothing for an unknown error, and for a wait, whose
// cause is in the cluster.
std::optional<FindingId> cause_id(std::string_view error);

// The same, but only for a refusal by Helm or the API server, which a retry would meet again.
// Nothing for any other failure, such as a timeout or an outage.
std::optional<FindingId> refusal_id(std::string_view error);

} // namespace reconcile
