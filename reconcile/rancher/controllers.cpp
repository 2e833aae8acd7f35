#include "reconcile/rancher/controllers.hpp"

#include <algorithm>

#include "reconcile/rancher/fleet_bundles.hpp"
#include "reconcile/rancher/settings.hpp"

namespace reconcile {
namespace {

constexpr const char* ranchers_repository = "rancher-charts";

// False if it was forbidden.
bool try_reading(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    return false;
  }
}

std::optional<io::Duration> duration_in(const io::Value& value) {
  try {
    return io::parse_duration(value.text());
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

} // namespace

Controllers ControllerReader::read(const Release& release) {
  Controllers found{owner_in(release)};
  if (release.newest() == nullptr) return found;
  const bool has_owner = try_reading([&] { read_owner(release, found); });
  const bool has_operations = try_reading([&] {
    if (!operations_) operations_ = read_rancher_operations(reader_);
    std::ranges::copy_if(
        *operations_, std::back_inserter(found.operations),
        [&](const RancherOperation& each) { return each.may_concern(release.id); });
  });
  found.is_complete = has_owner && has_operations;
  return found;
}

void ControllerReader::read_owner(const Release& release, Controllers& found) {
  switch (found.owner.kind) {
    case Owner::Kind::fleet:
      found.owner = read_fleet_owner(reader_, release);
      found.agent_starts = read_agent_starts(reader_, *release.newest());
      break;
    case Owner::Kind::rancher:
      if (reader_.get(cluster_repos(), ranchers_repository)) found.owner.name = ranchers_repository;
      if (is_pending(release.newest()->status))
        found.owner.timeout = duration_in(rancher::read_settings(reader_).operation_timeout);
      break;
    case Owner::Kind::none:
    case Owner::Kind::helm_controller: read_helm_chart(release.id, found); break;
    case Owner::Kind::flux: break;
  }
}

void ControllerReader::read_helm_chart(const ReleaseId& id, Controllers& found) {
  if (!helm_charts_) helm_charts_ = reader_.list({"helm.cattle.io/v1", "helmcharts"});
  for (const auto& chart : *helm_charts_) {
    const std::string& ns = chart["metadata"]["namespace"].text();
    const std::string& target = chart["spec"]["targetNamespace"].text();
    if (ReleaseId{target.empty() ? ns : target, chart["metadata"]["name"].text()} != id) continue;
    found.owner = {Owner::Kind::helm_controller, ns, id.name,
                   duration_in(chart["spec"]["timeout"])};
    const std::string& named = chart["status"]["jobName"].text();
    const std::string job = named.empty() ? "helm-install-" + id.name : named;
    if (reader_.get({"batch/v1", "jobs", ns}, job)
            .value_or(io::Value())["status"]["active"]
            .integer() > 0)
      found.active_job = ns + "/" + job;
  }
}

void wake_rancher(Api& api, const Owner& owner) {
  io::Value patch;
  patch.edit("metadata").edit("annotations").edit("helm-reconcile/repaired-at") =
      io::format_time(api.now());
  api.require(api.send("PATCH", cluster_repos().path(owner.name), patch));
}

} // namespace reconcile
