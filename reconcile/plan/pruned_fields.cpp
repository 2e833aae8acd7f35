#include "reconcile/plan/pruned_fields.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/value_names.hpp"

namespace reconcile {
namespace {

using io::Value;

const Value& schema_in(const Value& version) { return version["schema"]["openAPIV3Schema"]; }

bool keeps_unknown_fields(const Value& schema) {
  return schema["x-kubernetes-preserve-unknown-fields"].is_true() ||
         schema["additionalProperties"].is_true();
}

// Null if the schema says nothing of that field.
const Value& schema_of_field(const Value& schema, const std::string& name) {
  static const Value absent;
  if (schema["properties"].has(name)) return schema["properties"][name];
  return schema["additionalProperties"].is_map() ? schema["additionalProperties"] : absent;
}

// It errs towards yes, which only costs a look at the objects.
bool allows_less(const Value& before, const Value& after) {
  if (before == after) return false;
  if (keeps_unknown_fields(before)) return true;
  for (const char* part : {"items", "additionalProperties"}) {
    if (before[part].is_map() && allows_less(before[part], after[part])) return true;
  }
  return std::ranges::any_of(before["properties"].members(), [&](const Value::Member& field) {
    const Value& now = schema_of_field(after, field.key);
    return now.is_null() ? !keeps_unknown_fields(after) : allows_less(field.value, now);
  });
}

// What an array's schema says of unknown fields also holds for its items.
void collect_pruned(const Value& schema, const Value& value, const std::string& path,
                    bool keeps_unknown, std::set<std::string>& fields) {
  keeps_unknown = keeps_unknown || keeps_unknown_fields(schema);
  for (const auto& item : value.items())
    collect_pruned(schema["items"], item, path + "[]", keeps_unknown, fields);
  const bool is_object = path.empty() || schema["x-kubernetes-embedded-resource"].is_true();
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const auto& [name, member] : value.members()) {
    if (is_object && (name == "apiVersion" || name == "kind" || name == "metadata")) continue;
    const Value& own = schema_of_field(schema, name);
    if (!own.is_null()) {
      collect_pruned(own, member, prefix + (schema["properties"].has(name) ? name : "*"), false,
                     fields);
    } else if (!keeps_unknown) {
      fields.insert(prefix + name);
    }
  }
}

} // namespace

const Value& stored_version_of(const Value& crd) {
  static const Value absent;
  const auto& versions = crd["spec"]["versions"].items();
  const auto found = std::ranges::find_if(
      versions, [](const Value& version) { return version["storage"].is_true(); });
  return found == versions.end() ? absent : *found;
}

std::vector<const Value*> narrower_schemas(const Value& live, const Value& wanted) {
  const Value& stored = stored_version_of(live);
  const Value& same = item_named(wanted["spec"]["versions"], stored["name"].text());
  std::vector<const Value*> schemas{&schema_in(same)};
  // A webhook may move a field to another place.
  if (wanted["spec"]["conversion"]["strategy"].text() != "Webhook" &&
      &stored_version_of(wanted) != &same)
    schemas.push_back(&schema_in(stored_version_of(wanted)));
  std::erase_if(schemas, [&](const Value* schema) {
    return schema->is_null() || wanted["spec"]["preserveUnknownFields"].is_true() ||
           !allows_less(schema_in(stored), *schema);
  });
  return schemas;
}

std::set<std::string> fields_pruned_by(const Value& schema, const Value& object) {
  std::set<std::string> fields;
  collect_pruned(schema, object, {}, false, fields);
  return fields;
}

Findings guard_crd_fields(const LiveState& live) {
  Findings findings;
  for (const auto& [key, crd] : live.objects) {
    if (crd.pruned_fields.empty()) continue;
    io::Strings fields;
    for (const auto& [field, count] : crd.pruned_fields)
      fields.push_back(fmt::format("{} ({})", field, io::counted(count, "object")));
    Command save = kubectl_command({"get", key.name, "--all-namespaces", "-o", "yaml"});
    save.output_file = key.name + ".yaml";
    findings.push_back(
        {.id = "crd-field-pruned",
         .severity = Severity::warning,
         .message = fmt::format("The new schema of {} lacks fields that its objects have. The API "
                                "server hides them at once, and drops them at an object's next "
                                "write.",
                                key.text()),
         .evidence = some_of(fields),
         .fix = {"To keep them, use a chart version that has these fields. Or save the objects "
                 "first:",
                 save}});
  }
  return findings;
}

} // namespace reconcile
