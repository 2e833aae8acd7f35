#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "reconcile/cli/options.hpp"
#include "reconcile/model/command.hpp"

namespace reconcile {

bool is_helm_plugin(const io::Environment& environment);

// How this run was started: "./helm-reconcile", or "helm reconcile" for the plugin.
std::string own_name(const std::string& program, const io::Environment& environment);

// The command as the user can paste it. It acts on the cluster that this run acted on, and our own
// starts as this run was started. It never gets --yes, and a URL loses its credentials.
std::string print_command(const Command& command, const Options& options,
                          const io::Environment& environment);

} // namespace reconcile
