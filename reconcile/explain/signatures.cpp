#include "reconcile/explain/signatures.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "chartcache/base/error.hpp"

namespace reconcile {
namespace {

using YAML::Node;

io::Error mistake(const Node& where, const std::string& problem) {
  return {io::Fault::input, fmt::format("signatures, line {}: {}", where.Mark().line + 1, problem)};
}

// One text, or a list of them, without the line break that ends a YAML block.
io::Strings texts_of(const Node& value) {
  io::Strings texts;
  if (value) texts = value.IsScalar() ? io::Strings{value.Scalar()} : value.as<io::Strings>();
  for (auto& text : texts) {
    if (text.ends_with('\n')) text.pop_back();
  }
  return texts;
}

// Replaces each %{FIELD} and %{FIELD:fact}.
std::string expand(std::string pattern, const Node& file) {
  const Node fields = file["fields"];
  for (auto at = pattern.find("%{"); at != std::string::npos; at = pattern.find("%{", at)) {
    const std::size_t length = pattern.find('}', at) - at;
    const io::Strings parts = io::split(pattern.substr(at + 2, length - 2), ':');
    if (!fields || !fields[parts.front()])
      throw mistake(file, "there is no field " + parts.front());
    pattern.replace(at, length + 1,
                    fmt::format("(?{}{})", parts.size() > 1 ? "P<" + parts.back() + ">" : ":",
                                io::join(texts_of(fields[parts.front()]), "|")));
  }
  return pattern;
}

// yaml-cpp leaves `<<` to its caller.
Node merged(Node entry) {
  const Node base = std::as_const(entry)["<<"];
  entry.remove("<<");
  for (const auto& member : base) {
    const std::string key = member.first.Scalar();
    if (!std::as_const(entry)[key]) entry[key] = member.second;
  }
  return entry;
}

Signature signature_of(const Node& entry) {
  const io::Strings keys{"id",        "name",    "severity", "match",  "clues",   "forget_at",
                         "ended_by",  "derive",  "when",     "unless", "repeats", "latest",
                         "hidden_by", "subject", "message",  "fix"};
  for (const auto& member : entry) {
    const std::string key = member.first.Scalar();
    if (std::ranges::count(keys, key) == 0) throw mistake(entry, "unknown key " + key);
  }
  for (const std::string key : {"id", "match", "message", "fix"}) {
    if (!entry[key]) throw mistake(entry, key + " is missing");
  }
  const auto severity = entry["severity"].as<std::string>("");
  if (!severity.empty() && severity != "warning") throw mistake(entry, "unknown severity");
  const auto id = FindingId::named(entry["id"].Scalar());
  if (!id) throw mistake(entry, "the id is not in reconcile/model/finding_id.hpp");
  return {.name = entry[entry["name"] ? "name" : "id"].Scalar(),
          .id = *id,
          .severity = severity.empty() ? Severity::blocker : Severity::warning,
          .derive = entry["derive"] ? derivation_named(entry["derive"].Scalar()) : nullptr,
          .when = entry["when"].as<Signature::Conditions>(Signature::Conditions()),
          .unless = entry["unless"].as<Signature::Conditions>(Signature::Conditions()),
          .repeats = entry["repeats"].as<std::size_t>(1U),
          .keeps_only_latest = entry["latest"].as<bool>(false),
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
  const Node file = YAML::Load(std::string(yaml));
  Signatures signatures;
  for (const Node& written : file["signatures"]) {
    const Node entry = merged(written);
    for (const auto& [key, role] : {std::pair{"match", Use::Role::match},
                                    {"clues", Use::Role::clue},
                                    {"forget_at", Use::Role::forget_at},
                                    {"ended_by", Use::Role::ended_by}}) {
      for (const auto& pattern : texts_of(entry[key])) {
        add_use(signatures, expand(pattern, file), {role, signatures.all.size()});
      }
    }
    signatures.all.push_back(signature_of(entry));
  }
  for (const auto& signature : signatures.all) {
    for (const auto& name : signature.hidden_by) {
      if (std::ranges::count(signatures.all, name, &Signature::name) == 1) continue;
      throw mistake(file, "hidden_by names no one signature: " + name);
    }
  }
  return signatures;
}

} // namespace reconcile
