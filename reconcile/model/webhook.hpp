#pragma once

#include <string>

namespace reconcile {

// Where an admission webhook is registered.
struct WebhookEntry {
  std::string kind; // As kubectl spells it.
  std::string configuration;
  std::string name;
};

} // namespace reconcile
