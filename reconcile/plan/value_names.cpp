#include "reconcile/plan/value_names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

using io::Value;

// Helm merges maps, and replaces all else whole.
void collect_dropped(const Value& before, const Value& after, const Value& defaults,
                     const std::string& prefix, io::Strings& names) {
  for (const auto& [key, value] : before.members()) {
    if (after.has(key) && !after[key].is_map()) continue;
    if (value.is_map()) {
      collect_dropped(value, after[key], defaults[key], prefix + key + ".", names);
    } else if (!after.has(key) && value != defaults[key]) {
      names.push_back(prefix + key);
    }
  }
}

io::Strings dropped_values(const Effect& effect) {
  io::Strings names;
  if (effect.may_drop_values)
    collect_dropped(effect.old_values, effect.values, effect.chart_defaults, {}, names);
  return names;
}

void collect_changed(const Value& before, const Value& after, const std::string& name,
                     io::Strings& names) {
  if (before == after) return;
  if (!before.is_map() && !after.is_map()) return names.push_back(name);
  const std::string prefix = name.empty() ? "" : name + ".";
  for (const auto& [key, value] : before.members())
    collect_changed(value, after[key], prefix + key, names);
  for (const auto& [key, value] : after.members()) {
    if (!before.has(key)) collect_changed({}, value, prefix + key, names);
  }
}

std::string letters_of(std::string_view name) {
  std::string letters = io::lowercase(name);
  std::erase_if(letters, [](char c) { return !io::is_alnum(c); });
  return letters;
}

} // namespace

Findings guard_values(const Effect& effect) {
  const io::Strings names = dropped_values(effect);
  if (names.empty()) return {};
  return {{.id = "values-dropped",
           .severity = Severity::warning,
           .message = fmt::format("This command leaves out {} that the release has now. Helm uses "
                                  "the chart's defaults instead.",
                                  io::counted(names.size(), "value")),
           .evidence = some_of(names),
           .fix = "To keep them, add --reset-then-reuse-values. If you mean to drop them, add "
                  "--reset-values."}};
}

Fix name_changed_values(const Effect& effect) {
  io::Strings names;
  collect_changed(effect.old_values, effect.values, {}, names);
  if (names.empty()) return {};
  Fix named("These values differ from the deployed ones: " + some_of(names) + ".");
  if (dropped_values(effect).empty()) return named;
  return named + "To keep those that this command leaves out, add --reset-then-reuse-values.";
}

io::Strings values_ending_in(std::string_view ending, std::string_view subject,
                             const Value& defaults) {
  const std::string wanted = letters_of(ending);
  const io::Strings words = io::split(subject, '-');
  io::Strings best;
  std::ptrdiff_t most = 0;
  for (const auto& leaf : io::leaves_of(defaults)) {
    const std::string letters = letters_of(leaf.path);
    if (wanted.empty() || !letters.ends_with(wanted)) continue;
    const auto shared = std::ranges::count_if(
        words, [&](const std::string& word) { return io::contains(letters, word); });
    if (shared > most) best.clear();
    most = std::max(most, shared);
    if (shared == most) best.push_back(leaf.path);
  }
  return best;
}

std::string some_of(io::Strings names) {
  constexpr std::size_t most_named = 20;
  const std::size_t count = names.size();
  names.resize(std::min(count, most_named));
  return io::printable_line(io::join(names, ", ")) +
         (count > most_named ? fmt::format(" and {} more", count - most_named) : "");
}

} // namespace reconcile
