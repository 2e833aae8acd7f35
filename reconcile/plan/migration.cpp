#include "reconcile/plan/migration.hpp"

#include <algorithm>

#include "chartcache/chart/version.hpp"
#include "reconcile/model/manifest.hpp"

namespace reconcile {
namespace {

std::optional<chartcache::Version> version_of_image(const std::string& image) {
  const std::string tag = io::split(io::split(image, '@').front(), ':').back();
  const bool is_number =
      std::ranges::all_of(tag.substr(tag.starts_with('v') ? 1 : 0), io::is_digit);
  return io::contains(tag, ".") || (is_number && tag.size() < 7)
             ? chartcache::Version::try_parse(tag)
             : std::nullopt;
}

std::map<std::string, std::string> images_of(const Revision& revision) {
  Objects objects = parse_workloads(revision.manifest, "");
  objects.merge(parse_manifest(revision.hooks_text(), "").hook_objects_at("upgrade"));
  return images_in(objects);
}

} // namespace

std::optional<bool> is_newer_image(const std::string& image, const std::string& other) {
  if (image == other) return false;
  const auto version = version_of_image(image);
  const auto other_version = version_of_image(other);
  if (!version || !other_version) return std::nullopt;
  const chartcache::Order order = compare(*version, *other_version);
  return order == chartcache::Order::unordered ? std::nullopt
                                               : std::optional(order == chartcache::Order::newer);
}

io::Strings finished_migrations(const Revision& attempt, const Revision& goal,
                                bool last_has_succeeded) {
  Revision finished{.hooks = attempt.hooks};
  std::erase_if(finished.hooks, [&](const StoredHook& hook) {
    return hook.phase != "Succeeded" && !(hook.phase == "Running" && last_has_succeeded);
  });
  io::Strings names;
  for (const auto& [key, hook] :
       parse_manifest(finished.hooks_text(), "").hook_objects_at("upgrade")) {
    if (key.kind == "Job" || key.kind == "Pod") names.push_back(key.text());
  }
  if (names.empty()) return names;
  auto before = images_of(goal);
  const auto may_be_newer = [&](const auto& entry) {
    return is_newer_image(entry.second, before[entry.first]) != false;
  };
  return std::ranges::any_of(images_of(attempt), may_be_newer) ? names : io::Strings();
}

bool has_newer_image(const Revision& attempt, const Revision& goal) {
  auto before = images_in(parse_workloads(goal.manifest, ""));
  return std::ranges::any_of(
      images_in(parse_workloads(attempt.manifest, "")),
      [&](const auto& entry) { return is_newer_image(entry.second, before[entry.first]) == true; });
}

} // namespace reconcile
