#include "reconcile/diagnose/log/signatures.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/io/yaml.hpp"

namespace reconcile {
namespace {

using io::Value;

io::Error unsound(const Value& where, const std::string& problem) {
  return {io::Fault::input, fmt::format("signatures, line {}: {}", where.line(), problem)};
}

// One text, or a list of them, without the line break that ends a YAML block.
io::Strings texts_of(const Value& value) {
  io::Strings texts;
  if (!value.text().empty()) texts.push_back(value.text());
  for (const auto& item : value.items()) texts.push_back(item.text());
  for (auto& text : texts) {
    if (text.ends_with('\n')) text.pop_back();
  }
  return texts;
}

// Replaces each %{FIELD} and %{FIELD:fact}.
std::string expand(std::string pattern, const Value& fields) {
  for (auto at = pattern.find("%{"); at != std::string::npos; at = pattern.find("%{", at)) {
    const std::size_t length = pattern.find('}', at) - at;
    const io::Strings parts = io::split(pattern.substr(at + 2, length - 2), ':');
    if (!fields.has(parts.front())) throw unsound(fields, "there is no field " + parts.front());
    pattern.replace(at, length + 1,
                    fmt::format("(?{}{})", parts.size() > 1 ? "P<" + parts.back() + ">" : ":",
                                io::join(texts_of(fields[parts.front()]), "|")));
  }
  return pattern;
}

Signature::Conditions conditions_of(const Value& map) {
  Signature::Conditions conditions;
  for (const auto& [fact, value] : map.members()) conditions[fact] = value.text();
  return conditions;
}

Signature signature_of(const Value& entry) {
  const io::Strings keys{"id",        "name",    "severity", "match",  "clues",   "forget_at",
                         "ended_by",  "derive",  "when",     "unless", "repeats", "latest",
                         "hidden_by", "subject", "message",  "fix"};
  for (const auto& [key, value] : entry.members()) {
    if (std::ranges::count(keys, key) == 0) throw unsound(value, "unknown key " + key);
  }
  for (const std::string key : {"id", "match", "message", "fix"}) {
    if (!entry.has(key)) throw unsound(entry, key + " is missing");
  }
  const std::string& severity = entry["severity"].text();
  if (!severity.empty() && severity != "warning") throw unsound(entry, "unknown severity");
  return {.name = entry[entry.has("name") ? "name" : "id"].text(),
          .id = entry["id"].text(),
          .severity = severity.empty() ? Severity::blocker : Severity::warning,
          .derive = entry.has("derive") ? derivation_named(entry["derive"].text()) : nullptr,
          .when = conditions_of(entry["when"]),
          .unless = conditions_of(entry["unless"]),
          .repeats = static_cast<std::size_t>(entry["repeats"].integer(1)),
          .keeps_only_latest = entry["latest"].is_true(),
          .hidden_by = texts_of(entry["hidden_by"]),
          .subject = texts_of(entry["subject"]),
          .message = texts_of(entry["message"]),
          .fix = texts_of(entry["fix"])};
}

void add_use(Signatures& signatures, const std::string& pattern, Use use) {
  const auto index = static_cast<std::size_t>(std::ranges::find(signatures.patterns, pattern) -
                                              signatures.patterns.begin());
  if (index == signatures.patterns.size()) {
    signatures.patterns.push_back(pattern);
    signatures.uses.emplace_back();
  }
  signatures.uses[index].push_back(use);
}

} // namespace

bool Signature::accepts(const Facts& facts) const {
  const auto holds = [&](const Conditions::value_type& condition) {
    const auto fact = facts.find(condition.first);
    return fact != facts.end() && (condition.second == "any" || condition.second == fact->second);
  };
  return std::ranges::all_of(when, holds) && std::ranges::none_of(unless, holds);
}

Signatures parse_signatures(std::string_view yaml) {
  const Value file = io::parse_yaml(yaml);
  Signatures signatures;
  for (const auto& entry : file["signatures"].items()) {
    for (const auto& [key, role] : {std::pair{"match", Use::Role::match},
                                    {"clues", Use::Role::clue},
                                    {"forget_at", Use::Role::forget_at},
                                    {"ended_by", Use::Role::ended_by}}) {
      for (const auto& pattern : texts_of(entry[key])) {
        add_use(signatures, expand(pattern, file["fields"]), {role, signatures.all.size()});
      }
    }
    signatures.all.push_back(signature_of(entry));
  }
  for (const auto& signature : signatures.all) {
    for (const auto& name : signature.hidden_by) {
      if (std::ranges::count(signatures.all, name, &Signature::name) == 1) continue;
      throw unsound(file, "hidden_by names no one signature: " + name);
    }
  }
  return signatures;
}

} // namespace reconcile
