#pragma once

#include "chartcache/base/progress.hpp"
#include "reconcile/helm/helm.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

// Passes Helm's standard error on as it comes, masked. Its last words, from "Error: " on, are for
// the end of the run.
class HelmErrors {
 public:
  HelmErrors(io::Progress& progress, const Mask& mask) : progress_(progress), mask_(mask) {}

  void follow(const RunningHelm& helm);
  // Leaves in `exit` only what has not been passed on.
  void finish(io::Exit& exit);

 private:
  void take(std::string_view more);

  io::Progress& progress_;
  const Mask& mask_;
  std::size_t taken_ = 0;
  std::string held_;
};

} // namespace reconcile
