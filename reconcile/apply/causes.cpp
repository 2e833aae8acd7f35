#include "reconcile/apply/causes.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "chartcache/net/url.hpp"
#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// A registry may fail once, and a program may need a second start.
constexpr io::Duration patience = 10s;
// A healthy pod may wait a moment for its node, its volume or its account.
constexpr io::Duration time_to_be_placed = 6s;
constexpr io::Duration time_to_start = 30s;

bool is_seldom_cured(const Finding& cause) {
  constexpr auto ids =
      std::to_array<FindingId>({"image-pull", "crash-loop", "container-config", "runs-as-root"});
  return std::ranges::count(ids, cause.id) > 0;
}

// For how long a healthy pod may show this.
io::Duration time_allowed_for(const Finding& cause) {
  if (is_seldom_cured(cause) || cause.id == "hook-failed") return 0s;
  return cause.id == "probe-failed" || cause.id == "init-not-finished" ? time_to_start
                                                                       : time_to_be_placed;
}

} // namespace

bool names_cause(const Finding& finding) {
  return finding.id != "pod-not-ready" && finding.id != "workload-not-ready";
}

Finding of_removed_pod(Finding cause) {
  if (cause.fix.has_command())
    cause.fix = "The pod is gone. Only a run with --logs prints its log before that.";
  return cause;
}

Finding masked(Finding finding, const Mask& mask) {
  for (std::string* text : {&finding.subject, &finding.message, &finding.evidence})
    *text = mask(*text);
  finding.fix.rewrite(mask);
  return finding;
}

void Causes::begin(io::Time now) {
  if (!began_) began_ = now;
}

bool Causes::is_new(const io::Value& object) const {
  return io::parse_time(object["metadata"]["creationTimestamp"].text()) >= began_;
}

void Causes::look(const std::vector<Unready>& unready, const Objects& wanted) {
  ++looks_;
  std::map<std::string, std::vector<io::Value>> by_namespace;
  std::set<std::string> up_to_date; // The UIDs of those that have the chart's images by now.
  bool runs_hook = false;
  for (const auto& each : unready) {
    const io::Value& metadata = each.live["metadata"];
    const bool is_hook = !hook_settings_of(each.live).events.empty();
    if (each.live.is_null() || each.key.kind == "Service" || (is_hook && !is_new(each.live)))
      continue;
    runs_hook = runs_hook || is_hook;
    by_namespace[metadata["namespace"].text()].push_back(each.live);
    if (images_in({{each.key, each.live}}) == images_in({{each.key, object_in(wanted, each.key)}}))
      up_to_date.insert(metadata["uid"].text());
  }
  for (const auto& [ns, workloads] : by_namespace) {
    const ClusterSnapshot snapshot = read_snapshot_for(api_, workloads, mask_, false);
    for (const auto& workload : snapshot.workloads)
      look_at(workload, snapshot,
              !runs_hook && up_to_date.contains(workload["metadata"]["uid"].text()));
  }
}

// Old pods are what this run is to replace. They count only where it has nothing newer for them,
// as when the same line is run again.
void Causes::look_at(const io::Value& workload, const ClusterSnapshot& snapshot,
                     bool is_up_to_date) {
  ClusterSnapshot recent = snapshot;
  std::erase_if(recent.pods, [&](const io::Value& pod) { return !is_new(pod); });
  const Findings of_new_pods = explain_workload(workload, recent);
  for (const auto& finding : of_new_pods) note(finding, workload, snapshot, true);
  if (!of_new_pods.empty() || !is_up_to_date) return;
  for (const auto& finding : explain_workload(workload, snapshot))
    note(finding, workload, snapshot, false);
}

void Causes::note(const Finding& finding, const io::Value& workload,
                  const ClusterSnapshot& snapshot, bool is_of_new_pod) {
  if (finding.id == "hook-failed" && !has_condition(workload, "Failed")) return;
  const std::string name = key_of(workload).kind + " " + key_of(workload).name;
  Sighting& sighting =
      sightings_
          .try_emplace({name, std::string(finding.id.name()), finding.message}, Sighting{finding})
          .first->second;
  sighting.finding = masked(finding, mask_);
  sighting.last_look = looks_;
  // A Job's next try may be going well.
  sighting.may_pass = !is_of_new_pod || workload["status"]["ready"].integer() > 0 ||
                      (services_.policy.is_as_helm && !is_awaited_by_helm(workload));
  const io::Duration allowed =
      std::max<io::Duration>(time_allowed_for(finding), is_of_new_pod ? 0s : time_to_be_placed);
  if (sighting.is_told || !names_cause(finding) || sighting.since_first.elapsed() < allowed) return;
  sighting.is_told = true;
  const std::string evidence = io::replace_all(sighting.finding.evidence, "\n", "; ");
  const std::string line =
      fmt::format("{}: {}: {} [{}]{}", release_, name, sighting.finding.message, finding.id.name(),
                  evidence.empty() ? "" : " " + evidence);
  // Our own commands end with all the findings. The user's line does not repeat them.
  services_.policy.is_as_helm ? services_.progress.pass_on(line + "\n")
                              : services_.progress.say(line);
  const auto pod = std::ranges::find(snapshot.pods, finding.subject, path_of);
  if (services_.policy.with_logs && pod != snapshot.pods.end()) pass_on_log(*pod);
}

void Causes::pass_on_log(const io::Value& pod) {
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto& container : pod["status"][list].items()) {
      const io::Value& ended = container["state"]["terminated"];
      const io::Value& last = ended.is_map() ? ended : container["lastState"]["terminated"];
      if (last["exitCode"].integer() == 0) continue;
      const std::string& name = container["name"].text();
      std::string text =
          fmt::format("{}: the log of {}, container {}", release_, path_of(pod), name);
      try {
        const Resource pods{"v1", "pods", pod["metadata"]["namespace"].text()};
        const std::string log = api_.read_raw(fmt::format(
            "{}/log?tailLines=20&container={}&previous={}",
            pods.path(pod["metadata"]["name"].text()), io::url_escape(name), !ended.is_map()));
        text += log.empty() ? " is empty" : ":";
        for (const auto& line : io::split(io::trim(mask_.hide_values(log)), '\n'))
          text += line.empty() ? "" : "\n  | " + line;
      } catch (const io::Error& error) {
        text += " cannot be read: " + mask_(error.what());
      }
      services_.progress.pass_on(text + "\n");
    }
  }
}

bool Causes::is_hopeless() const {
  return std::ranges::any_of(sightings_ | std::views::values, [&](const Sighting& each) {
    return each.last_look == looks_ && !each.may_pass && is_seldom_cured(each.finding) &&
           each.since_first.elapsed() >= patience;
  });
}

bool Causes::has_told_any() const {
  return std::ranges::any_of(sightings_ | std::views::values, &Sighting::is_told);
}

bool Causes::has_told(const Finding& cause) const {
  return std::ranges::any_of(sightings_ | std::views::values, [&](const Sighting& each) {
    return each.is_told && each.finding.id == cause.id && each.finding.message == cause.message;
  });
}

Findings Causes::seen() const {
  std::vector<Sighting> all;
  for (const auto& [key, sighting] : sightings_) all.push_back(sighting);
  if (has_told_any()) std::erase_if(all, std::not_fn(&Sighting::is_told));
  std::ranges::stable_sort(all, std::greater(), &Sighting::last_look);
  Findings findings;
  for (const auto& sighting : all) findings.push_back(of_removed_pod(sighting.finding));
  return findings;
}

} // namespace reconcile
