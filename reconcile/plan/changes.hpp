#pragma once

#include <string>
#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

// What steps do to a release's objects, with Secrets' data and the user's string values masked.
namespace reconcile {

struct ImageChange {
  std::string from; // Empty for a new container.
  std::string to;   // Empty for one that goes.

  friend bool operator==(const ImageChange&, const ImageChange&) = default;
};

struct Changes {
  std::vector<ImageChange> images;
  io::Strings added;
  io::Strings changed;
  io::Strings removed;
  io::Strings hooks; // Those of `removed` that go because a hook has their name.
  std::string diff;  // Only if it was asked for.
};

// What the step compares with: the newest revision for a rollback, the base for an upgrade.
const Objects& objects_before(const Release& release, const Inspection& inspection);

Changes summarise_changes(const Release& release, const Inspection& inspection,
                          const std::vector<Step>& steps);

} // namespace reconcile
