#include "reconcile/kube/dump/objects_file.hpp"

#include <fmt/core.h>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/yaml.hpp"

namespace reconcile {
namespace {

using io::Value;

// The collector of support bundles rewrites JSON as text: null and "" both become "null". That also
// hits the last two quotes of a string that ends in a quote.
Value without_null_words(const Value& value, std::string_view key) {
  if (value.text() == "null")
    return key.ends_with("Time") || key.ends_with("Timestamp") ? Value() : Value("");
  if (value.text().ends_with("\"null")) return value.text().substr(0, value.text().rfind("null"));
  Value clean(value.kind(), value.text());
  for (const auto& item : value.items()) clean.append(without_null_words(item, ""));
  for (const auto& [name, member] : value.members()) {
    if (name != "managedFields") clean.append(name, without_null_words(member, name));
  }
  return clean;
}

// Dropping such an object, or taking its time for long ago, would change findings without a word.
void require_sound(const Value& metadata, const DumpKind& kind, int line) {
  const std::string& created = metadata["creationTimestamp"].text();
  const std::string place = line == 0 ? "" : fmt::format("line {}: ", line);
  const char* remedy = "Save it again with `kubectl get -o yaml`, and do not edit it.";
  if (metadata["name"].text().empty())
    throw io::Error(io::Fault::input, fmt::format("{}a {} has no name", place, kind.kind), remedy);
  if (!created.empty() && !io::parse_time(created)) {
    throw io::Error(
        io::Fault::input,
        fmt::format("{}a {}'s creationTimestamp is not a time such as 2030-01-31T12:00:00Z", place,
                    kind.kind),
        remedy);
  }
}

// One object, or one list of them.
class Document {
 public:
  Document(const ObjectFilter& keep, Dump& dump) : keep_(keep), dump_(dump) {}

  void read_yaml(io::YamlReader& reader) {
    Value root = Value::map();
    if (reader.enter_map()) {
      while (const auto key = reader.next_key())
        root.append(*key, *key == "items" ? read_items(reader) : reader.read());
    } else {
      read_items(reader);
    }
    finish(root);
  }

  // Also several, one after the other.
  void read_json(std::string_view text) {
    io::parse_json_lists(
        text, [this](const Value& item) { take_item(item); },
        [this](const Value& root) { finish(root); });
  }

 private:
  // Gives an empty list in their place.
  Value read_items(io::YamlReader& reader) {
    if (!reader.enter_list()) return reader.read();
    while (reader.next_item()) take_item(reader.read());
    return Value::list();
  }

  void take_item(const Value& item) {
    io::throw_if_stop_requested();
    if (item.has("kind")) return take(item);
    count(untyped_.emplace_back(io::to_json(item)).size());
  }

  void finish(const Value& root) {
    if (root["kind"].text().ends_with("List")) {
      finish_list(root);
    } else if (root["items"].is_list() && root.has("apiVersion")) {
      // Its keys are sorted, so `kind` comes after the items.
      throw io::Error(io::Fault::input,
                      "it is cut short: the line `kind: List` is missing at its end");
    } else {
      take(root);
    }
    for (auto& [kind, object] : objects_) dump_.add(*kind, std::move(object));
    objects_.clear();
    untyped_.clear();
    size_ = 0;
  }

  // The items of a PodList and the like need not name their kind.
  void finish_list(const Value& list) {
    const std::string& name = list["kind"].text();
    const DumpKind* kind =
        dump_.kind_named(list["apiVersion"].text(), name.substr(0, name.rfind("List")));
    if (kind == nullptr) return;
    if (kind->if_none != DumpKind::IfNone::withheld) dump_.add_list(*kind);
    for (const auto& json : untyped_) take(*kind, io::parse_json(json));
  }

  void take(const Value& object) {
    if (const DumpKind* kind = dump_.kind_named(object["apiVersion"].text(), object["kind"].text()))
      take(*kind, object);
  }

  void take(const DumpKind& kind, const Value& saved) {
    Value object = without_null_words(saved, "");
    require_sound(object["metadata"], kind, saved.line());
    if (!keep_(kind, object)) return;
    count(objects_.emplace_back(&kind, object).second.json.size());
  }

  void count(std::size_t bytes) {
    size_ += bytes + sizeof(Dump::Packed);
    if (size_ > Dump::max_size)
      throw io::TooLarge("its objects take more than " + io::format_size(Dump::max_size));
  }

  const ObjectFilter& keep_;
  Dump& dump_;
  std::vector<std::pair<const DumpKind*, Dump::Packed>> objects_;
  io::Strings untyped_; // As JSON.
  std::size_t size_ = 0;
};

} // namespace

void read_objects(const io::ChunkReader& text, const ObjectFilter& keep, Dump& dump) {
  io::YamlReader reader(text, io::YamlRules::strict);
  while (reader.next_document()) Document(keep, dump).read_yaml(reader);
}

void read_saved_objects(std::string_view text, const ObjectFilter& keep, Dump& dump) {
  // libyaml reads most JSON, but not an emoji that is written as two escapes.
  const bool is_json =
      io::trim(text).starts_with('{') && io::trim(io::trim(text).substr(1)).starts_with('"');
  if (is_json) return Document(keep, dump).read_json(text);
  read_objects(io::in_one_chunk(text), keep, dump);
}

} // namespace reconcile
