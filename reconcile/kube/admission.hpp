#pragma once

#include <optional>
#include <string>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/webhook.hpp"

namespace reconcile {

// Each under its kind as kubectl spells it, in the order in which the server calls them.
std::vector<io::Value::Member> list_webhook_configurations(ClusterReader& reader);

// The webhook that the API server could not call, going by its error message.
std::optional<WebhookEntry> find_failing_webhook(ClusterReader& reader, const std::string& message);

} // namespace reconcile
