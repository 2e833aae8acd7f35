#pragma once

#include <vector>

#include "reconcile/model/step.hpp"
#include "reconcile/plan/effect.hpp"
#include "reconcile/plan/policy.hpp"

// The guards against losing data.
namespace reconcile {

// The release that wants an object which exists, by the object's UID.
using WantedBy = std::map<std::string, ReleaseId>;

void add_wanted_objects(WantedBy& wanted_by, const ReleaseFacts& facts);

Findings guard_deletions(const Step& step, const ReleaseFacts& facts,
                         const std::optional<Effect>& effect, const WantedBy& wanted_by,
                         const Policy& policy);

// kubectl with `verb`, this object of the release, and `rest`.
Command kubectl_for(const ObjectKey& key, const Inspection& inspection, const std::string& verb,
                    const io::Strings& rest = {});
// The same, for the command that stops Helm from deleting it.
Command keep_command(const ObjectKey& key, const Inspection& inspection);

// The guard against giving up a load balancer's address, which DNS and firewalls know.
Findings guard_addresses(const Effect& effect, const Policy& policy);

// Whether a value changes, and only a second rendering can tell if the chart makes it up.
bool may_regenerate_secrets(const Effect& effect);

Findings guard_secrets(const Effect& effect, const Policy& policy);

} // namespace reconcile
