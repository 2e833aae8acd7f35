#include "reconcile/doctor/checks/object.hpp"

#include <algorithm>
#include <array>

#include "reconcile/model/excerpt.hpp"

namespace reconcile {

std::string path_of(const io::Value& object) {
  const std::string& ns = object["metadata"]["namespace"].text();
  return (ns.empty() ? "" : ns + "/") + object["metadata"]["name"].text();
}

const io::Value& condition_of(const io::Value& object, std::string_view type) {
  for (const auto& condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type) return condition;
  }
  return object["status"]["conditions"][type]; // A list has no members: null.
}

std::string reason_and_message(const io::Value& state) {
  const std::string& message = state["message"].text();
  return excerpt(state["reason"].text() + (message.empty() ? "" : ": " + message));
}

bool selects(const io::Value& selector, const io::Value& labels) {
  return !selector.members().empty() &&
         std::ranges::all_of(selector.members(), [&](const io::Value::Member& term) {
           return labels[term.key] == term.value;
         });
}

Command kubectl_on(const io::Value& object, io::Strings words, const io::Strings& after) {
  const std::string& ns = object["metadata"]["namespace"].text();
  if (!ns.empty()) words.insert(words.begin(), {"-n", ns});
  words.push_back(object["metadata"]["name"].text());
  words.insert(words.end(), after.begin(), after.end());
  return kubectl_command(std::move(words));
}

Severity severity_in(std::string_view ns) {
  constexpr std::array prefixes{"kube-", "cattle-", "fleet-", "harvester-system",
                                "longhorn-system"};
  const bool is_own =
      std::ranges::any_of(prefixes, [ns](auto start) { return ns.starts_with(start); });
  return is_own ? Severity::blocker : Severity::warning;
}

} // namespace reconcile
