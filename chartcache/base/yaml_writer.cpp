#include "chartcache/base/yaml_writer.hpp"

#include <algorithm>

#include <yaml-cpp/emitter.h>

#include "chartcache/base/text.hpp"
#include "chartcache/base/yaml.hpp"

namespace io {
namespace {

// yaml-cpp quotes only what would break the syntax, and so would let "yes" or "0755" change type.
bool needs_quotes(const std::string& text) {
  if (kind_of_plain_scalar(text) != Value::Kind::string) return true;
  const bool like_number = contains("0123456789+-.", text.substr(0, 1)) && !contains(text, " ") &&
                           std::ranges::count(text, '.') < 2;
  const bool unusual = std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~'; });
  return like_number || unusual || text == "<<";
}

void emit(YAML::Emitter& out, const Value& value, bool blocks) {
  if (value.is_list() || value.is_map()) {
    if (value.items().empty() && value.members().empty()) out << YAML::Flow;
    out << (value.is_list() ? YAML::BeginSeq : YAML::BeginMap);
    for (const auto& item : value.items()) emit(out, item, blocks);
    for (const auto& [key, member] : value.members()) {
      emit(out, key, false);
      emit(out, member, blocks);
    }
    out << (value.is_list() ? YAML::EndSeq : YAML::EndMap);
  } else if (value.is_null()) {
    out << YAML::LowerNull << YAML::Null;
  } else if (blocks && contains(value.text(), "\n")) {
    out << YAML::Literal << value.text();
  } else if (value.kind() == Value::Kind::string && needs_quotes(value.text())) {
    out << YAML::DoubleQuoted << value.text();
  } else {
    out << value.text();
  }
}

std::string document(const Value& value, bool for_people) {
  YAML::Emitter out;
  if (!for_people) out.SetOutputCharset(YAML::EscapeNonAscii);
  emit(out, value, for_people);
  return std::string(out.c_str(), out.size()) + '\n';
}

} // namespace

std::string to_yaml(const Value& value) { return document(value, false); }

std::string to_readable_yaml(const Value& value) { return document(value, true); }

} // namespace io
