#include "chartcache/base/yaml.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <map>

#include <fmt/core.h>
#include <yaml.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/error.hpp"
#include "chartcache/base/json.hpp"
#include "chartcache/base/number.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml_shields.hpp"

namespace io {
namespace {

// Memory that anchors and aliases may take together, against the "billion laughs".
constexpr std::size_t max_copied_bytes = mebibytes(32);
// libyaml holds a whole scalar in memory, and up to twice that while it grows.
constexpr std::size_t max_bytes_per_event = mebibytes(16);

std::string_view text_of(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// A tree's memory and height.
struct Extent {
  std::size_t bytes = sizeof(Value);
  std::size_t height = 0;

  void include(const Extent& child) {
    bytes += child.bytes;
    height = std::max(height, child.height + 1);
  }
};

Extent extent_of(const Value& value) {
  Extent extent;
  extent.bytes += value.text().size();
  for (const auto& item : value.items()) extent.include(extent_of(item));
  for (const auto& [key, member] : value.members()) {
    extent.bytes += sizeof(std::string) + key.size();
    extent.include(extent_of(member));
  }
  return extent;
}

// A directive belongs to the `---` after it, so such a text stays whole.
bool has_directive(std::string_view text) { return text.starts_with('%') || contains(text, "\n%"); }

std::string_view first_document(std::string_view text) {
  for (auto at = text.find("\n---"); at != std::string_view::npos;
       at = text.find("\n---", at + 1)) {
    if (contains(" \t\r\n", text.substr(at + 4, 1))) return text.substr(0, at + 1);
  }
  return text;
}

} // namespace

class YamlReader::Parser {
 public:
  explicit Parser(YamlRules rules) : rules_(rules) {}
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  // The limits count on from one text to the next.
  void start(ChunkReader text, std::size_t first_line = 0, bool shielded = false) {
    text_ = std::move(text);
    unread_ = {};
    shielded_ = shielded;
    yaml_parser_delete(&parser_);
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input(&parser_, supply, this);
    parser_.mark.line = first_line;
    advance();
  }

  bool next_document() {
    accept(YAML_STREAM_START_EVENT);
    accept(YAML_DOCUMENT_END_EVENT);
    return accept(YAML_DOCUMENT_START_EVENT);
  }

  bool at(yaml_event_type_t type) const { return event_.type == type; }

  void advance() {
    yaml_event_delete(&event_);
    bytes_since_event_ = 0;
    if (yaml_parser_parse(&parser_, &event_) != 0) return;
    if (thrown_) std::rethrow_exception(thrown_);
    throw syntax_error();
  }

  // Moves past the coming event if it is of that type.
  bool accept(yaml_event_type_t type) {
    if (!at(type)) return false;
    advance();
    return true;
  }

  // What was read so far has been let go, and no longer counts against the limit.
  void forget_count() { values_ = 0; }

  Value read(std::size_t depth) {
    check_depth(depth);
    if (++values_ > Value::max_count) {
      throw error_at(line(), fmt::format("YAML with more than {} values", Value::max_count));
    }
    const std::string name(anchor());
    Value value = read_node(depth);
    copied_bytes_ += name.size();
    if (!name.empty()) anchors_[name] = copy_of(value, depth);
    return value;
  }

  void skip(std::size_t depth) {
    check_depth(depth);
    if (!anchor().empty()) {
      read(depth); // A part that is wanted may refer to it.
    } else if (accept(YAML_MAPPING_START_EVENT) || accept(YAML_SEQUENCE_START_EVENT)) {
      while (!accept(YAML_MAPPING_END_EVENT) && !accept(YAML_SEQUENCE_END_EVENT)) skip(depth + 1);
    } else {
      advance();
    }
  }

 private:
  static int supply(void* self, unsigned char* buffer, std::size_t room, std::size_t* size) {
    auto& parser = *static_cast<Parser*>(self);
    try {
      *size = parser.take_bytes(room).copy(reinterpret_cast<char*>(buffer), room);
      return 1;
    } catch (...) {
      parser.thrown_ = std::current_exception();
      return 0;
    }
  }

  std::string_view take_bytes(std::size_t most) {
    if (unread_.empty()) unread_ = text_();
    const std::string_view bytes = unread_.substr(0, most);
    unread_.remove_prefix(bytes.size());
    bytes_since_event_ += bytes.size();
    if (bytes_since_event_ <= max_bytes_per_event) return bytes;
    throw error_at(static_cast<int>(parser_.mark.line) + 1,
                   "a YAML value longer than " + format_size(max_bytes_per_event));
  }

