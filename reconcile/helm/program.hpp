#pragma once

#include <memory>
#include <string>

#include "chartcache/base/progress.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/kube/connection.hpp"

namespace reconcile {

// The real Helm, tied to the cluster that was read. Values reach it on standard input, and the
// connection as a kubeconfig in memory, so nothing in the environment can point it elsewhere.
// `program` is --helm; if that is empty, HELM_BIN, then `helm` on the PATH.
std::unique_ptr<Helm> find_helm(const std::string& program, const Connection& connection,
                                const io::Environment& environment, io::Progress& progress);

} // namespace reconcile
