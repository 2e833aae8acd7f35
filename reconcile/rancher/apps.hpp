#pragma once

#include <optional>

#include "chartcache/base/value.hpp"

namespace reconcile {

// Rancher mirrors the newest revision of each Helm release into an App. This is the Secret that
// Helm would have for it, with no manifest; nothing if the App names no revision.
std::optional<io::Value> record_of_app(const io::Value& app);

} // namespace reconcile