  int line() const { return static_cast<int>(event_.start_mark.line) + 1; }

  static Error error_at(int line, std::string_view problem) {
    return {Fault::input, fmt::format("line {}: {}", line, problem)};
  }

  Error syntax_error() const {
    const std::string_view problem = parser_.problem == nullptr ? "unreadable" : parser_.problem;
    if (parser_.error == YAML_READER_ERROR) {
      return {Fault::input,
              fmt::format("not UTF-8 text: {} at byte {}", problem, parser_.problem_offset)};
    }
    std::string message = fmt::format("malformed YAML: {}", problem);
    if (contains(problem, "cannot start any token"))
      message += ", such as a tab in the indentation";
    if (parser_.context != nullptr) {
      message += fmt::format(" ({}, from line {})", parser_.context, parser_.context_mark.line + 1);
    }
    return error_at(static_cast<int>(parser_.problem_mark.line) + 1, message);
  }

  void check_depth(std::size_t depth) const {
    if (depth <= Value::max_depth) return;
    throw error_at(line(), fmt::format("YAML nested deeper than {} levels", Value::max_depth));
  }

  std::string_view anchor() const {
    if (at(YAML_SCALAR_EVENT)) return text_of(event_.data.scalar.anchor);
    if (at(YAML_MAPPING_START_EVENT)) return text_of(event_.data.mapping_start.anchor);
    if (at(YAML_SEQUENCE_START_EVENT)) return text_of(event_.data.sequence_start.anchor);
    return {};
  }

  Value copy_of(const Value& value, std::size_t depth) {
    const Extent extent = extent_of(value);
    check_depth(depth + extent.height);
    copied_bytes_ += extent.bytes;
    if (copied_bytes_ > max_copied_bytes) {
      throw error_at(line(), "YAML aliases expand to more than " + format_size(max_copied_bytes));
    }
    return value;
  }

  Value read_node(std::size_t depth) {
    if (at(YAML_MAPPING_START_EVENT)) return read_map(depth);
    if (at(YAML_SEQUENCE_START_EVENT)) return read_list(depth);
    Value value = at(YAML_ALIAS_EVENT) ? aliased(depth) : scalar();
    advance();
    return value;
  }

  Value aliased(std::size_t depth) {
    const std::string name(text_of(event_.data.alias.anchor));
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) throw error_at(line(), "an alias refers to no anchor");
    return copy_of(found->second, depth);
  }

