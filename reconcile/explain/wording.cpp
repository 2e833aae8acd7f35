#include "reconcile/explain/wording.hpp"

#include <optional>

#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

// Replaces each {fact} and {fact:default}; nothing if one has no value. Other braces stay.
std::optional<std::string> fill_line(std::string_view line, const Facts& facts) {
  const bool is_command = line.starts_with(' ');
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
    filled += is_command ? io::shell_quote(value) : value;
  }
  return filled.append(line);
}

// Those of `passages` whose facts are all known.
io::Strings fill(const io::Strings& passages, const Facts& facts) {
  io::Strings filled;
  for (const auto& passage : passages) {
    const io::Strings lines = io::split(passage, '\n');
    io::Strings known;
    for (const auto& line : lines) {
      // The file spells a command as "$ …", and a finding indents it.
      if (auto text = fill_line(line.starts_with("$ ") ? " " + line.substr(1) : line, facts)) {
        known.push_back(std::move(*text));
      }
    }
    if (known.size() == lines.size()) filled.push_back(io::join(known, "\n"));
  }
  return filled;
}

} // namespace

Finding word_finding(const Signature& signature, const Facts& facts, const std::string& evidence) {
  const io::Strings subjects = fill(signature.subject, facts);
  return {.id = signature.id,
          .severity = signature.severity,
          .subject = subjects.empty() ? "" : subjects.front(),
          .message = io::join(fill(signature.message, facts), " "),
          .evidence = excerpt(evidence),
          .fix = io::join(fill(signature.fix, facts), "\n")};
}

} // namespace reconcile
