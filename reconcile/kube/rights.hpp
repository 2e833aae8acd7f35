#pragma once

#include <future>
#include <map>
#include <string>

#include "reconcile/kube/api.hpp"

namespace reconcile {

struct Permission {
  std::string verb;
  Resource resource;
  std::string name;

  std::string text() const;
};

// Whether one of these RBAC rules allows it.
bool rules_allow(const io::Value& rules, const Permission& permission);

// What this account may do. That takes one request for each namespace, and one for each
// cluster-wide kind and verb. The answers are kept for a minute.
class Rights {
 public:
  explicit Rights(Api& api) : api_(api) {}

  // Starts the questions that nearly every change in this namespace leads to.
  void ask_ahead(const std::string& ns);
  bool are_unlimited();
  bool allow(const Permission& permission);
  void forget();

 private:
  struct Review {
    std::string path;
    std::string body;

    friend auto operator<=>(const Review&, const Review&) = default;
  };

  static Review review_of_access(const Permission& permission);
  static Review review_of_rules(const std::string& ns);
  void forget_if_old();
  bool ask(const Permission& permission);
  const Reply& answer_to(const Review& review);

  Api& api_;
  std::map<Review, std::future<io::HttpAttempt>> started_;
  std::map<Review, Reply> answers_;
  io::Stopwatch age_;
};

} // namespace reconcile
