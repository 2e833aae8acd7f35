#pragma once

#include <string>
#include <vector>

#include "reconcile/model/manifest.hpp"
#include "reconcile/model/mask.hpp"
#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"
#include "reconcile/plan/policy.hpp"

// What steps do to a release's objects. Only the diff is masked: names and images are shown.
namespace reconcile {

struct ImageChange {
  std::string from; // Empty for a new container.
  std::string to;   // Empty for one that goes.

  std::string text() const;
  friend bool operator==(const ImageChange&, const ImageChange&) = default;
};

struct Changes {
  std::vector<ImageChange> images;
  io::Strings added;
  io::Strings changed;
  io::Strings removed;
  io::Strings hooks;                              // Those that will run.
  std::map<std::string, std::string> why_removed; // Where the chart has not dropped it.
  io::Strings restarted;                          // The workloads whose pods are replaced.
  std::string diff;                               // Only if it was asked for.

  // One of `removed`, with its reason.
  std::string removal_text(const std::string& object) const;
};

// The objects that differ after the steps.
struct Transition {
  Objects before; // As they are live.
  Objects after;  // As the API server would store them.
};

Transition transition_of(const ReleaseFacts& facts, const Inspection& inspection,
                         const Steps& steps);

Changes summarise_changes(const ReleaseFacts& facts, const Steps& steps, const Policy& policy);

// A unified diff in which every changed field has a line, even if its text is masked. `stored` is
// the manifest that Helm compares with, and `wanted` the new one.
std::string diff_objects(const ReleaseId& id, const Transition& transition, const Objects& stored,
                         const Objects& wanted, const Mask& mask, bool shows_free_text);

} // namespace reconcile
