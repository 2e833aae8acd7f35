#include "reconcile/model/mask.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/json.hpp"
#include "reconcile/model/readings.hpp"
#include "reconcile/model/secret_data.hpp"

namespace reconcile {
namespace {

// Each of these is given a text that starts with such a thing, and returns its size.

std::size_t size_of_string(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    if (text[at] == '"') return at + 1;
  }
  return text.size();
}

std::size_t size_of_json(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
    at += text[at] == '"' ? size_of_string(text.substr(at)) : 1;
  }
  return text.size();
}

// Where strings are not quoted, a bracket may be part of one. Only the last is surely the end.
std::size_t size_to_last(char bracket, std::string_view text) {
  return std::min(text.rfind(bracket), text.size() - 1) + 1;
}

// 0 if the text does not start with an object.
std::size_t size_of_object(std::string_view text) {
  if (text.starts_with(R"("{\")") || text.starts_with(R"("map[)")) return size_of_string(text);
  if (text.starts_with(R"({")")) return size_of_json(text);
  if (text.starts_with("map[string]") || text.starts_with("map[interface {}]")) return 0; // A type.
  if (text.starts_with("map[")) return size_to_last(']', text);
  const bool is_other = text.starts_with(R"({\)") || text.starts_with("&{") ||
                        text.starts_with("&value.valueUnstructured{");
  return is_other ? size_to_last('}', text) : 0;
}

// A message from Helm or the API server, with *** for each object in it: JSON, JSON in a string, or
// a map as Go prints it. An object that does not end takes the rest of the message with it.
std::string without_quoted_objects(std::string_view message) {
  std::string kept;
  while (!message.empty()) {
    const std::size_t size = size_of_object(message);
    kept += size == 0 ? message.substr(0, 1) : "***";
    message.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return kept;
}

// A shorter value is hidden only where it stands as a word, or "a" would hide parts of every line.
constexpr std::size_t shortest_hidden_anywhere = 6;
constexpr std::size_t longest_message = 2000;
constexpr std::size_t longest_name = 400;
// Twice, as for a registry's password in a Secret.
constexpr int base64_layers = 2;

// A short value is not found by folding, nor inside base64, so its usual spellings are listed.
io::Strings spellings_of(const std::string& value) {
  const std::string json = io::json_string(value);
  io::Strings spellings{value, io::encode_base64(value), json.substr(1, json.size() - 2),
                        io::replace_all(value, "'", "''")};
  for (const auto& line : io::split(value, '\n')) spellings.emplace_back(io::trim(line));
  std::erase_if(spellings, [](const std::string& each) {
    return each.size() < shortest_hidden_anywhere && std::ranges::none_of(each, io::is_alnum);
  });
  return spellings;
}

bool stands_alone(std::string_view text, std::size_t start, std::size_t end) {
  return (start == 0 || !io::is_alnum(text[start - 1])) &&
         (end == text.size() || !io::is_alnum(text[end]));
}

using Names = std::set<std::string, std::less<>>;

// Whether these bytes of `text` are a part of one of `names`, which stands there as a word.
bool is_in_a_name(std::string_view text, std::size_t begin, std::size_t end, const Names& names) {
  const auto may_be_in_name = [](char c) {
    return io::is_alnum(c) || io::contains("-._/:@", {&c, 1});
  };
  const auto starts_word = [&](std::size_t at) { return at == 0 || !io::is_alnum(text[at - 1]); };
  for (std::size_t first = begin; end - first <= longest_name; --first) {
    for (std::size_t last = end; starts_word(first) && last - first <= longest_name; ++last) {
      if (stands_alone(text, first, last) && names.contains(text.substr(first, last - first)))
        return true;
      if (last == text.size() || !may_be_in_name(text[last])) break;
    }
    if (first == 0 || !may_be_in_name(text[first - 1])) break;
  }
  return false;
}

// The lengths of the `values` that `text` starts with. They are sorted, so each look-up skips all
// those that start differently, even if thousands share their first bytes.
std::vector<std::size_t> lengths_at_start(std::string_view text, const Names& values) {
  std::vector<std::size_t> lengths;
  for (std::size_t length = 1; length <= text.size(); ++length) {
    const auto next = values.lower_bound(text.substr(0, length));
    if (next == values.end()) break;
    const auto common =
        static_cast<std::size_t>(std::ranges::mismatch(text, *next).in1 - text.begin());
    if (common < length) break;
    if (common == next->size()) lengths.push_back(common);
    length = common;
  }
  return lengths;
}

// Sets `covered` for the bytes of the original text in which `reading` has one of `values`.
void cover(std::vector<bool>& covered, std::string_view original, const Reading& reading,
           const Names& values, const Names& shown) {
  const std::string_view text = reading.text;
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const std::size_t length : lengths_at_start(text.substr(at), values)) {
      const std::size_t end = at + length;
      if (length < shortest_hidden_anywhere && !stands_alone(text, at, end)) continue;
      const std::size_t first = reading.origins[at].begin;
      const std::size_t last = reading.origins[end - 1].end;
      if (is_in_a_name(original, first, last, shown)) continue;
      std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(first), last - first, true);
    }
  }
}

} // namespace

Mask::Mask(const Release& release) : shown_{release.id.name, release.id.ns} {
  for (const auto& revision : release.revisions) add(revision.values);
  for (const auto& revision : release.also_deployed) add(revision.values);
}

void Mask::add(const io::Value& values) {
  for (const auto& [path, value] : io::leaves_of(values)) {
    if (value->kind() == io::Value::Kind::string) all_.add(value->text());
  }
}

void Mask::add_objects(const Objects& objects) {
  for (const auto& [place, image] : images_in(objects)) shown_.insert(image);
  for (const auto& [key, object] : objects) {
    shown_.insert({key.name, key.ns});
    for (const auto& claim : object["spec"]["volumeClaimTemplates"].items())
      shown_.insert(claim["metadata"]["name"].text());
    for (const auto& container : object["spec"]["template"]["spec"]["containers"].items())
      shown_.insert(container["name"].text());
    if (key.kind != "Secret") continue;
    for (const auto& [name, text] : secret_data(object)) {
      all_.add(text);
      secrets_.add(text);
    }
  }
}

void Mask::Hidden::add(const std::string& value) {
  for (auto& spelling : spellings_of(value)) {
    std::string bare = reconcile::folded(unescaped(Reading::of(spelling))).text;
    if (bare.size() >= shortest_hidden_anywhere) folded.insert(std::move(bare));
    spellings.insert(std::move(spelling));
  }
}

std::string Mask::operator()(std::string_view message) const {
  // Cut last: the rest of a value that was cut in two would not be recognised.
  std::string text = hide_values(without_quoted_objects(message));
  if (text.size() <= longest_message) return text;
  return text.substr(0, text.rfind(' ', longest_message)) + " ...";
}

std::string Mask::hide_values(std::string_view text) const {
  return hide(text, all_, [](std::string_view) { return std::string(replacement); });
}

std::string Mask::hide_secrets(std::string_view text, const Replace& replace) const {
  return hide(text, secrets_, replace);
}

std::string Mask::hide(std::string_view text, const Hidden& hidden, const Replace& replace) const {
  if (hidden.spellings.empty()) return std::string(text);
  // All matches are found first: replacing one value could otherwise uncover half of another.
  std::vector<bool> covered(text.size());
  Reading layer = Reading::of(text);
  cover(covered, text, layer, hidden.spellings, shown_);
  for (int depth = 0; depth <= base64_layers; ++depth) {
    if (depth > 0) layer = base64_decoded(layer);
    for (const Reading& reading : {unescaped(layer), unescaped(url_decoded(layer))}) {
      // Most words decode to noise, in which a short value would be found by chance.
      if (depth == 0) cover(covered, text, reading, hidden.spellings, shown_);
      cover(covered, text, folded(reading), hidden.folded, shown_);
    }
  }
  std::string masked;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    while (end < text.size() && covered[end] == covered[at]) ++end;
    const std::string_view part = text.substr(at, end - at);
    masked += covered[at] ? replace(part) : std::string(part);
  }
  return masked;
}

} // namespace reconcile
