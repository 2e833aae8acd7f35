#pragma once

#include "reconcile/plan/facts.hpp"

// Which objects Helm sends to the API server.
namespace reconcile {

// Of a list of containers, variables or the like; null if it has none of that name.
const io::Value& item_named(const io::Value& list, const std::string& name);

// Helm patches such a kind from the two manifests, without a look at the live object.
bool is_patched_blindly(const ObjectKey& key);

// With server-side apply, all. Otherwise those that a revision or the cluster has in another form.
Objects written_by(const Manifest& manifest, const Inspection& inspection, bool server_side);

} // namespace reconcile
