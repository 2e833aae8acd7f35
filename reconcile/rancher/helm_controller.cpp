#include "reconcile/rancher/helm_controller.hpp"

#include <algorithm>

#include "reconcile/kube/readiness.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr const char* held_at = "helm-reconcile/held-at";
constexpr const char* held_release = "helm-reconcile/held-for";
constexpr const char* unmanaged = "helmcharts.helm.cattle.io/unmanaged";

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

Value hold_annotations(const Value& time, const Value& release) {
  return Value::map({{held_at, time}, {held_release, release}});
}

Value read_helm_chart(ClusterReader& reader, const Owner& owner) {
  return reader.get(helm_charts_in(owner.ns), owner.name).value_or(Value());
}

bool is_unmanaged(const Value& chart) { return chart["metadata"]["annotations"].has(unmanaged); }

void set_unmanaged(Api& api, const Owner& owner, bool is_on, Value annotations) {
  annotations.append(unmanaged, is_on ? Value("true") : Value());
  Value patch;
  patch.edit("metadata").edit("annotations") = std::move(annotations);
  const std::string path = helm_charts_in(owner.ns).path(owner.name);
  api.write("PATCH", path, patch, path,
            [&](const Value& now) { return is_unmanaged(now) == is_on; });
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
               .job = {job.empty() ? "helm-install-" + id.name : job},
               .is_held = held_for(*chart).has_value()};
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

void hold_helm_chart(Api& api, const Owner& owner, const ReleaseId& id) {
  const Value annotations = hold_annotations(io::format_time(api.now()), id.text());
  // Where a person has set that annotation, it is theirs to remove.
  if (!is_unmanaged(read_helm_chart(api, owner))) set_unmanaged(api, owner, true, annotations);
  const HelmJob::State state = read_job_state(api, owner);
  if (state == HelmJob::State::waiting || state == HelmJob::State::running)
    set_suspended(api, owner, true, annotations);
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

bool is_held_now(ClusterReader& reader, const Owner& owner) {
  return held_for(read_helm_chart(reader, owner)) ||
         held_for(reader.get(jobs_in(owner.ns), owner.job.name).value_or(Value()));
}

void release_helm_chart(Api& api, const Owner& owner) {
  const Value none = hold_annotations({}, {});
  // The HelmChart first: after an edit, the old Job is then replaced and does not run.
  if (held_for(read_helm_chart(api, owner))) set_unmanaged(api, owner, false, none);
  if (held_for(api.get(jobs_in(owner.ns), owner.job.name).value_or(Value())))
    set_suspended(api, owner, false, none);
}

std::optional<ReleaseId> held_for(const Value& object) {
  const io::Strings parts = io::split(object["metadata"]["annotations"][held_release].text(), '/');
  const bool is_held = object["spec"]["suspend"].is_true() || is_unmanaged(object);
  if (!is_held || parts.size() != 2 || !is_namespace_name(parts[0]) || !is_release_name(parts[1]))
    return std::nullopt;
  return ReleaseId{parts[0], parts[1]};
}

std::vector<ReleaseId> held_releases(ClusterReader& reader) {
  std::vector<ReleaseId> ids;
  const auto add = [&](const Value& object) {
    if (auto id = held_for(object)) ids.push_back(std::move(*id));
  };
  if (reader.for_each(helm_charts_in(""), {.metadata_only = true}, add))
    reader.for_each(jobs_in(""), {.labels = "helmcharts.helm.cattle.io/chart"}, add);
  return ids;
}

} // namespace reconcile
