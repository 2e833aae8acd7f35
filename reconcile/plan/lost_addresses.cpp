#include "reconcile/plan/data_guards.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/value_names.hpp"

namespace reconcile {
namespace {

using io::Value;

bool is_load_balancer(const ObjectKey& key, const Value& object) {
  return key.kind == "Service" && key.group.empty() &&
         object["spec"]["type"].text() == "LoadBalancer";
}

io::Strings addresses_of(const Value& service) {
  io::Strings addresses;
  for (const auto& entry : service["status"]["loadBalancer"]["ingress"].items())
    addresses.push_back(entry[entry.has("ip") ? "ip" : "hostname"].text());
  return addresses;
}

// Each provider has an annotation of its own for this.
bool asks_for_address(const Value& service, const std::string& address) {
  return service["spec"]["loadBalancerIP"].text() == address ||
         std::ranges::any_of(service["metadata"]["annotations"].members(), [&](const auto& each) {
           const io::Strings words = io::words_of(io::replace_all(each.value.text(), ",", " "));
           return std::ranges::count(words, address) > 0 && !io::contains(each.key, "external-dns");
         });
}

Fix way_to_keep_address(const ObjectKey& key, const Effect& effect) {
  const Fix fix(
      fmt::format("To keep the address, use values or a chart version in which {} keeps its "
                  "name and type. Or reserve the address with your provider, and have the new "
                  "Service ask for it.",
                  key.text()));
  return fix + name_changed_values(effect) +
         fmt::format("If you want a new address, add {}.", flags_to_allow({key}));
}

} // namespace

Findings guard_addresses(const Effect& effect, const Policy& policy) {
  const auto is_new = [&](const ObjectKey& key, const Objects& earlier) {
    return is_load_balancer(key, object_in(effect.after, key)) &&
           !is_load_balancer(key, object_in(earlier, key));
  };
  const Objects& established = effect.deployed.empty() ? effect.before : effect.deployed;
  Findings findings;
  for (const auto& [key, live] : effect.before) {
    if (!is_load_balancer(key, live) || is_terminating(live) ||
        is_load_balancer(key, object_in(effect.after, key)))
      continue;
    io::Strings addresses = addresses_of(live);
    io::Strings successors;
    // Nobody relies on the address of an upgrade that never finished.
    const bool is_established = established.contains(key);
    for (const auto& [other, object] : effect.after) {
      if (!is_new(other, established)) continue;
      successors.push_back(other.text());
      std::erase_if(addresses, [&](const auto& each) { return asks_for_address(object, each); });
    }
    if (addresses.empty()) continue;
    const bool is_refused =
        !successors.empty() && is_established && !is_deletion_allowed(key, effect.id, policy);
    findings.push_back(
        {.id = "address-lost",
         .severity = is_refused ? Severity::blocker : Severity::warning,
         .message = fmt::format(
             "{} {} give up its load balancer, and the address {}.{}", key.text(),
             is_refused ? "would" : "will", some_of(addresses),
             successors.empty()
                 ? ""
                 : fmt::format(" The new load balancer of {} gets another.", some_of(successors))),
         .fix = is_refused ? way_to_keep_address(key, effect) : Fix()});
  }
  return findings;
}

} // namespace reconcile
