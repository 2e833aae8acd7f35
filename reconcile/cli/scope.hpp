#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "reconcile/cli/options.hpp"

namespace reconcile {

// Helm does not pass its -n to a plugin, and always sets HELM_NAMESPACE. This is that value; empty
// where we are no plugin, or the command has no -n.
std::string namespace_from_helm(const Options& options, const io::Environment& environment);

// Empty if it cannot be read.
io::Strings command_line_of_parent();

// The namespace that -n has chosen, whether ours or Helm's; empty for none. It contacts no cluster.
// For a plugin, only the `parent`'s command line shows that Helm was given no -n.
std::string scope_of(const Options& options, const io::Environment& environment,
                     const io::Strings& parent);

// Returns `name`, if it is a valid namespace name.
std::string checked_namespace(std::string name);

} // namespace reconcile
