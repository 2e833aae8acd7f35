#include "reconcile/doctor/admission.hpp"

#include "reconcile/kube/dry_run.hpp"
#include "reconcile/model/excerpt.hpp"
#include "reconcile/rancher/harvester.hpp"

namespace reconcile {
namespace {

Finding harvester_not_asked(const std::string& why, const std::string& evidence = {}) {
  return {.id = "check-not-run",
          .severity = Severity::note,
          .subject = harvesters_checks,
          .message = "Not asked: " + why + ".",
          .evidence = excerpt(evidence)};
}

Finding harvesters_refusal(const std::string& message, const std::string& words) {
  return {.id = "upgrade-refused", .message = message, .evidence = excerpt(words)};
}

} // namespace

std::optional<Finding> judge_harvesters_answer(const Reply& reply) {
  if (reply.ok()) return std::nullopt;
  const std::string& message = reply.message();
  constexpr std::string_view denied = "denied the request: ";
  if (const auto at = message.find(denied); at != std::string::npos) {
    return harvesters_refusal(
        "Harvester refuses a new upgrade. It names only the first cause that it finds.",
        message.substr(at + denied.size()));
  }
  if (const auto at = message.find("failed calling webhook"); at != std::string::npos) {
    return harvesters_refusal("No upgrade can start while this webhook does not answer.",
                              message.substr(at));
  }
  if (reply.is_absent()) return std::nullopt; // The cluster has no Upgrades, so none is refused.
  return harvester_not_asked(reply.status == 403 ? "this account may not create an Upgrade"
                                                 : "the dry run has failed",
                             message);
}

std::optional<Finding> ask_harvester(Api* api) {
  if (api == nullptr) return harvester_not_asked("that needs the cluster");
  using io::Value;
  const Resource upgrades{"harvesterhci.io/v1beta1", "upgrades", harvester_namespace};
  // With an image, it needs no Version object. It does not look that image up.
  const Value upgrade = Value::map({{"apiVersion", upgrades.api_version},
                                    {"kind", "Upgrade"},
                                    {"metadata", Value::map({{"generateName", "helm-reconcile-"}})},
                                    {"spec", Value::map({{"image", "harvester-system/dry-run"}})}});
  return judge_harvesters_answer(
      send_dry_run(*api, "POST", upgrades.path() + "?dryRun=All", upgrade));
}

} // namespace reconcile
