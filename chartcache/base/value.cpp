#include "chartcache/base/value.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "chartcache/base/number.hpp"
#include "chartcache/base/text.hpp"

namespace io {
namespace {

std::string json_spelling_of(const Value& value) {
  if (value.kind() != Value::Kind::number) return value.text();
  return as_json_number(value.text()).value_or(value.text());
}

double real_of(const Value& number) {
  return std::strtod(json_spelling_of(number).c_str(), nullptr);
}

bool same_members(const std::vector<Value::Member>& a, const std::vector<Value::Member>& b) {
  if (a.size() != b.size()) return false;
  std::map<std::string_view, const Value*> others;
  for (const auto& [key, value] : b) others.emplace(key, &value);
  return std::ranges::all_of(a, [&](const Value::Member& member) {
    const auto other = others.find(member.key);
    return other != others.end() && *other->second == member.value;
  });
}

void collect_leaves(const Value& value, const std::string& path, std::vector<Leaf>& leaves) {
  if (value.members().empty() && value.items().empty()) leaves.push_back({path, &value});
  const std::string prefix = path.empty() ? "" : path + ".";
  for (const auto& [key, member] : value.members()) collect_leaves(member, prefix + key, leaves);
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    collect_leaves(value.items()[i], path + "[" + std::to_string(i) + "]", leaves);
  }
}

} // namespace

Value::Value(Kind kind, std::string text, int line)
    : kind_(kind), line_(line), text_(std::move(text)) {}

Value Value::list(std::vector<Value> items) {
  Value made(Kind::list, {});
  made.items_ = std::move(items);
  return made;
}

Value Value::list() { return {Kind::list, {}}; }

Value Value::list_of(const std::vector<std::string>& texts) {
  return list({texts.begin(), texts.end()});
}

Value Value::map(std::vector<Member> members) {
  Value made = map();
  made.members_ = std::move(members);
  return made;
}

Value Value::map() { return {Kind::map, {}}; }

bool Value::is_true() const {
  const std::string word = kind_ == Kind::boolean ? lowercase(text_) : "";
  return word == "true" || word == "yes" || word == "y" || word == "on";
}

std::int64_t Value::integer(std::int64_t otherwise) const {
  return parse_integer(json_spelling_of(*this)).value_or(otherwise);
}

bool Value::has(std::string_view key) const {
  return std::ranges::find(members_, key, &Member::key) != members_.end();
}

const Value& Value::operator[](std::string_view key) const {
  static const Value absent;
  const auto member = std::ranges::find(members_, key, &Member::key);
  return member == members_.end() ? absent : member->value;
}

Value& Value::edit(std::string_view key) {
  if (!is_map()) *this = map();
  const auto member = std::ranges::find(members_, key, &Member::key);
  if (member != members_.end()) return member->value;
  append(std::string(key), {});
  return members_.back().value;
}

void Value::erase(std::string_view key) {
  std::erase_if(members_, [&](const Member& member) { return member.key == key; });
}

void Value::append(std::string key, Value value) {
  members_.push_back({std::move(key), std::move(value)});
}

void Value::append(Value item) { items_.push_back(std::move(item)); }

bool operator==(const Value& a, const Value& b) {
  if (a.kind_ != b.kind_) return false;
  switch (a.kind_) {
    case Value::Kind::null: return true;
    case Value::Kind::boolean: return a.is_true() == b.is_true();
    case Value::Kind::number: return real_of(a) == real_of(b);
    case Value::Kind::string: return a.text_ == b.text_;
    case Value::Kind::list: return a.items_ == b.items_;
    case Value::Kind::map: return same_members(a.members_, b.members_);
  }
  return false;
}

std::vector<Leaf> leaves_of(const Value& root) {
  std::vector<Leaf> leaves;
  collect_leaves(root, {}, leaves);
  return leaves;
}

} // namespace io
