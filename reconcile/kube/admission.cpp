#include "reconcile/kube/admission.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

std::string group_of(const Resource& resource) {
  const auto slash = resource.api_version.find('/');
  return slash == std::string::npos ? "" : resource.api_version.substr(0, slash);
}

} // namespace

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

std::string Permission::text() const {
  const std::string group = group_of(resource);
  return fmt::format("{} {}{}{}", verb, resource.plural, group.empty() ? "" : "." + group,
                     resource.ns.empty() ? "" : " in " + resource.ns);
}

bool is_allowed(Api& api, const Permission& permission) {
  io::Value review;
  review.edit("spec").edit("resourceAttributes") = io::Value::map({
      {"verb", permission.verb},
      {"group", group_of(permission.resource)},
      {"resource", permission.resource.plural},
      {"namespace", permission.resource.ns},
      {"name", permission.name},
  });
  const Resource reviews{"authorization.k8s.io/v1", "selfsubjectaccessreviews"};
  const Reply reply = api.send("POST", reviews.path(), review);
  api.require(reply);
  return reply.body["status"]["allowed"].is_true();
}

} // namespace reconcile
