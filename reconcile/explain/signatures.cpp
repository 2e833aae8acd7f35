#include "reconcile/explain/signatures.hpp"

#include <algorithm>
#include <iterator>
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

// One text, or lists of them, without the line break that ends a YAML block.
io::Strings texts_of(const Node& value) { // NOLINT(misc-no-recursion): the file is our own.
  if (!value) return {};
  if (value.IsScalar())
    return {value.Scalar().substr(0, value.Scalar().find_last_not_of('\n') + 1)};
  io::Strings texts;
  for (const Node& item : value) std::ranges::move(texts_of(item), std::back_inserter(texts));
  return texts;
}

std::optional<std::size_t> number_of(const Node& value) {
  return value ? std::optional(value.as<std::size_t>()) : std::nullopt;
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
  const io::Strings keys{"id",        "name",     "severity",  "match",       "clues",
                         "forget_at", "ended_by", "derive",    "when",        "unless",
                         "repeats",   "latest",   "hidden_by", "replaced_by", "context",
                         "reach",     "quote",    "subject",   "message",     "fix"};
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
          .repeats = number_of(entry["repeats"]),
          .keeps_only_latest = entry["latest"].as<bool>(false),
          .quotes_line = entry["quote"].as<bool>(false),
          .subject = texts_of(entry["subject"]),
          .message = texts_of(entry["message"]),
          .fix = texts_of(entry["fix"])};
}

void add_uses(Signatures& signatures, const Node& patterns, Use use, const Node& file) {
  for (const auto& written : texts_of(patterns)) {
    const std::string pattern = expand(written, file);
    const auto index = static_cast<std::size_t>(std::ranges::find(signatures.patterns, pattern) -
                                                signatures.patterns.begin());
    if (index == signatures.patterns.size()) {
      signatures.patterns.push_back(pattern);
      signatures.uses.emplace_back();
    }
    signatures.uses[index].push_back(use);
  }
}

std::size_t add_context(Signatures& signatures, const std::string& name, const Node& entry,
                        const Node& file) {
  const std::size_t index = signatures.contexts.size();
  add_uses(signatures, entry["clues"], {Use::Role::clue, index}, file);
  add_uses(signatures, entry["forget_at"], {Use::Role::forget_at, index}, file);
  signatures.contexts.push_back({name, number_of(entry["reach"])});
  return index;
}

void add_signature(Signatures& signatures, const Node& entry, const Node& file) {
  Signature signature = signature_of(entry);
  add_uses(signatures, entry["match"], {Use::Role::match, signatures.all.size()}, file);
  add_uses(signatures, entry["ended_by"], {Use::Role::ended_by, signatures.all.size()}, file);
  if (entry["clues"]) signature.contexts.push_back(add_context(signatures, "", entry, file));
  for (const auto& name : texts_of(entry["context"])) {
    const auto found = std::ranges::find(signatures.contexts, name, &ClueSet::name);
    if (found == signatures.contexts.end()) throw mistake(entry, "there is no context " + name);
    signature.contexts.push_back(static_cast<std::size_t>(found - signatures.contexts.begin()));
  }
  signatures.all.push_back(std::move(signature));
}

// The signatures that `entry` lists under `key` by name or id, apart from `own`.
std::vector<std::size_t> others_in(const Node& entry, const std::string& key, std::size_t own,
                                   const std::vector<Signature>& all) {
  std::vector<std::size_t> others;
  for (const auto& name : texts_of(entry[key])) {
    const auto is_named = [&](const Signature& each) {
      return each.name == name || each.id.name() == name;
    };
    if (std::ranges::none_of(all, is_named))
      throw mistake(entry, fmt::format("{} names no signature: {}", key, name));
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (i != own && is_named(all[i])) others.push_back(i);
    }
  }
  return others;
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
  Signatures signatures{.identity = texts_of(file["identity"])};
  for (const auto& each : file["contexts"])
    add_context(signatures, each.first.Scalar(), each.second, file);
  std::vector<Node> entries;
  for (const Node& written : file["signatures"])
    add_signature(signatures, entries.emplace_back(merged(written)), file);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    signatures.all[i].hidden_by = others_in(entries[i], "hidden_by", i, signatures.all);
    for (const std::size_t other : others_in(entries[i], "replaced_by", i, signatures.all))
      signatures.all[other].replaces.push_back(i);
  }
  return signatures;
}

} // namespace reconcile
