#include "reconcile/kube/rights.hpp"

#include <algorithm>

namespace reconcile {

bool rules_allow(const io::Value& rules, const Permission& permission) {
  const std::string& version = permission.resource.api_version;
  const std::string group = io::contains(version, "/") ? version.substr(0, version.find('/')) : "";
  const auto has = [](const io::Value& list, const std::string& word) {
    return std::ranges::count(list.items(), word, &io::Value::text) > 0;
  };
  const auto covers = [&](const io::Value& list, const std::string& word) {
    return has(list, "*") || has(list, word);
  };
  return std::ranges::any_of(rules.items(), [&](const io::Value& rule) {
    const io::Value& names = rule["resourceNames"];
    return covers(rule["verbs"], permission.verb) && covers(rule["apiGroups"], group) &&
           covers(rule["resources"], permission.resource.plural) &&
           (names.items().empty() || has(names, permission.name));
  });
}

bool Rights::are_unlimited() { return ask({"*", {"*/*", "*"}}); }

bool Rights::allow(const Permission& permission) {
  // A review lists a namespace's rules together with the cluster's, so it serves only there.
  if (!permission.resource.ns.empty()) {
    const io::Value& review = review_of(permission.resource.ns);
    if (rules_allow(review["resourceRules"], permission)) return true;
    // A cloud's own authorizer lists no rules.
    if (review["incomplete"].text() == "false") return false;
  }
  return ask({permission.verb, permission.resource}) ||
         (!permission.name.empty() && ask(permission));
}

bool Rights::ask(const Permission& permission) {
  const std::string question = permission.text() + " " + permission.name;
  if (!answers_.contains(question)) answers_.emplace(question, is_allowed(api_, permission));
  return answers_.at(question);
}

const io::Value& Rights::review_of(const std::string& ns) {
  if (!reviews_.contains(ns)) {
    const Resource reviews{"authorization.k8s.io/v1", "selfsubjectrulesreviews"};
    io::Value review;
    review.edit("spec").edit("namespace") = ns;
    reviews_.emplace(ns, api_.send("POST", reviews.path(), review).body["status"]);
  }
  return reviews_.at(ns);
}

} // namespace reconcile
