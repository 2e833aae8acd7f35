#include "reconcile/explain/wording.hpp"

#include <optional>

#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

// Replaces each {fact} and {fact:default}; nothing if one has no value. Other braces stay.
std::optional<std::string> fill_line(std::string_view line, const Facts& facts) {

  std::string filled;
  for (auto open = line.find('{'); open != std::string_view::npos; open = line.find('{')) {
    filled += line.substr(0, open);
    line.remove_prefix(open + 1);
    if (line.empty() || !io::is_lower(line.front())) {
      filled += '{';
      continue;
    }
    const std::string_view inside = line.substr(0, line.find('}'));
    line.remove_prefix(inside.size() + 1);
    const io::Strings parts = io::split(inside, ':');
    const auto fact = facts.find(parts.front());
    if (fact == facts.end() && parts.size() == 1) return std::nullopt;
    const std::string value = fact == facts.end() ? parts.back() : excerpt(fact->second);
    filled += value;
  }
  return filled.append(line);
}

// Those of `passages` whose facts are all known.
io::Strings fill(const io::Strings& passages, const Facts& facts) {
  io::Strings filled;
  for (const auto& passage : passages) {
    if (auto text = fill_line(passage, facts)) filled.push_back(std::move(*text));
  }
  return filled;
}

// The file writes a command as "$ WORDS". A fact fills one word, whatever it holds.
Fix fill_fix(const std::string& passage, const Facts& facts) {
  Fix fix;
  for (const auto& line : io::split(passage, '\n')) {
    const bool is_command = line.starts_with("$ ");
    const io::Strings parts = is_command ? io::words_of(line.substr(2)) : io::Strings{line};
    const io::Strings filled = fill(parts, facts);
    if (filled.size() < parts.size()) return {};
    fix = fix + (is_command ? Fix{Command{filled}} : Fix(filled.front()));
  }
  return fix;
}

} // namespace

Finding word_finding(const Signature& signature, const Facts& facts, const std::string& evidence) {
  const io::Strings subjects = fill(signature.subject, facts);
  Fix fix;
  for (const auto& passage : signature.fix) fix = fix + fill_fix(passage, facts);
  return {.id = signature.id,
          .severity = signature.severity,
          .subject = subjects.empty() ? "" : subjects.front(),
          .message = io::join(fill(signature.message, facts), " "),
          .evidence = excerpt(evidence),
          .fix = fix};
}

} // namespace reconcile
