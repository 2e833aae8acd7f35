#include "reconcile/model/mask.hpp"

#include <algorithm>
#include <vector>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/error.hpp"
#include "chartcache/base/json.hpp"
#include "reconcile/model/quoted_objects.hpp"
#include "reconcile/model/readings.hpp"

namespace reconcile {
namespace {

// A shorter value is hidden only where it stands as a word, or "a" would blot out every line.
constexpr std::size_t shortest_hidden_anywhere = 6;
constexpr std::size_t longest_message = 2000;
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

io::Strings data_of(const io::Value& secret) {
  io::Strings data;
  for (const auto& leaf : io::leaves_of(secret["stringData"])) data.push_back(leaf.value->text());
  for (const auto& leaf : io::leaves_of(secret["data"])) {
    try {
      data.push_back(io::decode_base64(leaf.value->text()));
    } catch (const io::Error&) {
      data.push_back(leaf.value->text()); // The chart forgot b64enc.
    }
  }
  return data;
}

bool stands_alone(std::string_view text, std::size_t start, std::size_t end) {
  return (start == 0 || !io::is_alnum(text[start - 1])) &&
         (end == text.size() || !io::is_alnum(text[end]));
}

// Marks the bytes of the original text in which `reading` has one of `values`.
void cover(std::vector<bool>& covered, const Reading& reading,
           const std::set<std::string>& values) {
  const std::string& text = reading.text;
  for (const auto& value : values) {
    for (auto at = text.find(value); at != std::string::npos; at = text.find(value, at + 1)) {
      const std::size_t end = at + value.size();
      if (value.size() < shortest_hidden_anywhere && !stands_alone(text, at, end)) continue;
      const std::size_t first = reading.origins[at].begin;
      std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(first),
                  reading.origins[end - 1].end - first, true);
    }
  }
}

} // namespace

Mask::Mask(const Release& release) : public_{release.id.name, release.id.ns} {
  for (const auto& revision : release.revisions) add(revision.values);
  for (const auto& revision : release.also_deployed) add(revision.values);
}

void Mask::add(const io::Value& values) {
  for (const auto& [path, value] : io::leaves_of(values)) {
    if (value->kind() == io::Value::Kind::string) hide(value->text());
  }
}

void Mask::add_secrets(const Objects& objects) {
  // Such as a database's host. The user needs these names, and the cluster shows them to anyone.
  const auto is_in_a_name = [&](const std::string& text) {
    return std::ranges::any_of(
        objects, [&](const auto& each) { return io::contains(each.first.name, text); });
  };
  for (const auto& [key, object] : objects) {
    if (key.kind != "Secret") continue;
    for (const auto& text : data_of(object)) {
      if (!is_in_a_name(text)) hide(text);
    }
  }
}

void Mask::hide(const std::string& value) {
  if (std::ranges::find(public_, value) != public_.end()) return;
  for (auto& spelling : spellings_of(value)) {
    std::string bare = folded(unescaped(Reading::of(spelling))).text;
    if (bare.size() >= shortest_hidden_anywhere) folded_.insert(std::move(bare));
    spellings_.insert(std::move(spelling));
  }
}

std::string Mask::operator()(std::string_view message) const {
  // Cut last: the rest of a value that was cut in two would not be recognised.
  std::string text = hide_values(without_quoted_objects(message));
  if (text.size() <= longest_message) return text;
  return text.substr(0, text.rfind(' ', longest_message)) + " ...";
}

std::string Mask::hide_values(std::string_view text) const {
  if (spellings_.empty()) return std::string(text);
  // All matches are found first: replacing one value could otherwise uncover half of another.
  std::vector<bool> covered(text.size());
  Reading layer = Reading::of(text);
  cover(covered, layer, spellings_);
  for (int depth = 0; depth <= base64_layers; ++depth) {
    if (depth > 0) layer = base64_decoded(layer);
    for (const Reading& reading : {unescaped(layer), unescaped(url_decoded(layer))}) {
      // Most words decode to noise, in which a short value would be found by chance.
      if (depth == 0) cover(covered, reading, spellings_);
      cover(covered, folded(reading), folded_);
    }
  }
  std::string masked;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!covered[at]) {
      masked += text[at];
    } else if (at == 0 || !covered[at - 1]) {
      masked += replacement;
    }
  }
  return masked;
}

} // namespace reconcile
