#include "reconcile/plan/guards.hpp"

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/data_guards.hpp"
#include "reconcile/plan/fields.hpp"
#include "reconcile/plan/write_guards.hpp"

namespace reconcile {
namespace {

std::optional<std::string> difference_of(const ObjectKey& key, const io::Value& wanted,
                                         const io::Value& live, const Step& step,
                                         const Inspection& inspection) {
  if (live.is_null()) return "does not exist";
  // Without the server's answer, its defaults cannot be told from what an attempt left.
  // The same goes for a kind whose CRD, and so whose defaults, this step has changed.
  if (!step.rehearsal || !step.rehearsal->stored.contains(key) ||
      has_crd_of(key, step.rehearsal->stored) || inspection.recreated.contains(key))
    return std::nullopt;
  for (const int number : inspection.applied) {
    const io::Value& earlier = object_in(inspection.manifests.at(number).objects, key);
    if (earlier.is_null()) continue;
    if (const auto field = unchanged_field(earlier, wanted, step.rehearsal->stored.at(key), live))
      return fmt::format("still has {} as in revision {}", *field, number);
  }
  return std::nullopt;
}

} // namespace

Findings verify_objects(const Inspection& inspection, const Step& step, const Objects& recorded,
                        const Objects& live) {
  Findings findings;
  for (const auto& [key, wanted] : recorded) {
    const io::Value& now = object_in(live, key);
    // Once they have ended, Kubernetes may delete these.
    if ((key.kind == "Job" || key.kind == "Pod") && (now.is_null() || is_terminating(now)))
      continue;
    if (is_terminating(now)) {
      findings.push_back(terminating_finding(key, now, inspection));
    } else if (const auto difference = difference_of(key, wanted, now, step, inspection)) {
      findings.push_back(
          {.id = "object-differs",
           .subject = inspection.id.text(),
           .message = io::printable_line(fmt::format("Helm has finished, but {} {}.", key.text(),
                                                     inspection.mask(*difference))),
           .fix = {"A hook, a controller or a person has changed it meanwhile. Look at it:",
                   kubectl_for(key, inspection, "describe")}});
    }
  }
  return findings;
}

} // namespace reconcile
