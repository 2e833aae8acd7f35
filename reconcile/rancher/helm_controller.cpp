#include "reconcile/rancher/helm_controller.hpp"

#include <algorithm>

#include "reconcile/kube/readiness.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr const char* held_at = "helm-reconcile/held-at";
constexpr const char* held_release = "helm-reconcile/held-for";

std::vector<Value> pods_of_job(ClusterReader& reader, const Owner& owner) {
  return reader.list({"v1", "pods", owner.ns}, {.labels = "job-name=" + owner.job.name});
}

bool has_running_container(const Value& pod) {
  return std::ranges::any_of(
      pod["status"]["containerStatuses"].items(),
      [](const Value& container) { return container["state"].has("running"); });
}

// The Job stays active while its pod waits between two crashes, so only a container tells.
HelmJob::State read_job_state(ClusterReader& reader, const Owner& owner) {
  using enum HelmJob::State;
  const auto job = reader.get(jobs_in(owner.ns), owner.job.name);
  if (!job || has_condition(*job, "Complete")) return idle;
  if (std::ranges::any_of(pods_of_job(reader, owner), has_running_container)) return running;
  if (has_condition(*job, "Failed")) return gave_up;
  if (held_for(*job)) return held;
  return (*job)["spec"]["suspend"].is_true() ? idle : waiting;
}

void set_suspended(Api& api, const Owner& owner, bool suspend, Value annotations) {
  Value patch;
  patch.edit("metadata").edit("annotations") = std::move(annotations);
  patch.edit("spec").edit("suspend") = suspend;
  const std::string path = jobs_in(owner.ns).path(owner.job.name);
  api.write("PATCH", path, patch, path,
            [&](const Value& now) { return now["spec"]["suspend"].is_true() == suspend; });
}

} // namespace

std::optional<Owner> helm_controller_owner(const ReleaseId& id,
                                           const std::vector<Value>& helm_charts) {
  const auto chart = std::ranges::find(helm_charts, id, [](const Value& each) {
    const std::string& target = each["spec"]["targetNamespace"].text();
    return ReleaseId{target.empty() ? each["metadata"]["namespace"].text() : target,
                     each["metadata"]["name"].text()};
  });
  if (chart == helm_charts.end()) return std::nullopt;

  const std::string& job = (*chart)["status"]["jobName"].text();
  return Owner{.kind = Owner::Kind::helm_controller,
               .ns = (*chart)["metadata"]["namespace"].text(),
               .name = id.name,
               .timeout = io::try_parse_duration((*chart)["spec"]["timeout"].text()),
               .job = {job.empty() ? "helm-install-" + id.name : job}};
}

void read_job(ClusterReader& reader, Owner& owner) {
  owner.job.state = read_job_state(reader, owner);
  std::string policy = owner.job.failure_policy;
  // A HelmChartConfig overrides its HelmChart.
  for (const char* plural : {"helmcharts", "helmchartconfigs"}) {
    const Value object =
        reader.get({"helm.cattle.io/v1", plural, owner.ns}, owner.name).value_or(Value());
    if (!object["spec"]["failurePolicy"].text().empty())
      policy = object["spec"]["failurePolicy"].text();
  }
  owner.job.failure_policy = policy;
}

void hold_job(Api& api, const Owner& owner, const ReleaseId& id) {
  set_suspended(api, owner, true,
                Value::map({{held_at, io::format_time(api.now())}, {held_release, id.text()}}));
}

bool is_job_at_rest(ClusterReader& reader, const Owner& owner) {
  const auto job = reader.get(jobs_in(owner.ns), owner.job.name);
  const bool makes_no_pod = !job || has_condition(*job, "Suspended") ||
                            has_condition(*job, "Complete") || has_condition(*job, "Failed");
  return makes_no_pod && std::ranges::all_of(pods_of_job(reader, owner), [](const Value& pod) {
           const std::string& phase = pod["status"]["phase"].text();
           return phase == "Succeeded" || phase == "Failed";
         });
}

void resume_job(Api& api, const Owner& owner) {
  set_suspended(api, owner, false, Value::map({{held_at, {}}, {held_release, {}}}));
}

std::optional<ReleaseId> held_for(const Value& job) {
  const io::Strings parts = io::split(job["metadata"]["annotations"][held_release].text(), '/');
  if (!job["spec"]["suspend"].is_true() || parts.size() != 2 || !is_namespace_name(parts[0]) ||
      !is_release_name(parts[1]))
    return std::nullopt;
  return ReleaseId{parts[0], parts[1]};
}

std::vector<ReleaseId> releases_with_held_jobs(ClusterReader& reader) {
  std::vector<ReleaseId> ids;
  reader.for_each(jobs_in(""), {.labels = "helmcharts.helm.cattle.io/chart"},
                  [&](const Value& job) {
                    if (auto id = held_for(job)) ids.push_back(std::move(*id));
                  });
  return ids;
}

} // namespace reconcile
