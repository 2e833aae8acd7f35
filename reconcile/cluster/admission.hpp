#pragma once

#include <optional>
#include <string>

#include "reconcile/cluster/api.hpp"

namespace reconcile {

// Where an admission webhook is registered.
struct WebhookEntry {
  std::string kind; // As kubectl spells it.
  std::string configuration;
  std::string name;
};

// The webhook that the API server could not call, going by its error message.
std::optional<WebhookEntry> find_failing_webhook(Api& api, const std::string& message);

struct Permission {
  std::string verb;
  Resource resource;
  std::string name;

  std::string text() const;
};

bool is_allowed(Api& api, const Permission& permission);

} // namespace reconcile
