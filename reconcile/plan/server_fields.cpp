#include "reconcile/plan/server_fields.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "reconcile/model/manifest.hpp"

namespace reconcile {
namespace {

using io::Value;

// A field that goes, and that no manifest had, was set either by the server or by a person. Only
// its name tells which.
bool is_usually_filled_in(std::string_view field) {
  constexpr auto fields = std::to_array<std::string_view>({"allocateLoadBalancerNodePorts",
                                                           "clusterIP",
                                                           "clusterIPs",
                                                           "creationTimestamp",
                                                           "defaultMode",
                                                           "dnsPolicy",
                                                           "externalTrafficPolicy",
                                                           "failureThreshold",
                                                           "healthCheckNodePort",
                                                           "imagePullPolicy",
                                                           "internalTrafficPolicy",
                                                           "ipFamilies",
                                                           "ipFamilyPolicy",
                                                           "periodSeconds",
                                                           "progressDeadlineSeconds",
                                                           "protocol",
                                                           "restartPolicy",
                                                           "revisionHistoryLimit",
                                                           "schedulerName",
                                                           "scheme",
                                                           "sessionAffinity",
                                                           "successThreshold",
                                                           "terminationGracePeriodSeconds",
                                                           "terminationMessagePath",
                                                           "terminationMessagePolicy",
                                                           "timeoutSeconds",
                                                           "volumeMode"});
  return std::ranges::count(fields, field) > 0;
}

// The item of `other` that stands for an item of `list`: by name, and among equal names by order.
// Null if that is not certain.
const Value& counterpart(const Value& list, const Value& item, const Value& other) {
  static const Value absent;
  const auto namesakes = [&](const Value& in) {
    std::vector<const Value*> found;
    for (const auto& each : in.items()) {
      if (each["name"] == item["name"]) found.push_back(&each);
    }
    return found;
  };
  const auto these = namesakes(list);
  const auto those = namesakes(other);
  if (these.size() != those.size()) return absent;
  return *those[static_cast<std::size_t>(std::ranges::find(these, &item) - these.begin())];
}

// One side of the diff. `own` is its form of a field, and `other` that on the other side.
struct Trimmer {
  bool is_after = false;
  bool is_custom = false;

  Value trimmed(const Value& own, const Value& other, const Value& stored,
                const Value& wanted) const {
    Value kept(own.kind(), own.text());
    for (const auto& item : own.items()) {
      if (!item.is_map()) {
        kept.append(item);
        continue;
      }
      const Value& paired = counterpart(own, item, other);
      // Items without names cannot be paired once their number changes, so both sides stay whole.
      const bool stays_whole = paired.is_null() && !other.is_null() && !item.has("name");
      kept.append(stays_whole ? item
                              : trimmed(item, paired, counterpart(own, item, stored),
                                        counterpart(own, item, wanted)));
    }
    for (const auto& [key, value] : own.members()) {
      if (!wanted.has(key) && key != "name") {
        const bool is_filled_in = is_after
                                      ? !wanted.is_null()
                                      : !is_custom && !stored.has(key) && is_usually_filled_in(key);
        if (other.has(key) ? other[key] == value : is_filled_in) continue;
      }
      kept.append(key, trimmed(value, other[key], stored[key], wanted[key]));
    }
    return kept;
  }
};

} // namespace

std::pair<Value, Value> without_server_fields(const ObjectForms& forms) {
  Value wanted = forms.wanted;
  // The server moves these.
  for (const auto& [key, value] : forms.wanted["stringData"].members())
    wanted.edit("data").edit(key) = value;
  const Trimmer before{.is_custom = key_of(forms.before).is_custom()};
  const Trimmer after{.is_after = true};
  return {before.trimmed(forms.before, forms.after, forms.stored, wanted),
          after.trimmed(forms.after, forms.before, forms.stored, wanted)};
}

} // namespace reconcile
