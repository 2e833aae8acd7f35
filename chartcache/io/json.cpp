#include "chartcache/io/json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "chartcache/io/error.hpp"
#include "chartcache/io/unicode.hpp"

namespace io {
namespace {

// The library's own tree would round numbers; its events carry them as written.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit TreeBuilder(std::function<void(Value)> take_item) : take_item_(std::move(take_item)) {}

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
    throw Error(Fault::input, fmt::format("malformed JSON at byte {}", position));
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
  std::size_t values_ = 0;
  std::size_t values_before_item_ = 0;
  Value root_;
  std::vector<Value::Member> open_; // Each unfinished container, with the key that it waits on.
};

constexpr bool needs_escape(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x2028 || c == 0x2029 || c == 0xFEFF ||
         c == 0xFFFE || c == 0xFFFF;
}

// `margin` starts each line; with an empty one, all goes on a single line.
void write(std::string& out, const Value& value, const std::string& margin) {
  const std::string inner = margin.empty() ? "" : margin + "  ";
  std::string_view separator;
  const auto start_line = [&] { out.append(std::exchange(separator, ",")).append(inner); };
  switch (value.kind()) {
    case Value::Kind::null: out += "null"; break;
    case Value::Kind::boolean: out += value.is_true() ? "true" : "false"; break;
    case Value::Kind::number: out += value.text(); break;
    case Value::Kind::string: out += json_string(value.text()); break;
    case Value::Kind::list:
      out += '[';
      for (const auto& item : value.items()) {
        start_line();
        write(out, item, inner);
      }
      out.append(value.items().empty() ? "" : margin) += ']';
      break;
    case Value::Kind::map:
      out += '{';
      for (const auto& [key, member] : value.members()) {
        start_line();
        out.append(json_string(key)).append(margin.empty() ? ":" : ": ");
        write(out, member, inner);
      }
      out.append(value.members().empty() ? "" : margin) += '}';
      break;
  }
}

} // namespace

Value parse_json(std::string_view text) { return parse_json_list(text, nullptr); }

Value parse_json_list(std::string_view text, const std::function<void(Value)>& take_item) {
  TreeBuilder builder(take_item);
  nlohmann::json::sax_parse(text, &builder);
  return builder.take_root();
}

std::string to_json(const Value& value) {
  std::string out;
  write(out, value, "");
  return out;
}

std::string to_indented_json(const Value& value) {
  std::string out;
  write(out, value, "\n");
  return out + '\n';
}

std::string json_string(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const char32_t c = take_code_point(text).value_or(U'\uFFFD');
    if (c == '\n') {
      out += "\\n";
    } else if (needs_escape(c)) {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c));
    } else {
      if (c == '"' || c == '\\') out += '\\';
      append_utf8(out, c);
    }
  }
  return out + '"';
}

} // namespace io
