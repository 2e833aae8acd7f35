#pragma once

#include <memory>
#include <optional>
#include <string>

#include "chartcache/base/progress.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

struct ChosenHelm {
  io::Path path;
  HelmVersion version;
};

// The `helm` beside this program, as in the full package.
std::optional<io::Path> packaged_helm();

io::Path own_path();

// The first `helm` on the PATH that is neither this program nor skipped, or else the packaged one.
io::Path find_real_helm(const io::Environment& environment, const io::Strings& skipped);

// `named` is --helm; if that is empty, HELM_BIN. With neither, it is `helm` on the PATH if that is
// new enough, and else the packaged one. Throws if there is no such Helm.
ChosenHelm choose_helm(const std::string& named, const io::Environment& environment);

// The same, and the output of its `helm VERB --help`.
std::pair<ChosenHelm, std::string> choose_helm_with_help(const std::string& verb,
                                                         const std::string& named,
                                                         const io::Environment& environment);

// Runs a command that needs no cluster.
io::Exit ask_helm(const io::Path& helm, const io::Strings& arguments,
                  const io::Environment& environment, io::Duration timeout);

// A warning if there is no Helm, for a command that only recommends one that needs Helm. It does
// not ask for the version, since starting Helm takes longer than all of `status`.
Findings check_for_helm(const std::string& named, const io::Environment& environment);

// Without what could point Helm to another cluster, or make it print values.
io::Environment environment_for_helm(io::Environment environment);
io::Environment without_plugins(io::Environment environment);

} // namespace reconcile