  Value scalar() const {
    if (!at(YAML_SCALAR_EVENT)) throw error_at(line(), "a value is missing");
    const auto& scalar = event_.data.scalar;
    std::string text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    if (shielded_) text = without_shields(text, scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    const std::string_view tag = text_of(scalar.tag);
    if (tag == "tag:yaml.org,2002:binary") text = decode_base64(replace_all(text, "\n", ""));
    const bool plain = tag.empty() ? scalar.style == YAML_PLAIN_SCALAR_STYLE
                                   : tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG ||
                                         tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    const auto kind = plain ? kind_of_plain_scalar(text) : Value::Kind::string;
    if (kind == Value::Kind::null) text.clear();
    return {kind, std::move(text), line()};
  }

  Value read_list(std::size_t depth) {
    Value list(Value::Kind::list, {}, line());
    advance();
    while (!accept(YAML_SEQUENCE_END_EVENT)) list.append(read(depth + 1));
    return list;
  }

  // Helm turns YAML into JSON, where the key `on` becomes "true".
  Value read_key(std::size_t depth) {
    Value key = read(depth);
    const bool is_typed = key.kind() == Value::Kind::boolean || key.kind() == Value::Kind::number;
    if (!is_typed || rules_ == YamlRules::strict) return key;
    return {Value::Kind::string, to_json(key), key.line()};
  }

  Value read_map(std::size_t depth) {
    Value map(Value::Kind::map, {}, line());
    struct Place {
      std::size_t index;
      int line;
    };
    std::map<std::string, Place> places;
    std::vector<Value::Member> members;
    std::vector<Value> merged;
    const auto set = [&](const std::string& key, Value value, int key_line) {
      const auto [first, fresh] = places.emplace(key, Place{members.size(), key_line});
      if (fresh) return members.push_back({key, std::move(value)});
      if (rules_ == YamlRules::strict) {
        throw error_at(key_line, fmt::format("the key \"{}\" was already given on line {}", key,
                                             first->second.line));
      }
      members[first->second.index].value = std::move(value);
    };
    advance();
    while (!accept(YAML_MAPPING_END_EVENT)) {
      const bool plain = at(YAML_SCALAR_EVENT) && event_.data.scalar.plain_implicit != 0;
      const Value key = read_key(depth + 1);
      Value value = read(depth + 1);
      if (!plain || key.text() != "<<") {
        set(key.text(), std::move(value), key.line());
        continue;
      }
      merged = value.is_list() ? value.items() : std::vector{value};
      // In Go, a merge overrides the keys above it. The first map of a list still wins.
      for (; rules_ == YamlRules::helm && !merged.empty(); merged.pop_back()) {
        for (const auto& member : merged.back().members())
          set(member.key, member.value, key.line());
      }
    }
    for (auto& [key, value] : members) map.append(std::move(key), std::move(value));
    for (const auto& base : merged) {
      for (const auto& [key, value] : base.members()) {
        if (places.emplace(key, Place{}).second) map.append(key, value);
      }
    }
    return map;
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  ChunkReader text_;
  std::string_view unread_;
  std::exception_ptr thrown_;
  YamlRules rules_;
  bool shielded_ = false;
  std::map<std::string, Value> anchors_;
  std::size_t copied_bytes_ = 0;
  std::size_t bytes_since_event_ = 0;
  std::size_t values_ = 0;
};

YamlReader::YamlReader(ChunkReader text, YamlRules rules)
    : parser_(std::make_unique<Parser>(rules)) {
  parser_->start(std::move(text));
}

YamlReader::~YamlReader() = default;

bool YamlReader::next_document() {
  parser_->forget_count();
  return parser_->next_document();
}

bool YamlReader::enter_map() { return parser_->accept(YAML_MAPPING_START_EVENT); }

std::optional<std::string> YamlReader::next_key() {
  if (parser_->accept(YAML_MAPPING_END_EVENT)) return std::nullopt;
  return read().text();
}

bool YamlReader::enter_list() { return parser_->accept(YAML_SEQUENCE_START_EVENT); }

bool YamlReader::next_item() {
  parser_->forget_count();
  return !parser_->accept(YAML_SEQUENCE_END_EVENT);
}

Value YamlReader::read() { return parser_->read(0); }

void YamlReader::skip() { parser_->skip(0); }

std::vector<std::string_view> cut_yaml_documents(std::string_view text) {
  if (has_directive(text)) return {text};
  std::vector<std::string_view> parts;
  for (; !text.empty(); text.remove_prefix(parts.back().size()))
    parts.push_back(first_document(text));
  return parts;
}

std::vector<Value> parse_yaml_documents(std::string_view text, YamlRules rules) {
  refuse_nul_bytes(text);
  std::vector<Value> documents;
  YamlReader::Parser parser(rules);
  // Helm cuts at `---`, reads one root from each part, and never looks at what follows that root.
  const bool cut = rules == YamlRules::helm && !has_directive(text);
  std::size_t line = 0;
  for (const std::string_view part : cut ? cut_yaml_documents(text) : std::vector{text}) {
    const std::string input = with_shields(part);
    parser.start(in_one_chunk(input), line, input != part);
    while (parser.next_document()) {
      if (Value root = parser.read(0); !root.is_null()) documents.push_back(std::move(root));
      if (cut) break;
    }
    line += static_cast<std::size_t>(std::ranges::count(part, '\n'));
  }
  return documents;
}

Value parse_yaml(std::string_view text) {
  auto documents = parse_yaml_documents(text, YamlRules::strict);
  if (documents.size() > 1) {
    throw Error(Fault::input, fmt::format("line {}: a second YAML document starts here, where one "
                                          "is expected",
                                          documents[1].line()));
  }
  return documents.empty() ? Value() : std::move(documents.front());
}

Value::Kind kind_of_plain_scalar(std::string_view text) {
  constexpr std::array<std::string_view, 5> nulls{"", "~", "null", "Null", "NULL"};
  constexpr std::array<std::string_view, 22> booleans{
      "y", "Y", "yes", "Yes", "YES", "true",  "True",  "TRUE",  "on",  "On",  "ON",
      "n", "N", "no",  "No",  "NO",  "false", "False", "FALSE", "off", "Off", "OFF"};
  if (std::ranges::find(nulls, text) != nulls.end()) return Value::Kind::null;
  if (std::ranges::find(booleans, text) != booleans.end()) return Value::Kind::boolean;
  return as_json_number(text) ? Value::Kind::number : Value::Kind::string;
}

} // namespace io
