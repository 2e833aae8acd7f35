#include "reconcile/diagnose/doctor.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "chartcache/io/yaml.hpp"
#include "reconcile/cluster/admission.hpp"
#include "reconcile/cluster/harvester.hpp"
#include "reconcile/cluster/rancher_index.hpp"
#include "reconcile/diagnose/checks/catalog.hpp"
#include "reconcile/diagnose/checks/nodes.hpp"
#include "reconcile/diagnose/checks/pods.hpp"
#include "reconcile/diagnose/checks/releases.hpp"
#include "reconcile/diagnose/checks/storage.hpp"
#include "reconcile/diagnose/checks/upgrade_path.hpp"
#include "reconcile/diagnose/checks/workloads.hpp"
#include "reconcile/diagnose/scene_reader.hpp"
#include "reconcile/model/rancher.hpp"
#include "reconcile/plan/prospect.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr std::chrono::minutes time_to_settle{3};
constexpr std::chrono::minutes time_to_upgrade_a_node{30};
constexpr int bundles_per_page = 25; // Each holds a whole chart.

// Why a check has nothing to look at, if so.
using Excuse = std::optional<std::string>;

// Several chains can end at one cause. It keeps its first place, and its gravest severity.
Findings each_once(const Findings& all) {
  Findings findings;
  std::map<io::Strings, std::size_t> places;
  for (const auto& finding : all) {
    const auto [place, fresh] =
        places.emplace(io::Strings{finding.id, finding.subject, finding.message}, findings.size());
    if (fresh) findings.push_back(finding);
    findings[place->second].severity = std::min(findings[place->second].severity, finding.severity);
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

class Examination {
 public:
  Examination(Cluster& cluster, io::Duration stale_after)
      : api_(cluster.api), history_(cluster.history), stale_after_(stale_after) {}

  Diagnosis run(const std::function<std::optional<Wanted>()>& find_wanted) {
    api_.require_server();
    scene_ = {.now = api_.clock(), .grace = time_to_settle};
    attempt("targets", [&]() -> Excuse {
      wanted_ = find_wanted();
      return wanted_ ? Excuse() : "none were given, and the cluster names none";
    });
    attempt("upgrade", [this] { return look_at_upgrade(); });
    SceneReader reader(api_, "", scene_);
    for (const auto& part : {std::pair{"nodes", &SceneReader::read_nodes},
                             {"pods", &SceneReader::read_pods},
                             {"workloads", &SceneReader::read_workloads},
                             {"claims", &SceneReader::read_claims},
                             {"volumes", &SceneReader::read_volumes},
                             {"events", &SceneReader::read_warnings}}) {
      attempt(part.first, [&]() -> Excuse {
        (reader.*part.second)();
        return {};
      });
    }
    // From here on, what may be the cause of another finding comes before it.
    attempt("upgrade-path", [this] { return look_at_upgrade_path(); });
    for (const auto& [name, node] : scene_.unready_nodes) add(diagnose_node(node, scene_));
    add(check_pods(scene_));
    add(check_storage(scene_));
    attempt("webhooks", [this] { return look_at_webhooks(); });
    attempt("api-services", [this] { return look_at_api_services(); });
    add(check_refused_pods(scene_));
    attempt("jobs", [this] { return look_at_jobs(); });
    attempt("rancher-index", [this] { return look_at_index(); });
    attempt("releases", [this] { return look_at_releases(); });
    if (wanted_) add_survey(wanted_->survey);
    attempt("fleet-bundles", [this] { return look_at_bundles(); });
    if (upgrade_ && !upgrade_->is_running) add(failed_upgrade(upgrade_->name, upgrade_->failures));
    return {each_once(findings_), checks_, wanted_ ? wanted_->targets.origin : ""};
  }

 private:
  void attempt(const std::string& name, const std::function<Excuse()>& look) {
    try {
      const Excuse excuse = look();
      checks_.push_back(
          {name, excuse ? Check::Outcome::inapplicable : Check::Outcome::ran, excuse.value_or("")});
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted || error.fault() == io::Fault::usage) throw;
      // With the server gone, every other check would wait for it in turn.
      if (error.fault() == io::Fault::connection) api_.require_server();
      checks_.push_back({name, Check::Outcome::prevented, error.what()});
      const bool forbidden = error.fault() == io::Fault::access;
      findings_.push_back(
          {.id = "check-not-run",
           .severity = Severity::note,
           .subject = name,
           .message = forbidden ? "Not checked, for lack of permission." : "Not checked.",
           .evidence = forbidden ? "" : error.what(),
           .fix = error.remedy()});
    }
  }

  void add(const Findings& more) { append(findings_, more); }
  void add(std::optional<Finding> finding) {
    if (finding) findings_.push_back(std::move(*finding));
  }

  const ReleaseEvidence* target_for(const ReleaseId& id) const {
    if (!wanted_) return nullptr;
    const auto& releases = wanted_->survey.plan.releases;
    const auto found = std::ranges::find(releases, id, &ReleasePlan::id);
    return found == releases.end() ? nullptr : &found->evidence;
  }

  // The survey also tells of other pending releases, as look_at_releases() may have.
  void add_survey(const Survey& survey) {
    std::set<io::Strings> told;
    for (const auto& finding : findings_) told.insert({finding.id, finding.subject});
    for (const auto& finding : survey.plan.findings) {
      if (!told.contains({finding.id, finding.subject})) add(finding);
    }
  }

  Excuse look_at_upgrade() {
    upgrade_ = read_unfinished_upgrade(api_);
    if (!upgrade_) return {};
    scene_.upgrade = upgrade_->name;
    scene_.is_upgrading = upgrade_->is_running;
    if (upgrade_->is_at_nodes) scene_.grace = time_to_upgrade_a_node;
    return {};
  }

  Excuse look_at_upgrade_path() {
    const auto given = wanted_ ? wanted_->targets.harvester : std::nullopt;
    // Halfway through, the cluster already calls itself the new version.
    const HarvesterUpgrade* upgrade =
        upgrade_ && (upgrade_->is_running || !given) ? &*upgrade_ : nullptr;
    const std::string repo_info = upgrade == nullptr ? "" : upgrade->repo_info;
    const HarvesterRelease release =
        given ? *given : harvester_release_in(io::parse_yaml(repo_info)["release"]);
    if (release.version.empty()) return "there is no Harvester release file";
    std::string from = upgrade == nullptr ? "" : upgrade->previous_version;
    if (from.empty()) from = read_harvester_version(api_);
    if (from.empty()) return "the cluster names no Harvester version";
    const bool is_moot =
        upgrade != nullptr && (upgrade->skips_version_check || !upgrade->is_running);
    for (auto& finding : check_upgrade_path(from, release)) {
      if (is_moot) finding.severity = Severity::warning;
      add(finding);
    }
    return {};
  }

  Excuse look_at_webhooks() {
    for (const auto& [kind, configuration] : list_webhook_configurations(api_)) {
      for (const auto& service : binding_services(configuration)) {
        add(diagnose_webhooks(kind, configuration, read_backend(api_, service), scene_));
      }
    }
    return {};
  }

  Excuse look_at_api_services() {
    for (const auto& each : api_.list({"apiregistration.k8s.io/v1", "apiservices"})) {
      if (!is_unavailable(each)) continue;
      Backend backend{each["spec"]["service"]};
      try {
        backend = read_backend(api_, backend.reference);
      } catch (const io::Error& error) {
        if (error.fault() != io::Fault::access) throw; // That it is unavailable is still known.
      }
      add(diagnose_api_service(each, backend, scene_));
    }
    return {};
  }

  Excuse look_at_jobs() {
    api_.for_each({"batch/v1", "jobs"}, {}, [&](const Value& job) { add(check_job(job, scene_)); });
    return {};
  }

  Excuse look_at_index() {
    if (!wanted_) return "there are no targets";
    if (!std::ranges::all_of(wanted_->survey.plan.releases, is_the_targets_rancher,
                             &ReleasePlan::evidence)) {
      return "Rancher is not yet the version that the targets belong to";
    }
    const auto index =
        read_ranchers_index(api_, {rancher::releases.begin(), rancher::releases.end()});
    if (!index) return "the cluster has no ClusterRepo rancher-charts";
    for (const auto& release : wanted_->survey.plan.releases) {
      const ReleaseEvidence& evidence = release.evidence;
      if (rancher::manages(release.id()) && evidence.assessment.state != State::current)
        add(check_index(evidence.target, *index));
    }
    return {};
  }

  Excuse look_at_releases() {
    const History::Summaries summaries = history_.summarise("", "");
    for (const auto& [id, revisions] : summaries) {
      if (!is_unfinished(revisions.back().status) || !is_release_name(id.name) ||
          target_for(id) != nullptr)
        continue;
      add(diagnose_release(history_.read(id, revisions), stale_after_));
    }
    history_.for_each_deployed([&](const ReleaseId& id, const Revision& deployed) {
      // Where a target is already held up, the survey says more.
      const ReleaseEvidence* target = target_for(id);
      if (target == nullptr || target->assessment.state == State::current)
        add(check_hidden_prerelease(id, deployed));
    });
    return {};
  }

  Excuse look_at_bundles() {
    const bool served =
        api_.for_each({"fleet.cattle.io/v1alpha1", "bundles"}, {.page_size = bundles_per_page},
                      [&](const Value& bundle) { add(check_bundle(bundle, scene_)); });
    return served ? Excuse() : "the cluster has no Fleet API";
  }

  Api& api_;
  History& history_;
  io::Duration stale_after_;
  Scene scene_;
  std::optional<Wanted> wanted_;
  std::optional<HarvesterUpgrade> upgrade_;
  Findings findings_;
  std::vector<Check> checks_;
};

} // namespace

Diagnosis examine_cluster(Cluster& cluster,
                          const std::function<std::optional<Wanted>()>& find_wanted,
                          io::Duration stale_after) {
  return Examination(cluster, stale_after).run(find_wanted);
}

} // namespace reconcile
