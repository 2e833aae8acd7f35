#pragma once

#include <memory>

#include "reconcile/helm/program.hpp"

namespace reconcile {

// That Helm, which reaches the cluster only through a gateway. Values come to it on standard input,
// and its kubeconfig in memory, so nothing in the environment can point it elsewhere.
std::unique_ptr<Helm> open_helm(const ChosenHelm& chosen, Storage storage,
                                const io::Environment& environment, io::Progress& progress);

} // namespace reconcile
