#pragma once

#include <optional>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/release.hpp"

// Helm's own dry run sends no write. These ask the API server about the writes themselves, and
// return its refusal, if there is one.
namespace reconcile {

// HTTP 500 is both how the server reports a dead webhook, and a passing fault. So it is asked
// twice.
Reply send_dry_run(Api& api, const std::string& method, const std::string& path,
                   const io::Value& body);

// One object, as Helm is about to write it.
struct PlannedWrite {
  Resource resource;
  io::Value object;
  io::Value live; // Null if it does not exist.
  bool server_side_apply = false;
};

std::optional<Reply> dry_run_object(Api& api, PlannedWrite write, const ReleaseId& release);
// `is_deleted_first` is whether Helm deletes the hook's earlier object.
std::optional<Reply> dry_run_hook(Api& api, PlannedWrite write, bool is_deleted_first);

} // namespace reconcile
