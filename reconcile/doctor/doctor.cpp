#include "reconcile/doctor/doctor.hpp"

#include <algorithm>
#include <exception>
#include <set>

#include "reconcile/doctor/admission.hpp"
#include "reconcile/doctor/checks/cluster.hpp"
#include "reconcile/doctor/checks/harvester.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/doctor/checks/pods.hpp"
#include "reconcile/doctor/checks/releases.hpp"
#include "reconcile/doctor/checks/upgrade_phase.hpp"
#include "reconcile/doctor/checks/workloads.hpp"
#include "reconcile/doctor/fleet_checks.hpp"
#include "reconcile/doctor/rancher.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"
#include "reconcile/helm/removed_apis.hpp"
#include "reconcile/kube/admission.hpp"
#include "reconcile/kube/reader.hpp"
#include "reconcile/plan/health.hpp"
#include "reconcile/plan/owners.hpp"
#include "reconcile/rancher/catalog.hpp"
#include "reconcile/rancher/forecast.hpp"
#include "reconcile/rancher/harvester.hpp"
#include "reconcile/rancher/helm_controller.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include "reconcile/rancher/upgrade_plan.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::chrono::minutes time_to_settle{3};
constexpr std::chrono::minutes time_to_upgrade_a_node{30};

// Why a check has nothing to look at, if so.
using SkipReason = std::optional<std::string>;

// The parts of one check. A part that we may not read, or that a dump lacks, does not stop the
// others.
class Attempts {
 public:
  void run(const std::function<void()>& part) {
    const auto denial = try_reading(part);
    if (!first_) first_ = denial;
  }

  void finish() const {
    if (first_) first_->raise();
  }

 private:
  std::optional<Denial> first_;
};

Findings without_advice_to_run_doctor(Findings findings) {
  for (auto& finding : findings) {
    const Command* command = finding.fix.first_own_command();
    if (command != nullptr && *command == own_command({"doctor"})) finding.fix = {};
  }
  return findings;
}

// The checks run one after the other, and each list would cost them a round trip. The pods are left
// out, since their page is the largest.
void list_ahead(Api& api, const std::string& ns) {
  std::vector<Resource> lists{{"apps/v1", "deployments", ns},
                              {"apps/v1", "statefulsets", ns},
                              {"apps/v1", "daemonsets", ns},
                              {"v1", "persistentvolumeclaims", ns},
                              jobs_in(ns)};
  if (ns.empty()) {
    lists.insert(lists.end(),
                 {{"v1", "nodes"},
                  {"v1", "persistentvolumes"},
                  {"v1", "namespaces"},
                  {"storage.k8s.io/v1", "storageclasses"},
                  {"apiregistration.k8s.io/v1", "apiservices"},
                  {"admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations"},
                  {"admissionregistration.k8s.io/v1", "validatingwebhookconfigurations"}});
  }
  for (const auto& resource : lists) api.list_ahead(resource, {});
}

class Examination {
 public:
  Examination(ClusterReader& reader, History& history, const Policy& policy, Api* api)
      : reader_(reader), history_(history), policy_(policy), api_(api) {}

  Diagnosis run(const TargetFinder& find_targets, const LogExplainer& explain) {
    reader_.kubernetes_version();
    snapshot_ = {.now = reader_.now(), .grace = time_to_settle};
    if (api_ != nullptr) list_ahead(*api_, policy_.scope);
    attempt("targets", [&]() -> SkipReason {
      report_ = find_targets();
      return report_ ? SkipReason() : "none were given, and the cluster names none";
    });
    attempt_on_cluster("upgrade", [this] { return look_at_upgrade(); });
    read_snapshot();

    // From here on, what may be the cause of another finding comes before it.
    attempt_on_cluster("upgrade-path", [this] { return look_at_upgrade_path(); });
    if (report_ && report_->survey.is_before_upgrade) look_ahead(report_->targets);
    for (const auto& [name, node] : snapshot_.unready_nodes) add(diagnose_node(node, snapshot_));
    add(check_pods(snapshot_));
    add(check_storage(snapshot_));
    attempt_on_cluster("webhooks", [this] { return look_at_webhooks(); });
    attempt_on_cluster("api-services", [this] { return look_at_api_services(); });
    attempt("namespaces", [this] { return look_at_namespaces(); });
    add(check_refused_pods(snapshot_));
    attempt("jobs", [this] { return look_at_jobs(); });
    attempt_on_cluster("rancher-index", [this] { return look_at_index(); });
    attempt("api-versions", [this]() -> SkipReason {
      has_discovery_ = !reader_.resources_in("v1").empty();
      return {};
    });
    attempt("releases", [this] { return look_at_releases(); });
    if (report_) add_untold(without_advice_to_run_doctor(report_->survey.findings));
    look_at_fleet();
    attempt_on_cluster("drains", [this] { return look_at_drains(); });
    attempt_on_cluster("logs", [&] { return look_at_logs(explain); });
    add(describe_upgrade_phase(snapshot_));
    if (const auto& upgrade = snapshot_.upgrade; upgrade && !upgrade->is_running)
      add(failed_upgrade(upgrade->name, upgrade->failures));
    if (snapshot_.upgrade) std::ranges::for_each(findings_, mention_harvester_issue);
    return {each_once(findings_), checks_, std::move(report_)};
  }

