#pragma once

#include <string>

#include "reconcile/cluster/api.hpp"
#include "reconcile/diagnose/checks/backends.hpp"
#include "reconcile/diagnose/checks/scene.hpp"
#include "reconcile/model/mask.hpp"

namespace reconcile {

// Fills a Scene part by part, so that one part that is forbidden need not cost the others.
class SceneReader {
 public:
  // Of one namespace or, for an empty one, of all.
  SceneReader(Api& api, std::string ns, Scene& scene)
      : api_(api), ns_(std::move(ns)), scene_(scene) {}

  void read_nodes();
  void read_pods();
  void read_workloads();
  void read_claims();
  void read_volumes();
  // Of the pods, workloads and claims that were read before.
  void read_warnings();

 private:
  Api& api_;
  std::string ns_;
  Scene& scene_;
};

Backend read_backend(Api& api, const io::Value& reference);

// Why a live workload or Job has no ready pods after a wait, as far as we may see.
Findings explain_workload(Api& api, const io::Value& workload, const Mask& mask);

} // namespace reconcile
