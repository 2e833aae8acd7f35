#include "reconcile/gateway/shown_discovery.hpp"

#include <algorithm>

namespace reconcile {
namespace {

using io::Value;

void add_to_groups(Value& answer, const std::string& name, const std::string& version) {
  const Value entry = Value::map({{"groupVersion", name + "/" + version}, {"version", version}});
  std::vector<Value> groups = answer["groups"].items();
  auto group =
      std::ranges::find(groups, name, [](const Value& each) { return each["name"].text(); });
  if (group == groups.end()) {
    group = groups.insert(
        group,
        Value::map({{"name", name}, {"versions", Value::list()}, {"preferredVersion", entry}}));
  }
  if (std::ranges::count((*group)["versions"].items(), entry) == 0)
    group->edit("versions").append(entry);
  answer.edit("groups") = Value::list(std::move(groups));
}

void add_to_resources(Value& answer, const std::string& api_version, const Value& spec) {
  if (answer.is_null()) {
    answer = Value::map({{"kind", "APIResourceList"},
                         {"apiVersion", "v1"},
                         {"groupVersion", api_version},
                         {"resources", Value::list()}});
  }
  const auto is_same = [&](const Value& each) { return each["name"] == spec["names"]["plural"]; };
  if (std::ranges::any_of(answer["resources"].items(), is_same)) return;
  answer.edit("resources")
      .append(Value::map({{"name", spec["names"]["plural"]},
                          {"singularName", spec["names"]["singular"]},
                          {"kind", spec["names"]["kind"]},
                          {"namespaced", spec["scope"].text() == "Namespaced"},
                          {"verbs", Value::list_of({"create", "delete", "get", "list", "patch",
                                                    "update", "watch"})}}));
}

} // namespace

Value with_crds(const std::string& path, Value answer, const std::vector<Value>& crds) {
  for (const auto& crd : crds) {
    const Value& spec = crd["spec"];
    for (const auto& version : spec["versions"].items()) {
      if (!version["served"].is_true()) continue;
      const std::string api_version = spec["group"].text() + "/" + version["name"].text();
      if (path == "/apis") add_to_groups(answer, spec["group"].text(), version["name"].text());
      if (path == "/apis/" + api_version) add_to_resources(answer, api_version, spec);
    }
  }
  return answer;
}

} // namespace reconcile
