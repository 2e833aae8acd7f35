#include "reconcile/doctor/checks/drift.hpp"

#include <cstddef>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/json.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::size_t fields_shown = 6;

// A merge patch replaces a list as a whole, so the way ends there.
void collect_fields(const Value& patch, const io::Strings& path, std::vector<io::Strings>& fields) {
  if (patch.members().empty() && !path.empty()) fields.push_back(path);
  for (const auto& [key, member] : patch.members()) {
    if (key.starts_with('$')) continue; // A directive of a strategic merge patch.
    io::Strings deeper = path;
    deeper.push_back(key);
    collect_fields(member, deeper, fields);
  }
}

std::vector<io::Strings> fields_in(const std::string& patch) {
  std::vector<io::Strings> fields;
  try {
    collect_fields(io::parse_json(patch), {}, fields);
  } catch (const io::Error&) {
    return {}; // Which object has changed is still known.
  }
  return fields;
}

Drift drift_of(const Value& status) {
  Drift drift{.object = Value::map()};
  for (const char* key : {"apiVersion", "kind", "namespace", "name"}) {
    if (!status[key].text().empty()) drift.object.append(key, status[key]);
  }
  if (status["missing"].is_true()) {
    drift.kind = status["exist"].is_true() ? Drift::Kind::unmarked : Drift::Kind::missing;
  } else if (status["delete"].is_true()) {
    drift.kind = Drift::Kind::extra;
  } else {
    drift.fields = fields_in(status["patch"].text());
  }
  return drift;
}

std::string json_pointer(const io::Strings& keys) {
  std::string pointer;
  for (const auto& key : keys)
    pointer += "/" + io::replace_all(io::replace_all(key, "~", "~0"), "/", "~1");
  return pointer;
}

} // namespace

std::string Drift::text() const {
  const std::string name = name_in_bundle(object);
  switch (kind) {
    case Kind::missing: return name + " is missing";
    case Kind::unmarked: return name + " lacks Fleet's label";
    case Kind::extra: return name + " is not in the chart";
    case Kind::changed: break;
  }
  io::Strings paths;
  for (const auto& keys : fields) paths.push_back(io::join(keys, "."));
  if (paths.size() > fields_shown) {
    paths.resize(fields_shown);
    paths.push_back(fmt::format("and {} more", fields.size() - fields_shown));
  }
  return paths.empty() ? name + " differs" : name + " differs in " + io::join(paths, ", ");
}

Value Drift::compare_patch() const {
  Value entry = object;
  Value& pointers = entry.edit("jsonPointers") = Value::list();
  for (const auto& keys : fields) pointers.append(json_pointer(keys));
  return entry;
}

std::vector<Drift> drifts_in(const Value& summary) {
  std::vector<Drift> drifts;
  for (const auto& cluster : summary["nonReadyResources"].items()) {
    for (const auto& status : cluster["modifiedStatus"].items()) drifts.push_back(drift_of(status));
  }
  return drifts;
}

std::string name_in_bundle(const Value& object) {
  const std::string& ns = object["namespace"].text();
  return fmt::format("{} {}{}", object["kind"].text(), ns.empty() ? "" : ns + "/",
                     object["name"].text());
}

} // namespace reconcile
