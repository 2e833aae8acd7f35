#include "reconcile/model/mask.hpp"

#include <algorithm>
#include <vector>

#include "chartcache/io/base64.hpp"
#include "chartcache/io/json.hpp"

namespace reconcile {
namespace {

// A shorter value is hidden only where it stands as a word, or "a" would blot out every line.
constexpr std::size_t shortest_hidden_anywhere = 6;

io::Strings forms_of(const std::string& value) {
  const std::string quoted = io::json_string(value);
  io::Strings forms{value, io::encode_base64(value), quoted.substr(1, quoted.size() - 2)};
  for (const auto& line : io::split(value, '\n')) forms.emplace_back(io::trim(line));
  std::erase_if(forms, [](const std::string& form) {
    return form.size() < shortest_hidden_anywhere && std::ranges::none_of(form, io::is_alnum);
  });
  return forms;
}

bool stands_alone(std::string_view text, std::size_t start, std::size_t end) {
  return (start == 0 || !io::is_alnum(text[start - 1])) &&
         (end == text.size() || !io::is_alnum(text[end]));
}

} // namespace

Mask::Mask(const Release& release) : public_{release.id.name, release.id.ns} {
  for (const auto& revision : release.revisions) add(revision.values);
  for (const auto& revision : release.also_deployed) add(revision.values);
}

void Mask::add(const io::Value& values) {
  for (const auto& [path, value] : io::leaves_of(values)) {
    if (value->kind() != io::Value::Kind::string) continue;
    if (std::ranges::find(public_, value->text()) != public_.end()) continue;
    for (auto& form : forms_of(value->text())) hidden_.push_back(std::move(form));
  }
  std::ranges::sort(hidden_);
  hidden_.erase(std::ranges::unique(hidden_).begin(), hidden_.end());
}

std::string Mask::operator()(std::string_view text) const {
  // All matches are found first: replacing one value could otherwise uncover half of another.
  std::vector<bool> covered(text.size());
  for (const auto& form : hidden_) {
    for (auto at = text.find(form); at != std::string_view::npos; at = text.find(form, at + 1)) {
      if (form.size() >= shortest_hidden_anywhere || stands_alone(text, at, at + form.size())) {
        std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(at), form.size(), true);
      }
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
