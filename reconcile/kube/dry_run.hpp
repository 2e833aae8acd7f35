#pragma once

#include <optional>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/manifest.hpp"

namespace reconcile {

// HTTP 500 is both how the server reports a dead webhook, and a passing fault. So it is asked
// twice.
Reply send_dry_run(Api& api, const std::string& method, const std::string& path,
                   const io::Value& body);

// Whether a dry run was refused. Throws for a failure that says nothing about the object.
bool is_refused(const Api& api, const Reply& reply);

// A rehearsal runs no hook, so each is tried alone. Returns the refusal, if there is one.
std::optional<Reply> dry_run_hook(Api& api, const Resource& resource, const Hook& hook, bool exists,
                                  bool server_side);

} // namespace reconcile
