#pragma once

#include <string>
#include <string_view>

namespace reconcile {

// The id of the finding for a refusal by Helm or the API server, which a retry would meet again.
// Empty for any other failure, such as a timeout or an outage.
std::string refusal_id(std::string_view error);

} // namespace reconcile
