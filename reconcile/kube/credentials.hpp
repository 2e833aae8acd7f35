#pragma once

#include "chartcache/net/http.hpp"
#include "reconcile/kube/connection.hpp"

namespace reconcile {

// Reads the files that a connection names, and runs its exec plugin if it has one.
io::HttpPeer load_credentials(const Connection& connection, const io::Environment& environment);

// Whether loading them again may give newer ones.
bool credentials_can_renew(const Connection& connection);

io::Strings impersonation_headers(const Connection& connection);

} // namespace reconcile
