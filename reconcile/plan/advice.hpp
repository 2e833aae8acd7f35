#pragma once

#include <optional>

#include "reconcile/model/finding.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/writer.hpp"

// A release's condition in words, with the commands that lead out of it.
namespace reconcile {

// For a release that is stuck. Its Helm may have to be waited for; `own` is then the command to
// print in place of the ways out.
Finding stuck_finding(const Release& release, const Owner& owner, const WriterVerdict& writer,
                      const std::optional<Command>& own = std::nullopt);
// The same for a release that this run does not change: a note while its Helm may be at work.
Finding stuck_finding_for_other(const Release& release, const Controllers& controllers,
                                const Policy& policy);

// Our `repair` with each strategy that fits, or the controller's own fix.
Fix ways_out(const Release& release, const Owner& owner, const io::Strings& flags = {});
// `repair --strategy finish`, for an unfinished upgrade.
Fix way_to_finish(const Release& release, const std::string& purpose,
                  const io::Strings& flags = {});
constexpr const char* keeping_new_images = "To keep the new images instead";
// The first of those commands.
std::optional<Command> best_way_out(const Release& release, const Owner& owner);

Command wake_flux(const Release& release, const Owner& owner);
// For a release whose objects are not beside its records.
Fix way_through_flux(const Owner& owner);
// What to do about a writer that is alive.
Fix wait_for_writer(const Owner& owner);

} // namespace reconcile
