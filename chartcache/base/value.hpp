#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace io {

// A JSON or YAML document, or a part of one. Scalars keep their spelling, so the text of `1.10` or
// 9007199254740993 is exactly that. Reading never fails: what is absent is null.
class Value {
 public:
  enum class Kind { null, boolean, number, string, list, map };
  struct Member;

  // Deeper documents are refused when read, which makes recursion over a Value safe.
  static constexpr std::size_t max_depth = 200;
  // So are those with more values, each of which takes a hundred times its shortest spelling.
  static constexpr std::size_t max_count = 400'000;

  Value();
  Value(Kind kind, std::string text, int line = 0);

  // Implicit, so that a document written in code reads like the document.
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(std::same_as<bool> auto truth) : Value(Kind::boolean, truth ? "true" : "false") {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Value(Integer number) : Value(Kind::number, std::to_string(number)) {}
  template <class Scalar>
  Value(const std::optional<Scalar>& scalar);

  static Value list(std::vector<Value> items);
  static Value list();
  static Value list_of(const std::vector<std::string>& texts);
  static Value map(std::vector<Member> members);
  static Value map();

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }
  bool is_true() const;

  // Its line in a YAML file, from 1; otherwise 0.
  int line() const { return line_; }

  // A scalar as it was written; empty for anything else.
  const std::string& text() const { return text_; }
  std::int64_t integer(std::int64_t otherwise = 0) const;

  const std::vector<Value>& items() const { return items_; }
  const std::vector<Member>& members() const { return members_; }
  bool has(std::string_view key) const;
  const Value& operator[](std::string_view key) const;

  // The member under `key`, made if absent. Turns a null into a map.
  Value& edit(std::string_view key);
  void erase(std::string_view key);
  // Adds a member without looking for another of that key.
  void append(std::string key, Value value);
  void append(Value item);

  // The order of a map's members does not count, and numbers compare as doubles.
  friend bool operator==(const Value& a, const Value& b);

 private:
  Kind kind_ = Kind::null;
  int line_ = 0;
  std::string text_;
  std::vector<Value> items_;
  std::vector<Member> members_;
};

struct Value::Member {
  std::string key;
  Value value;
};

// These need Member to be complete.
inline Value::Value() = default;
inline Value::Value(std::string text) : Value(Kind::string, std::move(text)) {}
inline Value::Value(std::string_view text) : Value(std::string(text)) {}
inline Value::Value(const char* text) : Value(std::string(text)) {}
template <class Scalar>
Value::Value(const std::optional<Scalar>& scalar) : Value(scalar ? Value(*scalar) : Value()) {}

// A value that holds no others, and the way to it, as in `image.tag` or `args[0]`.
struct Leaf {
  std::string path;
  const Value* value;
};

// The leaves point into `root`.
std::vector<Leaf> leaves_of(const Value& root);

} // namespace io
