#pragma once

#include <optional>
#include <string>

#include "reconcile/model/manifest.hpp"

namespace reconcile {

// The fields of one object, across the revisions that may have written it.

// Helm knows these kinds, and so looks at the live object when it makes a patch.
bool is_built_in(const ObjectKey& key);

// Helm makes a patch from the object in a stored manifest, `compared`, and the one in the new
// manifest. This adds to `compared` what it takes for that patch to undo `other` too, which is
// the object in another revision. It adds nothing for a field that the cluster does not hold.
io::Value with_leftovers(const ObjectKey& key, io::Value compared, const io::Value& other,
                         const io::Value& wanted, const io::Value& live);

// The path of a field that `live` still has as `earlier` set it, although Helm was to change it.
// `rehearsed` shows which changes the API server undoes by itself, as it does with a default.
std::optional<std::string> unchanged_field(const io::Value& earlier, const io::Value& wanted,
                                           const io::Value& rehearsed, const io::Value& live);

// Without its status, and what else changes although nobody has asked for it.
io::Value without_bookkeeping(io::Value object);

// Of a list of containers, variables or the like; null if it has none of that name.
const io::Value& item_named(const io::Value& list, const std::string& name);

} // namespace reconcile
