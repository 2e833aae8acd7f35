#include "reconcile/plan/changes.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <fmt/core.h>
#include <re2/re2.h>

#include "chartcache/base/diff.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/yaml_writer.hpp"
#include "reconcile/plan/places.hpp"
#include "reconcile/plan/server_fields.hpp"

namespace reconcile {
namespace {

using io::Value;

// Outside free text, a shorter match with a Secret's data is chance: Secrets also hold ports and
// words such as "postgres".
constexpr std::size_t shortest_in_string = 4;
constexpr std::size_t shortest_in_number = 6;
constexpr std::size_t shortest_in_field_name = 10;

// Each hidden text becomes *** and a tag of its own, so that the diff sees which of them differ.
// The tags are taken out afterwards.
class MaskedDiff {
 public:
  MaskedDiff(const Mask& mask, bool shows_free_text)
      : mask_(mask), shows_free_text_(shows_free_text),
        tag_start_(fmt::format("~{:x}~", std::random_device()())), tag_(tag_start_ + R"(\d+~)") {}

  std::string hunks(const ObjectKey& key, const Value& before, const Value& after) {
    const auto text_of = [&](const Value& object) {
      std::vector<std::string_view> path;
      return object.is_null() ? "" : io::to_readable_yaml(masked(key, object, path));
    };
    const std::string old_text = text_of(before);
    return without_tags(io::unified_diff(old_text, text_of(after)));
  }

 private:
  std::string stand_in(std::string_view text) {
    const std::size_t number = numbers_.emplace(text, numbers_.size()).first->second;
    return fmt::format("{}{}{}~", Mask::replacement, tag_start_, number);
  }

  std::string without_secrets(std::string_view text, std::size_t shortest) {
    if (text.size() < shortest) return std::string(text);
    return mask_.hide_secrets(text, [&](std::string_view found) {
      return found.size() < shortest ? std::string(found) : stand_in(found);
    });
  }

  // Before the YAML is written, whose quoting and indenting would disguise a value.
  Value masked(const ObjectKey& key, const Value& value, std::vector<std::string_view>& path) {
    Value copy(value.kind(), {});
    for (const auto& item : value.items()) copy.append(masked(key, item, path));
    for (const auto& [name, member] : value.members()) {
      path.push_back(name);
      copy.append(without_secrets(name, shortest_in_field_name), masked(key, member, path));
      path.pop_back();
    }
    if (value.is_list() || value.is_map() || value.is_null()) return copy;

    const Place place = place_of(key, path, value);
    if (place == Place::secret || (place == Place::free_text && !shows_free_text_))
      return stand_in(value.text());
    const std::size_t shortest =
        value.kind() == Value::Kind::string ? shortest_in_string : shortest_in_number;
    std::string text = without_secrets(value.text(), place == Place::free_text ? 1 : shortest);
    return text == value.text() ? value : Value(std::move(text));
  }

  // A new line that would then read like the one that it replaces says that it has changed.
  std::string without_tags(const std::string& hunks) const {
    io::Strings lines = io::split(hunks, '\n');
    std::set<std::string> removed;
    for (auto& line : lines) {
      std::string bare = line;
      const bool has_tag = RE2::GlobalReplace(&bare, tag_, "") > 0;
      if (line.starts_with('-')) {
        removed.insert(bare.substr(1));
      } else if (!line.starts_with('+')) {
        removed.clear();
      } else if (has_tag && removed.contains(bare.substr(1))) {
        bare.insert(bare.size() - (bare.ends_with('"') ? 1 : 0), " (changed)");
      }
      line = std::move(bare);
    }
    return io::join(lines, "\n");
  }

  const Mask& mask_;
  bool shows_free_text_;
  std::string tag_start_; // Random, so that no object can hold it.
  RE2 tag_;
  std::map<std::string, std::size_t, std::less<>> numbers_;
};

} // namespace

std::string diff_objects(const ReleaseId& id, const Transition& transition, const Objects& stored,
                         const Objects& wanted, const Mask& mask, bool shows_free_text) {
  // CRDs come last, since their long schemas would push the rest out of a comment.
  std::set<std::pair<bool, ObjectKey>> keys;
  for (const Objects* objects : {&transition.before, &transition.after}) {
    for (const auto& [key, object] : *objects) keys.emplace(key.is_crd(), key);
  }

  MaskedDiff masked(mask, shows_free_text);
  std::string diff;
  for (const auto& [is_crd, key] : keys) {
    io::throw_if_stop_requested();
    const auto [before, after] =
        without_server_fields({object_in(transition.before, key), object_in(transition.after, key),
                               object_in(stored, key), object_in(wanted, key)});
    const std::string hunks = masked.hunks(key, before, after);
    diff += fmt::format("--- {0}: {1}\n+++ {0}: {1}\n{2}", id.name, key.text(),
                        hunks.empty() ? "@@ only what Helm or the server fills in @@\n" : hunks);
  }
  return diff;
}

} // namespace reconcile
