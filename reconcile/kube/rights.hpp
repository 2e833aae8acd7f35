#pragma once

#include <map>
#include <optional>

#include "reconcile/kube/admission.hpp"

namespace reconcile {

// Whether one of these RBAC rules allows it.
bool rules_allow(const io::Value& rules, const Permission& permission);

// What this account may do. That takes one request for each namespace, and one for each
// cluster-wide kind and verb.
class Rights {
 public:
  explicit Rights(Api& api) : api_(api) {}

  bool are_unlimited();
  bool allow(const Permission& permission);

 private:
  bool ask(const Permission& permission);
  const io::Value& review_of(const std::string& ns);

  Api& api_;
  std::map<std::string, bool> answers_;
  std::map<std::string, io::Value> reviews_; // By namespace.
};

} // namespace reconcile
