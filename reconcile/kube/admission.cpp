#include "reconcile/kube/admission.hpp"

namespace reconcile {

std::vector<io::Value::Member> list_webhook_configurations(ClusterReader& reader) {
  std::vector<io::Value::Member> all;
  for (const std::string kind :
       {"mutatingwebhookconfiguration", "validatingwebhookconfiguration"}) {
    reader.for_each({"admissionregistration.k8s.io/v1", kind + "s"}, {},
                    [&](const io::Value& configuration) { all.push_back({kind, configuration}); });
  }
  return all;
}

std::optional<WebhookEntry> find_failing_webhook(ClusterReader& reader,
                                                 const std::string& message) {
  if (!io::contains(message, "failed calling webhook")) return std::nullopt;
  for (const auto& [kind, configuration] : list_webhook_configurations(reader)) {
    for (const auto& webhook : configuration["webhooks"].items()) {
      const std::string& name = webhook["name"].text();
      if (webhook["failurePolicy"].text() == "Ignore") continue;
      if (!io::contains(message, "webhook \"" + name + "\"")) continue;
      return WebhookEntry{kind, configuration["metadata"]["name"].text(), name};
    }
  }
  return std::nullopt;
}

} // namespace reconcile
