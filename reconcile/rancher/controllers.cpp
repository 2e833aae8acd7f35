#include "reconcile/rancher/controllers.hpp"

#include <algorithm>
#include <tuple>

#include "reconcile/kube/readiness.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/rancher/fleet_bundles.hpp"
#include "reconcile/rancher/helm_controller.hpp"
#include "reconcile/rancher/settings.hpp"

namespace reconcile {
namespace {

constexpr const char* ranchers_repository = "rancher-charts";

// Only a Job or a pod takes time.
LastHook read_last_hook(ClusterReader& reader, const Release& release) {
  LastHook last;
  Revision started{.hooks = release.newest()->hooks};
  std::erase_if(started.hooks, [](const StoredHook& hook) { return hook.phase != "Running"; });
  for (const auto& hook : parse_manifest(started.hooks_text(), release.objects_ns()).hooks) {
    const std::string& ns = hook.key.ns.empty() ? release.objects_ns() : hook.key.ns;
    const bool is_job = hook.key.kind == "Job";
    if (!is_job && hook.key.kind != "Pod") continue;
    const auto live = reader.get(is_job ? jobs_in(ns) : Resource{"v1", "pods", ns}, hook.key.name);
    last.has_succeeded = live ? has_succeeded(*live) : hook.deleted_after;
    if (!live || has_never_started(reader, *live)) continue;
    if (is_running_task(*live)) last.running = hook.key.text();
    last.has_failed = has_condition(*live, "Failed") && hook.runs_at("delete");
    for (const auto& condition : (*live)["status"]["conditions"].items())
      last.ended = std::max(last.ended, io::parse_time(condition["lastTransitionTime"].text()));
  }
  return last;
}

// For an account that may not list them all.
std::vector<io::Value> helm_charts_nearby(ClusterReader& reader, const ReleaseId& id) {
  std::vector<io::Value> charts;
  for (const auto& ns : {id.ns, std::string("kube-system")}) {
    try_reading([&] {
      if (auto chart = reader.get(helm_charts_in(ns), id.name)) charts.push_back(std::move(*chart));
    });
  }
  return charts;
}

// Each action of a HelmRelease can have a timeout of its own.
std::optional<io::Duration> flux_timeout(const io::Value& spec, RevisionStatus status) {
  const char* action = "upgrade";
  if (status == RevisionStatus::pending_install) action = "install";
  if (status == RevisionStatus::pending_rollback) action = "rollback";
  if (status == RevisionStatus::uninstalling) action = "uninstall";
  const auto own = io::try_parse_duration(spec[action]["timeout"].text());
  return own ? own : io::try_parse_duration(spec["timeout"].text());
}

// No controller if the HelmRelease is gone: its labels stay in the release.
Owner read_flux_owner(ClusterReader& reader, Owner owner, RevisionStatus status) {
  const io::Strings versions = reader.versions_of("helm.toolkit.fluxcd.io");
  if (versions.empty() || !is_namespace_name(owner.ns) || owner.name.empty()) return {};
  const auto object = reader.get({versions.front(), "helmreleases", owner.ns}, owner.name);
  if (!object) return {};
  owner.timeout = flux_timeout((*object)["spec"], status);
  owner.flux = {!(*object)["spec"]["suspend"].is_true(), has_condition(*object, "Stalled")};
  if (owner.flux.is_watched) {
    try_reading([&] {
      owner.flux.is_watched = !reader
                                   .list({"v1", "pods"}, {.labels = "app=helm-controller",
                                                          .fields = "status.phase=Running",
                                                          .metadata_only = true})
                                   .empty();
    });
  }
  return owner;
}

} // namespace

void ControllerReader::read_ahead(const Release& release) {
  if (release.newest() == nullptr) return;
  const Owner::Kind owner = owner_in(release).kind;
  if (!operations_) read_operations_ahead(reader_);
  if (owner == Owner::Kind::rancher) {
    reader_.read_ahead(cluster_repos().path(ranchers_repository));
  } else if (owner != Owner::Kind::flux && !helm_charts_ && !helm_charts_denial_) {
    reader_.read_list_ahead(helm_charts_in(""), {});
  }
  if (is_pending(release.newest()->status)) reader_.read_ahead(LeaseId::of(release.id).path());
}

void ControllerReader::read_discovery_ahead() {
  reader_.read_ahead(Resource{helm_charts_in("").api_version}.path());
  for (const std::string group : rancher::api_groups) reader_.read_ahead("/apis/" + group);
}

Controllers ControllerReader::read(const Release& release) {
  const auto once = reader_.read_once();
  read_ahead(release);
  Controllers found{owner_in(release)};
  if (release.newest() == nullptr) return found;
  const bool has_owner = !try_reading([&] { read_owner(release, found); });
  const bool has_operations = !try_reading([&] {
    if (!operations_) operations_ = read_all_rancher_operations(reader_);
    std::ranges::copy_if(
        *operations_, std::back_inserter(found.operations),
        [&](const RancherOperation& each) { return each.may_concern(release.id); });
  });
  found.is_complete = has_owner && has_operations;
  if (const RevisionStatus status = release.newest()->status;
      is_pending(status) || status == RevisionStatus::uninstalling) {
    try_reading([&] { found.hook = read_last_hook(reader_, release); });
    found.lease = find_lease(reader_, release.id);
  }
  return found;
}

void ControllerReader::read_owner(const Release& release, Controllers& found) {
  switch (found.owner.kind) {
    case Owner::Kind::fleet:
      try_reading([&] { read_helm_chart(release.id, found); }); // A chart can carry any annotation.
      if (found.owner.kind == Owner::Kind::fleet)
        std::tie(found.owner, found.agent) = read_fleet(reader_, release);
      break;
    case Owner::Kind::rancher:
      if (reader_.get(cluster_repos(), ranchers_repository)) found.owner.name = ranchers_repository;
      if (!is_pending(release.newest()->status)) break;
      found.owner.timeout =
          io::try_parse_duration(rancher::read_settings(reader_).operation_timeout);
      if (const auto own = read_operation_timeout(reader_, release)) found.owner.timeout = own;
      break;
    case Owner::Kind::none:
    case Owner::Kind::helm_controller:
      if (read_helm_chart(release.id, found)) break;
      found.owner = {};
      // Rancher also runs Helm for the apps that its users install.
      if (is_pending(release.newest()->status))
        found.owner.timeout = read_operation_timeout(reader_, release);
      break;
    case Owner::Kind::flux:
      found.owner = read_flux_owner(reader_, found.owner, release.newest()->status);
      break;
  }
}

bool ControllerReader::read_helm_chart(const ReleaseId& id, Controllers& found) {
  if (!helm_charts_ && !helm_charts_denial_)
    helm_charts_denial_ = try_reading([&] { helm_charts_ = reader_.list(helm_charts_in("")); });
  const auto owner =
      helm_controller_owner(id, helm_charts_ ? *helm_charts_ : helm_charts_nearby(reader_, id));
  if (owner) {
    found.owner = *owner;
    read_job(reader_, found.owner);
  } else if (helm_charts_denial_) {
    found.owner.may_be_helm_controller = true;
    helm_charts_denial_->raise();
  }
  return owner.has_value();
}

void wake_rancher(Api& api, const Owner& owner) {
  io::Value patch;
  patch.edit("metadata").edit("annotations").edit("helm-reconcile/repaired-at") =
      io::format_time(api.now());
  api.require(api.send("PATCH", cluster_repos().path(owner.name), patch));
}

} // namespace reconcile
