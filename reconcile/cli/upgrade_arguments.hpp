#pragma once

#include "reconcile/cli/subcommand.hpp"
#include "reconcile/helm/command_line.hpp"

// The command line of `upgrade` is Helm's, with a few flags of ours among Helm's.
namespace reconcile {

struct SortedFlags {
  io::Strings ours; // As words.
  std::vector<HelmFlag> helms;
  io::Environment variables; // Helm's flags for the way to the cluster, as HELM_KUBE*.
};

SortedFlags sort_flags(const std::vector<HelmFlag>& flags, const std::vector<Flag>& own);

Options parse_upgrade_arguments(const Subcommand& command, const io::Strings& arguments,
                                const std::string& program, io::Environment& environment);

} // namespace reconcile
