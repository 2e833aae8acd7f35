#pragma once

#include "chartcache/base/process.hpp"
#include <optional>

namespace reconcile {

// Under the name `helm`, this program guards four of Helm's verbs, and is the real Helm for all
// else.

// The same line for our own command, with the verb first. Nothing if it is for the real Helm.
std::optional<io::Strings> guarded_arguments(const io::Strings& arguments);

// Replaces this process. Throws if there is no real Helm.
[[noreturn]] void become_real_helm(const io::Strings& arguments,
                                   const io::Environment& environment);

} // namespace reconcile
