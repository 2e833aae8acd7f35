#include "chartcache/base/json.hpp"

#include <cmath>
#include <sstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "chartcache/base/error.hpp"
#include "chartcache/base/number.hpp"

namespace io {
namespace {

// The library's own tree would round numbers; its events carry them as written.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit TreeBuilder(std::function<void(Value)> take_item, std::size_t start = 0)
      : take_item_(std::move(take_item)), start_(start) {}

  Value take_root() { return std::move(root_); }

  bool null() override { return add({}); }
  bool boolean(bool truth) override { return add(truth); }
  bool number_integer(number_integer_t number) override { return add(number); }
  bool number_unsigned(number_unsigned_t number) override { return add(number); }
  bool number_float(number_float_t /*rounded*/, const string_t& spelling) override {
    return add({Value::Kind::number, spelling});
  }
  bool string(string_t& text) override { return add(text); }
  bool binary(binary_t& /*never in JSON text*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Value::map()); }
  bool start_array(std::size_t /*size*/) override { return open(Value::list()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    open_.back().key = name;
    return true;
  }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::detail::exception& /*error*/) override {
    throw Error(Fault::input, fmt::format("malformed JSON at byte {}", start_ + position));
  }

 private:
  bool open(Value container) {
    if (open_.size() >= Value::max_depth) {
      throw TooLarge(fmt::format("JSON nested deeper than {} levels", Value::max_depth));
    }
    if (open_.size() == 1) values_before_item_ = values_;
    open_.push_back({{}, std::move(container)});
    return true;
  }

  bool close() {
    Value finished = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(finished));
  }

  bool add(Value value) {
    if (++values_ > Value::max_count) {
      throw TooLarge(fmt::format("JSON with more than {} values", Value::max_count));
    }
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (take_item_ && open_.size() == 2 && open_.front().key == "items") {
      take_item_(std::move(value));
      values_ = values_before_item_;
    } else if (auto& [next_key, parent] = open_.back(); parent.is_map()) {
      parent.append(std::move(next_key), std::move(value));
    } else {
      parent.append(std::move(value));
    }
    return true;
  }

  std::function<void(Value)> take_item_;
  std::size_t start_; // Of this document in its text.
  std::size_t values_ = 0;
  std::size_t values_before_item_ = 0;
  Value root_;
  std::vector<Value::Member> open_; // Each unfinished container, with the key that it waits on.
};

using Json = nlohmann::ordered_json;

// As in Go, a whole number has no point or exponent: the API server takes no 1e+06 for an integer.
Json number_of(const std::string& spelling) {
  const auto text = as_json_number(spelling);
  if (!text) return spelling; // Too large for a double, so a string to Helm too.
  Json number = Json::parse(*text);
  const auto real = number.get<double>();
  const bool whole =
      number.is_number_float() && std::abs(real) < 0x1p63 && real == std::trunc(real);
  return whole ? Json(static_cast<std::int64_t>(real)) : number;
}

Json tree_of(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: return nullptr;
    case Value::Kind::boolean: return value.is_true();
    case Value::Kind::number: return number_of(value.text());
    case Value::Kind::string: return value.text();
    case Value::Kind::list:
    case Value::Kind::map: break;
  }
  Json::array_t items;
  for (const auto& item : value.items()) items.push_back(tree_of(item));
  Json::object_t members;
  members.reserve(value.members().size());
  // Its emplace() would search all the earlier keys each time.
  for (const auto& [key, member] : value.members()) members.emplace_back(key, tree_of(member));
  return value.is_list() ? Json(std::move(items)) : Json(std::move(members));
}

std::string dump(const Value& value, int indent, bool ascii) {
  return tree_of(value).dump(indent, ' ', ascii, Json::error_handler_t::replace);
}

} // namespace

Value parse_json(std::string_view text) { return parse_json_list(text, nullptr); }

Value parse_json_list(std::string_view text, const std::function<void(Value)>& take_item) {
  TreeBuilder builder(take_item);
  nlohmann::json::sax_parse(text, &builder);
  return builder.take_root();
}

void parse_json_lists(std::string_view text, const std::function<void(Value)>& take_item,
                      const std::function<void(Value)>& take_root) {
  std::istringstream stream{std::string(text)};
  while (!(stream >> std::ws).eof()) {
    TreeBuilder builder(take_item, static_cast<std::size_t>(stream.tellg()));
    nlohmann::json::sax_parse(stream, &builder, nlohmann::json::input_format_t::json,
                              /*strict=*/false);
    take_root(builder.take_root());
  }
}

std::string to_json(const Value& value) { return dump(value, -1, false); }

std::string to_indented_json(const Value& value) { return dump(value, 2, false) + '\n'; }

std::string to_ascii_json(const Value& value) { return dump(value, 2, true) + '\n'; }

} // namespace io
