#include "reconcile/kube/dump/objects_file.hpp"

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

class Document {
 public:
  Document(io::YamlReader& reader, const ObjectFilter& keep, Dump& dump)
      : reader_(reader), keep_(keep), dump_(dump) {}

  void read() {
    if (reader_.enter_list()) {
      read_items();
    } else if (reader_.enter_map()) {
      read_object_or_list();
    } else {
      reader_.skip();
    }
    for (auto& [kind, object] : objects_) dump_.add(*kind, std::move(object));
  }

 private:
  void read_object_or_list() {
    Value root = Value::map();
    bool is_list = false;
    while (const auto key = reader_.next_key()) {
      if (*key == "items" && reader_.enter_list()) {
        is_list = true;
        read_items();
      } else {
        root.append(*key, reader_.read());
      }
    }
    if (root["kind"].text().ends_with("List")) return finish_list(root);
    // Its keys are sorted, so `kind` comes after the items.
    if (is_list && root.has("apiVersion"))
      throw io::Error(io::Fault::input,
                      "it is cut short: the line `kind: List` is missing at its end");
    take(root);
  }

  void read_items() {
    while (reader_.next_item()) {
      io::throw_if_stop_requested();
      const Value item = reader_.read();
      if (item.has("kind")) {
        take(item);
      } else {
        untyped_.push_back(io::to_json(item));
        count(untyped_.back().size());
      }
    }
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
    if (object["metadata"]["name"].text().empty() || !keep_(kind, object)) return;
    count(objects_.emplace_back(&kind, object).second.json.size());
  }

  void count(std::size_t bytes) {
    size_ += bytes + sizeof(Dump::Packed);
    if (size_ > Dump::max_size)
      throw io::TooLarge("its objects take more than " + io::format_size(Dump::max_size));
  }

  io::YamlReader& reader_;
  const ObjectFilter& keep_;
  Dump& dump_;
  std::vector<std::pair<const DumpKind*, Dump::Packed>> objects_;
  io::Strings untyped_; // As JSON.
  std::size_t size_ = 0;
};

} // namespace

void read_objects(const io::ChunkReader& text, const ObjectFilter& keep, Dump& dump) {
  io::YamlReader reader(text, io::DuplicateKeys::refuse);
  while (reader.next_document()) Document(reader, keep, dump).read();
}

} // namespace reconcile
