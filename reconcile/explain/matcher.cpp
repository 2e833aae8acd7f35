#include "reconcile/explain/matcher.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <fmt/core.h>
#include <re2/re2.h>
#include <re2/set.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"

namespace reconcile {
namespace {

// A search looks no further than both together, which bounds the cost of each.
constexpr std::size_t stride = 32768;
constexpr std::size_t longest_match = 1024;
constexpr std::size_t most_remembered = 4096;
// With less, RE2 throws its automaton away again and again on text as varied as a support bundle.
constexpr std::size_t search_memory = io::mebibytes(72);

RE2::Options options_with(std::size_t memory, bool longest) {
  RE2::Options options(RE2::Latin1); // Bytes: UTF-8 in a pattern still matches itself.
  options.set_log_errors(false);
  options.set_max_mem(static_cast<std::int64_t>(memory));
  options.set_longest_match(longest);
  options.set_never_capture(longest);
  return options;
}

std::string with_any_gap(const std::string& pattern) {
  return io::replace_all(pattern, " ", R"(\s)");
}

// What a pattern matches and a little more, for finding it cheaply. Each state of RE2's automaton
// has room for every byte that any pattern names, so all beyond ASCII become one. Groups lose their
// names, since RE2 refuses one name twice.
std::string prefilter_for(std::string pattern) {
  static const RE2 named_group(R"(\(\?P<\w+>)");
  static const RE2 beyond_ascii(R"([\x80-\xff])", RE2::Latin1);
  RE2::GlobalReplace(&pattern, named_group, "(?:");
  RE2::GlobalReplace(&pattern, beyond_ascii, R"([\\x80-\\xff])");
  return with_any_gap(pattern);
}

} // namespace

class Matcher::Engine {
 public:
  explicit Engine(const io::Strings& patterns)
      : patterns_(patterns),
        any_(prefilter_for(io::join(patterns, "|")), options_with(search_memory, true)),
        which_(options_with(io::mebibytes(12), false), RE2::ANCHOR_START), each_(patterns.size()) {
    for (const auto& pattern : patterns) {
      if (std::string why; which_.Add(prefilter_for(pattern), &why) < 0)
        throw io::Error(io::Fault::input,
                        fmt::format("the pattern {} is invalid: {}", pattern, why));
    }
    if (!any_.ok() || !which_.Compile()) throw std::bad_alloc();
  }

  // Visits the matches that start before `end`, and returns where to go on.
  std::size_t scan(std::string_view text, std::size_t end, const Visitor& visit) {
    const re2::StringPiece whole(text.data(), text.size());
    std::size_t next = 0;
    std::size_t passed = 0;
    re2::StringPiece found;
    while (next < end && any_.Match(whole, next, text.size(), RE2::UNANCHORED, &found, 1)) {
      const auto start = static_cast<std::size_t>(found.data() - text.data());
      if (start >= end) break;
      const std::string_view matched = text.substr(start, std::min(found.size(), longest_match));
      // A line feed belongs to the line that it starts.
      pass(text.substr(passed, start + 1 - passed));
      passed = start + 1;
      visit({place_, matches_in(matched), text.substr(start, longest_match)});
      // Another match may start inside this one, though not in its first word.
      next = start + std::clamp<std::size_t>(matched.find_first_of(" \n"), 1, found.size());
    }
    next = std::max(next, end);
    pass(text.substr(passed, next - passed));
    return next;
  }

 private:
  void pass(std::string_view text) {
    place_.offset += text.size();
    for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
      ++place_.line;
  }

  // A log repeats itself, and taking a match apart costs far more than finding it.
  const std::vector<Match>& matches_in(std::string_view text) {
    if (remembered_.size() >= most_remembered) remembered_.clear();
    const auto [entry, fresh] = remembered_.try_emplace(std::string(text));
    if (!fresh) return entry->second;
    std::vector<int> patterns;
    which_.Match(entry->first, &patterns);
    std::ranges::sort(patterns);
    for (const int pattern : patterns) {
      auto match = take_apart(entry->first, static_cast<std::size_t>(pattern));
      if (match) entry->second.push_back(std::move(*match));
    }
    return entry->second;
  }

  std::optional<Match> take_apart(const std::string& text, std::size_t pattern) {
    auto& compiled = each_[pattern];
    if (!compiled)
      compiled.emplace(with_any_gap(patterns_[pattern]), options_with(io::mebibytes(1), false));
    const RE2& expression = *compiled;
    const int count = expression.NumberOfCapturingGroups() + 1;
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(count));
    if (!expression.Match(text, 0, text.size(), RE2::ANCHOR_START, groups.data(), count))
      return std::nullopt;
    Match match{pattern, std::string(groups.front())};
    for (const auto& [name, number] : expression.NamedCapturingGroups()) {
      const re2::StringPiece group = groups[static_cast<std::size_t>(number)];
      if (group.data() != nullptr)
        match.facts[name] = io::replace_all({group.data(), group.size()}, "\n", " ");
    }
    return match;
  }

  io::Strings patterns_;
  RE2 any_;
  RE2::Set which_;
  std::vector<std::optional<RE2>> each_; // Compiled when first needed.
  Place place_;
  std::unordered_map<std::string, std::vector<Match>> remembered_;
};

Matcher::Matcher(const io::Strings& patterns) : engine_(std::make_unique<Engine>(patterns)) {}

Matcher::~Matcher() = default;

void Matcher::consume(std::string& text, bool at_end, const Visitor& visit) {
  constexpr std::size_t window = stride + longest_match;
  std::string_view rest = text;
  while (rest.size() >= window)
    rest.remove_prefix(engine_->scan(rest.substr(0, window), stride, visit));
  if (at_end) engine_->scan(rest, rest.size(), visit);
  text.erase(0, at_end ? text.size() : text.size() - rest.size());
}

} // namespace reconcile
