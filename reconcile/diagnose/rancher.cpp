#include "reconcile/diagnose/rancher.hpp"

#include <fmt/core.h>

#include "chartcache/chart/version.hpp"
#include "reconcile/diagnose/pods.hpp"
#include "reconcile/diagnose/rollout.hpp"
#include "reconcile/model/rancher.hpp"

namespace reconcile {
namespace {

// Empty for an image that is named by its digest alone.
std::string tag_of(const io::Value& deployment) {
  for (const auto& container : deployment["spec"]["template"]["spec"]["containers"].items()) {
    if (container["name"].text() != "rancher") continue;
    const std::string name =
        io::split(io::split(container["image"].text(), '@').front(), '/').back();
    return io::contains(name, ":") ? io::split(name, ':').back() : "";
  }
  return {};
}

} // namespace

std::string rancher_setting(Api& api, const std::string& name) {
  const auto setting = api.find(Resource{"management.cattle.io/v3", "settings"}.path(name));
  if (!setting) return {};
  const std::string& value = (*setting)["value"].text();
  return value.empty() ? (*setting)["default"].text() : value;
}

std::string why_rancher_is_unready(Api& api, const std::string& version) {
  const Resource deployments{"apps/v1", "deployments", std::string(rancher::system_namespace)};
  const auto deployment = api.find(deployments.path("rancher"));
  if (!deployment) return {};
  const std::string tag = tag_of(*deployment);
  if (!version.empty() && !tag.empty() && !chartcache::same_version(tag, version)) {
    return fmt::format("Deployment rancher is at {}, and the release file is for {}", tag, version);
  }
  const auto reason = unreadiness_of(*deployment);
  if (!reason) return {};
  std::string account = "Deployment rancher: " + *reason;
  for (const auto& finding : diagnose_workload(api, *deployment)) {
    account += fmt::format("\n{}: {} {}", finding.subject, finding.message, finding.evidence);
  }
  return account;
}

} // namespace reconcile
