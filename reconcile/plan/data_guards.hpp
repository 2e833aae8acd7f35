#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/facts.hpp"

// The guards against losing data. They are asked again just before each step.
namespace reconcile {

// The release that wants an object which exists, by the object's UID.
using WantedBy = std::map<std::string, ReleaseId>;

WantedBy who_wants_what(const std::vector<ReleaseEvidence>& releases);

Findings guard_deletions(const Step& step, const ReleaseEvidence& evidence,
                         const WantedBy& wanted_by, const Policy& policy);

// A line of a fix: kubectl with `verb`, this object of the release, and `rest`.
std::string kubectl_for(const ObjectKey& key, const ReleaseEvidence& evidence,
                        const std::string& verb, const io::Strings& rest = {});
// The same, for the command that stops Helm from deleting it.
std::string keep_command(const ObjectKey& key, const ReleaseEvidence& evidence);

} // namespace reconcile
