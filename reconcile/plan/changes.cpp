#include "reconcile/plan/changes.hpp"

#include <algorithm>
#include <map>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/deletions.hpp"

namespace reconcile {
namespace {

using io::Value;

// By the container's place, so that the old and the new image can be paired.
void collect_images(const Value& value, const std::string& place,
                    std::map<std::string, std::string>& images) {
  for (const auto& [key, member] : value.members()) {
    if (key != "containers" && key != "initContainers") {
      collect_images(member, place, images);
      continue;
    }
    for (const auto& container : member.items()) {
      images[place + "/" + container["name"].text()] = container["image"].text();
    }
  }
}

std::map<std::string, std::string> images_in(const Objects& objects) {
  std::map<std::string, std::string> images;
  for (const auto& [key, object] : objects) {
    if (!key.is_crd()) collect_images(object, key.text(), images);
  }
  return images;
}

std::vector<ImageChange> image_changes(const Objects& before, const Objects& after,
                                       const Mask& mask) {
  std::map<std::string, ImageChange> by_place;
  for (const auto& [place, image] : images_in(before)) by_place[place].from = image;
  for (const auto& [place, image] : images_in(after)) by_place[place].to = image;
  std::vector<ImageChange> changes;
  for (const auto& [place, change] : by_place) {
    const ImageChange shown{io::printable_line(mask(change.from)),
                            io::printable_line(mask(change.to))};
    if (change.from != change.to && std::ranges::count(changes, shown) == 0)
      changes.push_back(shown);
  }
  return changes;
}

} // namespace

const Objects& objects_before(const Release& release, const Inspection& inspection) {
  return inspection.objects_of(inspection.action == Action::rollback ? *release.newest()
                                                                     : *release.base());
}

Changes summarise_changes(const Release& release, const Inspection& inspection,
                          const std::vector<Step>& steps) {

  const Objects& before = objects_before(release, inspection);
  const Objects& after = inspection.wanted.objects;
  const Mask& mask = inspection.mask;
  Changes changes{.images = image_changes(before, after, mask)};
  for (const auto& [key, object] : after) {
    if (!before.contains(key)) {
      changes.added.push_back(mask(key.text()));
    } else if (before.at(key) != object) {
      changes.changed.push_back(mask(key.text()));
    }
  }
  for (const auto& step : steps) {
    for (const auto& deletion : deletions_of(step, inspection)) {
      const std::string name = mask(deletion.key.text());
      if (std::ranges::count(changes.removed, name) == 0) changes.removed.push_back(name);
      if (deletion.route == Deletion::Route::hook) changes.hooks.push_back(name);
    }
  }
  return changes;
}

} // namespace reconcile
