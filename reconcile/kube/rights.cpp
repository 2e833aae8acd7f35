#include "reconcile/kube/rights.hpp"

#include <algorithm>
#include <fmt/format.h>

#include "chartcache/base/json.hpp"

namespace reconcile {
namespace {

Permission everything() { return {"*", {"*/*", "*"}}; }

std::string group_of(const Resource& resource) {
  const auto slash = resource.api_version.find('/');
  return slash == std::string::npos ? "" : resource.api_version.substr(0, slash);
}

} // namespace

std::string Permission::text() const {
  const std::string group = group_of(resource);
  return fmt::format("{} {}{}{}", verb, resource.plural, group.empty() ? "" : "." + group,
                     resource.ns.empty() ? "" : " in " + resource.ns);
}

bool rules_allow(const io::Value& rules, const Permission& permission) {
  const std::string group = group_of(permission.resource);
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

void Rights::forget() {
  started_.clear();
  answers_.clear();
  age_ = {};
}

void Rights::forget_if_old() {
  if (age_.elapsed() > std::chrono::minutes(1)) forget();
}

void Rights::ask_ahead(const std::string& ns) {
  forget_if_old();
  for (const auto& review : {review_of_access(everything()), review_of_rules(ns)}) {
    if (!answers_.contains(review) && !started_.contains(review))
      started_[review] = api_.send_soon(review.path, creation_of(review.body));
  }
}

bool Rights::are_unlimited() { return ask(everything()); }

bool Rights::allow(const Permission& permission) {
  // A review lists a namespace's rules together with the cluster's, so it serves only there.
  if (!permission.resource.ns.empty()) {
    const io::Value& review = answer_to(review_of_rules(permission.resource.ns)).body["status"];
    if (rules_allow(review["resourceRules"], permission)) return true;
    // A cloud's own authorizer lists no rules.
    if (review["incomplete"].text() == "false") return false;
  }
  return ask({permission.verb, permission.resource}) ||
         (!permission.name.empty() && ask(permission));
}

Rights::Review Rights::review_of_access(const Permission& permission) {
  io::Value review;
  review.edit("spec").edit("resourceAttributes") = io::Value::map({
      {"verb", permission.verb},
      {"group", group_of(permission.resource)},
      {"resource", permission.resource.plural},
      {"namespace", permission.resource.ns},
      {"name", permission.name},
  });
  return {"/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", io::to_json(review)};
}

Rights::Review Rights::review_of_rules(const std::string& ns) {
  io::Value review;
  review.edit("spec").edit("namespace") = ns;
  return {"/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", io::to_json(review)};
}

bool Rights::ask(const Permission& permission) {
  const Reply reply = answer_to(review_of_access(permission));
  if (!reply.ok()) forget();
  api_.require(reply);
  return reply.body["status"]["allowed"].is_true();
}

const Reply& Rights::answer_to(const Review& review) {
  forget_if_old();
  if (!answers_.contains(review)) {
    auto started = started_.extract(review);
    const io::HttpAttempt attempt = started ? started.mapped().get() : io::HttpAttempt();
    answers_[review] = attempt.response.ok()
                           ? reply_in(attempt.response)
                           : api_.send("POST", review.path, io::parse_json(review.body));
  }
  return answers_.at(review);
}

} // namespace reconcile
