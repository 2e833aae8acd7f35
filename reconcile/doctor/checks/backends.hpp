#pragma once

#include <optional>
#include <vector>

#include "reconcile/doctor/checks/snapshot.hpp"
#include "reconcile/model/finding.hpp"

namespace reconcile {

// A Service that the API server calls.
struct Backend {
  io::Value reference;   // Its namespace and name, as the caller gives them.
  bool is_known = false; // Whether the rest could be read.
  std::optional<io::Value> service;
  bool has_endpoint = false;
};

bool is_unavailable(const io::Value& api_service);

// Each gives the troubles of the backend's pods, and then its own.
Findings diagnose_api_service(const io::Value& api_service, const Backend& backend,
                              const ClusterSnapshot& snapshot);
Findings diagnose_webhooks(const std::string& kind, const io::Value& configuration,
                           const Backend& backend, const ClusterSnapshot& snapshot);

// The Services whose silence makes this configuration refuse requests, each once.
std::vector<io::Value> binding_services(const io::Value& configuration);

} // namespace reconcile