 private:
  void attempt(const std::string& name, const std::function<SkipReason()>& look) {
    try {
      const SkipReason skip_reason = look();
      checks_.push_back({name, skip_reason ? Check::State::inapplicable : Check::State::ran,
                         skip_reason.value_or("")});
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted || error.fault() == io::Fault::usage) throw;
      // With the server gone, every other check would wait for it in turn.
      if (error.fault() == io::Fault::connection) reader_.kubernetes_version();
      checks_.push_back({name, Check::State::prevented, error.what()});
      const bool forbidden = error.fault() == io::Fault::access;
      findings_.push_back(
          {.id = "check-not-run",
           .severity = Severity::note,
           .subject = name,
           .message = forbidden ? "Not checked, " + why_not_checked(error) + "." : "Not checked.",
           .evidence = forbidden ? "" : error.what(),
           .fix = error.remedy()});
    }
  }

  // For a check that no one namespace can answer.
  void attempt_on_cluster(const std::string& name, const std::function<SkipReason()>& look) {
    attempt(name, [&] {
      return policy_.scope.empty() ? look() : "it is about the whole cluster, not one namespace";
    });
  }

  void read_snapshot() {
    SnapshotReader parts(reader_, policy_.scope, snapshot_);
    const auto by = [&](void (SnapshotReader::*read)()) {
      return [&parts, read]() -> SkipReason {
        (parts.*read)();
        return {};
      };
    };
    attempt_on_cluster("nodes", by(&SnapshotReader::read_nodes));
    attempt("pods", by(&SnapshotReader::read_pods));
    attempt("workloads", by(&SnapshotReader::read_workloads));
    attempt("claims", by(&SnapshotReader::read_claims));
    attempt_on_cluster("volumes", by(&SnapshotReader::read_volumes));
    attempt("events", by(&SnapshotReader::read_warnings));
  }

  void add(const Findings& more) { append(findings_, more); }
  void add(std::optional<Finding> finding) {
    if (finding) findings_.push_back(std::move(*finding));
  }

  const AssessedRelease* target_for(const ReleaseId& id) const {
    if (!report_) return nullptr;
    const auto& releases = report_->survey.releases;
    const auto found = std::ranges::find(releases, id, &AssessedRelease::id);
    return found == releases.end() ? nullptr : &*found;
  }

  // The survey and the logs also tell of what another check has found.
  void add_untold(const Findings& more) {
    std::set<std::pair<FindingId, std::string>> told;
    for (const auto& finding : findings_) told.insert({finding.id, finding.subject});
    for (const auto& finding : more) {
      if (!told.contains({finding.id, finding.subject})) add(finding);
    }
  }

  SkipReason look_at_upgrade() {
    snapshot_.upgrade = read_unfinished_upgrade(reader_);
    const auto plan = snapshot_.is_upgrading() ? std::nullopt : read_running_upgrade_plan(reader_);
    if (plan) add(describe_upgrade_plan(*plan));
    snapshot_.knows_upgrade = !plan;
    if (snapshot_.upgrade && snapshot_.upgrade->is_at_nodes)
      snapshot_.grace = time_to_upgrade_a_node;
    return {};
  }

  void look_ahead(const TargetSet& targets) {
    attempt_on_cluster("upgrade-admission", [this]() -> SkipReason {
      const auto answer = ask_harvester(api_);
      add(answer);
      return answer && answer->id == "check-not-run" ? answer->message : SkipReason();
    });
    attempt_on_cluster("network-charts", [&]() -> SkipReason {
      add(check_network_charts(reader_, targets.harvester));
      return {};
    });
  }

  SkipReason look_at_upgrade_path() {
    const auto given =
        report_ && !report_->survey.is_outdated() ? report_->targets.harvester : std::nullopt;
    // Halfway through, the cluster already calls itself the new version.
    const HarvesterUpgrade* upgrade = snapshot_.upgrade && (snapshot_.upgrade->is_running || !given)
                                          ? &*snapshot_.upgrade
                                          : nullptr;
    const HarvesterRelease release =
        given.value_or(upgrade == nullptr ? HarvesterRelease() : upgrade->release());
    if (release.version.empty()) return "there is no Harvester release file";
    std::string from = upgrade == nullptr ? "" : upgrade->previous_version;
    if (from.empty()) from = read_harvester_version(reader_);
    if (from.empty()) return "the cluster names no Harvester version";
    const bool is_moot =
        upgrade != nullptr && (upgrade->skips_version_check || !upgrade->is_running);
    for (auto& finding : check_upgrade_path(from, release)) {
      if (is_moot) finding.severity = Severity::warning;
      add(finding);
    }
    return {};
  }

  SkipReason look_at_webhooks() {
    Attempts attempts;
    for (const auto& each : list_webhook_configurations(reader_)) {
      for (const auto& service : binding_services(each.value)) {
        attempts.run([&] {
          add(diagnose_webhooks(each.key, each.value, read_backend(reader_, service), snapshot_));
        });
      }
    }
    attempts.finish();
    return {};
  }

  SkipReason look_at_logs(const LogExplainer& explain) {
    Attempts attempts;
    const auto read = [&](const std::vector<SuspectLog>& logs) {
      for (const auto& log : logs)
        attempts.run([&] { add_untold(explain_suspect(log, reader_, explain)); });
    };
    attempts.run([&] { read(logs_of_upgrade(reader_, history_, snapshot_)); });
    attempts.run([&] { read(logs_of_failed_operations(reader_, history_)); });
    attempts.finish();
    return {};
  }

  SkipReason look_at_api_services() {
    for (const auto& each : reader_.list({"apiregistration.k8s.io/v1", "apiservices"})) {
      if (!is_unavailable(each)) continue;
      Backend backend{each["spec"]["service"]};
      // If this is denied, it is still known to be unavailable.
      try_reading([&] { backend = read_backend(reader_, backend.reference); });
      add(diagnose_api_service(each, backend, snapshot_));
    }
    return {};
  }

  SkipReason look_at_namespaces() {
    const Resource namespaces{"v1", "namespaces"};
    const auto look = [&](const Value& ns) { add(diagnose_namespace(ns, snapshot_)); };
    if (policy_.scope.empty()) {
      reader_.for_each(namespaces, {}, look);
    } else if (const auto ns = reader_.get(namespaces, policy_.scope)) {
      look(*ns);
    } else {
      // A typing error must not give "nothing was found".
      throw io::Error(io::Fault::usage, "there is no namespace " + policy_.scope,
                      "Correct the name after -n.");
    }
    return {};
  }

  SkipReason look_at_jobs() {
    reader_.for_each(jobs_in(policy_.scope), {}, [&](const Value& job) {
      add(check_job(job, snapshot_));
      if (const auto id = held_for(job)) add(held_finding(*id, "Job " + path_of(job)));
      note_node_step(job, snapshot_);
    });
    // An account that may not read them cannot end the hold either.
    try_reading([&] {
      reader_.for_each(helm_charts_in(policy_.scope), {.metadata_only = true},
                       [&](const Value& chart) {
                         if (const auto id = held_for(chart))
                           add(held_finding(*id, "HelmChart " + path_of(chart)));
                       });
    });
    return {};
  }

  SkipReason look_at_index() {
    if (!report_ || report_->survey.is_outdated()) return "there are no targets";
    if (!report_->survey.rancher.is_at_targets_version()) {
      return "Rancher is not yet the version that the targets belong to";
    }
    io::Strings charts;
    for (const auto& chart : rancher::system_charts) charts.emplace_back(chart.chart);
    const auto index = read_ranchers_index(reader_, charts);
    if (!index) return "the cluster has no ClusterRepo rancher-charts";
    for (const auto& release : report_->survey.releases) {
      if (rancher::manages(release.id()) && release.assessment.state != ReleaseState::current)
        add(check_index(*release.target(), *index, snapshot_.now));
    }
    return {};
  }

  SkipReason look_at_releases() {
    ControllerReader controllers(reader_);
    LiveObjects objects(reader_);
    Attempts attempts;
    std::map<ReleaseId, Findings> found;
    bool knows_all = true;
    history_.for_each(policy_.scope, [&](const Release& release) {
      knows_all = knows_all && !release.is_from_listing;
      Findings& findings = found[release.id];
      attempts.run([&] { look_at_release(release, controllers, objects, findings); });
    });
    if (knows_all) snapshot_.releases.emplace();
    for (const auto& [id, findings] : found) {
      if (knows_all) snapshot_.releases->insert(id);
      add(findings);
    }
    attempts.finish();
    return {};
  }

  void look_at_release(const Release& release, ControllerReader& controllers, LiveObjects& objects,
                       Findings& findings) {
    if (release.newest() == nullptr) return;
    const auto add = [&](std::optional<Finding> finding) {
      if (finding) findings.push_back(std::move(*finding));
    };
    // Where a target is held up, the survey says more.
    const AssessedRelease* target = target_for(release.id);
    const HistoryHealth condition = health_of(release);
    if (target == nullptr && condition.is_stuck()) {
      const Controllers found = controllers.read(release);
      add(diagnose_stuck_release(release, found, policy_));
      if (!found.is_complete && !policy_.scope.empty()) add(unknown_controller(Severity::note));
    }
    if (target == nullptr && condition.state == ReleaseState::missing)
      add(describe_kept_history(release));
    if (const Revision* deployed = release.deployed()) {
      if (target == nullptr || target->assessment.state == ReleaseState::current)
        add(check_hidden_prerelease(release.id, *deployed));
      if (has_discovery_) add(check_removed_apis(release.id, *deployed, objects));
    }
    // A live Helm deletes its hooks itself.
    const bool may_be_at_work = std::ranges::count(findings, io::Fault::busy, &Finding::fault) > 0;
    if (has_discovery_ && !may_be_at_work && !is_removed(release))
      add(check_left_hooks(release, objects));
  }

  void look_at_fleet() {
    FleetChecks fleet(reader_, snapshot_, findings_);
    const auto unless = [](bool served, const std::string& kind) {
      return served ? SkipReason() : "the cluster has no " + kind;
    };
    attempt_on_cluster("fleet-agent", [&] { return unless(fleet.look_at_agent(), "Fleet API"); });
    attempt_on_cluster("fleet-bundles",
                       [&] { return unless(fleet.look_at_bundles(), "Fleet API"); });
    attempt_on_cluster("managed-charts",
                       [&] { return unless(fleet.look_at_managed_charts(), "ManagedCharts"); });
    attempt_on_cluster("add-ons",
                       [&] { return unless(fleet.look_at_addons(), "Harvester add-ons"); });
  }

  SkipReason look_at_drains() {
    if (!snapshot_.has_nodes) return "the nodes could not be read";
    for (const auto& node : nodes_being_drained(snapshot_)) {
      const auto budgets = reader_.list({"policy/v1", "poddisruptionbudgets"});
      reader_.for_each({"v1", "pods"}, {.fields = "spec.nodeName=" + node},
                       [&](const Value& pod) { add(check_eviction(pod, budgets, snapshot_)); });
    }
    return {};
  }

  ClusterReader& reader_;
  History& history_;
  const Policy& policy_;
  Api* api_;
  ClusterSnapshot snapshot_;
  std::optional<TargetReport> report_;
  bool has_discovery_ = false;

  Findings findings_;
  std::vector<Check> checks_;
};

} // namespace

Diagnosis examine_cluster(ClusterReader& reader, History& history, const TargetFinder& find_targets,
                          const LogExplainer& explain, const Policy& policy, Api* api) {
  return Examination(reader, history, policy, api).run(find_targets, explain);
}

} // namespace reconcile
