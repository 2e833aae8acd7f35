#pragma once

#include "reconcile/model/release.hpp"

// Whether an unfinished upgrade may have changed data, which the older version then cannot read.

namespace reconcile {

// Of two image references. Nothing where a tag is no version, such as a commit's hash.
std::optional<bool> is_newer_image(const std::string& image, const std::string& other);

// The upgrade hooks that have run to their end, if the attempt has an image that may be newer than
// `goal`'s. Helm's record shows its last hook as running even so: `last_has_succeeded` tells.
io::Strings finished_migrations(const Revision& attempt, const Revision& goal,
                                bool last_has_succeeded);

// Whether a workload has a newer image in `attempt` than in `goal`.
bool has_newer_image(const Revision& attempt, const Revision& goal);

} // namespace reconcile
