#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reconcile {

// The bare host in an NFS `server` field that holds more. Nothing if the field is valid, or if it
// has no host.
std::optional<std::string> corrected_nfs_server(std::string_view server);

} // namespace reconcile
