#pragma once

#include "reconcile/gateway/door.hpp"
#include "reconcile/kube/api.hpp"

namespace reconcile {

// The writes that the rehearsal has refused, and that a hook may have made possible since.
class DoubtfulWrites {
 public:
  DoubtfulWrites(Api& api, std::vector<ApiWrite> writes) : api_(api), writes_(std::move(writes)) {}

  // Before the first object that is no hook, they are tried again. If one must still fail, this
  // throws for that object and for all others, so that nothing is half applied.
  void require_possible(const HelmRequest& request);

 private:
  Api& api_;
  std::vector<ApiWrite> writes_; // Until they have been tried.
  std::string refusal_;
};

// Helm goes on with an install or an upgrade in the background, while it undoes that after a
// signal. Whether this write starts a hook of that work.
bool starts_hook_of_new_version(const HelmRequest& request);

} // namespace reconcile
