#include "reconcile/apply/change_record.hpp"
#include "reconcile/plan/health.hpp"

#include <fmt/core.h>

namespace reconcile {
namespace {

using io::Value;

constexpr io::Duration record_timeout = std::chrono::seconds(3);

std::string ask_who_we_are(Api& api) {
  const Resource reviews{"authentication.k8s.io/v1", "selfsubjectreviews"};
  return api.send("POST", reviews.path(), Value::map())
      .body["status"]["userInfo"]["username"]
      .text();
}

Value event_for(const ReleasePlan& plan, const ChangeRecord& record, bool has_failed) {
  const Release& release = plan.facts.release;
  io::Strings actions;
  for (const auto& step : plan.steps) {
    if (step.runs_helm() || step.ignores_pending()) actions.emplace_back(name_of(step.action));
  }
  const int revision = release.newest() == nullptr ? 0 : release.newest()->number;
  return Value::map(
      {{"metadata", Value::map({{"generateName", "helm-reconcile." + plan.id().name + "-"}})},
       {"involvedObject", Value::map({{"apiVersion", "v1"},
                                      {"kind", release.is_in_config_maps ? "ConfigMap" : "Secret"},
                                      {"namespace", plan.id().ns},
                                      {"name", record_name(plan.id().name, revision)}})},
       {"type", has_failed ? "Warning" : "Normal"},
       {"reason", has_failed ? "ReleaseChangeFailed" : "ReleaseChanged"},
       {"message", fmt::format("{} ran helm-reconcile on {} (plan: {}). Now {}.",
                               record.user.empty() ? "Someone" : record.user, plan.id().name,
                               io::join(actions, ", "), health_of(release).reason)},
       {"source", Value::map({{"component", "helm-reconcile"}})},
       {"firstTimestamp", io::format_time(record.started)},
       {"lastTimestamp", io::format_time(record.finished)},
       {"count", 1}});
}

} // namespace

ChangeRecorder::ChangeRecorder(const Services& services)
    : services_(services), started_(services.cluster.api.now()),
      api_(services.cluster.api.sibling(record_timeout)) {
  api_->ignore_stop_requests();
  user_ = std::async(std::launch::async, ask_who_we_are, std::ref(*api_));
}

ChangeRecord ChangeRecorder::finish(const Plan& plan, const std::set<ReleaseId>& changed,
                                    bool has_failed) {
  ChangeRecord record{.started = started_, .finished = services_.cluster.api.now()};
  try {
    record.user = user_.get();
    for (const auto& release : plan.releases) {
      if (changed.contains(release.id()))
        api_->send("POST", Resource{"v1", "events", release.id().ns}.path(),
                   event_for(release, record, has_failed));
    }
  } catch (const io::Error& error) {
    services_.progress.trace(error.what());
  }
  return record;
}

} // namespace reconcile
