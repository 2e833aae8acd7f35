#include "reconcile/targets/select.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/rancher/system_charts.hpp"
#include "reconcile/targets/parse.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

std::string namespace_for(const std::string& name, const std::vector<Target>& listed,
                          const DefaultNamespace& default_ns) {
  if (!default_ns.scope.empty()) return default_ns.scope;
  io::Strings candidates;
  for (const auto& target : listed) {
    if (target.id.name == name) candidates.push_back(target.id.ns);
  }
  if (candidates.size() == 1) return candidates.front();
  if (std::string ns = default_ns.of(name); !ns.empty() && candidates.empty()) return ns;
  throw Error(Fault::usage, fmt::format("--target {}: the release needs its namespace", name),
              fmt::format("Write --target NAMESPACE/{}=VERSION, or add -n NAMESPACE.", name));
}

std::vector<Target> targets_in_flags(const io::Strings& flags, const std::vector<Target>& listed,
                                     const DefaultNamespace& default_ns) {
  std::vector<Target> targets;
  std::set<ReleaseId> seen;
  for (const auto& flag : flags) {
    Target& target = targets.emplace_back(parse_target_flag(flag));
    if (target.id.ns.empty()) target.id.ns = namespace_for(target.id.name, listed, default_ns);
    require_in_scope(target.id.text(), default_ns.scope);
    if (!seen.insert(target.id).second) {
      throw Error(Fault::usage, fmt::format("--target names {} twice", target.id.text()),
                  "Give each release one version.");
    }
  }
  for (const auto& target : std::vector(targets)) {
    const auto* chart = rancher::chart_of(target.id);
    if (chart == nullptr || chart->released_with.empty()) continue;
    const ReleaseId crd{target.id.ns, std::string(chart->released_with)};
    if (!seen.contains(crd))
      targets.push_back(make_target(crd.ns, crd.name, target.version.text()));
  }
  return targets;
}

void lay_over(std::vector<Target>& targets, Target flag) {
  const auto listed = std::ranges::find(targets, flag.id, &Target::id);
  if (listed == targets.end()) {
    targets.push_back(std::move(flag));
  } else if (compare(listed->version, flag.version) == chartcache::Order::same) {
    listed->match = flag.match;
  } else {
    // The file's pin and app version were those of another build.
    flag.chart = listed->chart;
    flag.is_chart_guessed = false;
    *listed = std::move(flag);
  }
}

std::string fingerprint_of(const std::vector<Target>& targets) {
  io::Strings lines;
  for (const auto& target : targets) {
    lines.push_back(fmt::format("{} {} {}", target.id.text(), target.chart, target.version.text()));
  }
  std::ranges::sort(lines);
  return chartcache::Sha256::of(io::join(lines, "\n")).hex().substr(0, 16);
}

// As listed, but X-crd before X, and rancher-webhook last: it can block writes while it restarts.
std::vector<Target> in_upgrade_order(const std::vector<Target>& targets) {
  std::vector<Target> ordered;
  for (const auto& target : targets) {
    const auto needs_it = std::ranges::find_if(
        ordered, [&](const Target& earlier) { return earlier.id.name + "-crd" == target.id.name; });
    ordered.insert(needs_it, target);
  }
  std::ranges::stable_partition(
      ordered, [](const Target& target) { return !rancher::is_webhook(target.id); });
  return ordered;
}

void limit_to(const std::string& scope, TargetSet& set) {
  if (scope.empty()) return;
  std::set<ReleaseId> inside;
  for (const auto& target : set.targets) {
    if (!set.is_discovered) require_in_scope(target.id.text(), scope);
    if (target.id.ns == scope) inside.insert(target.id);
  }
  set.keep_only(inside);
  if (!inside.empty()) return;
  throw Error(Fault::usage,
              fmt::format("no targets in namespace {} (read from: {})", scope, set.origin),
              "Leave out -n, or give targets with -f or --target.");
}

} // namespace

TargetSet select_targets(TargetSet set, const io::Strings& target_flags, const io::Strings& only,
                         const DefaultNamespace& default_ns) {
  for (auto& flag : targets_in_flags(target_flags, set.targets, default_ns))
    lay_over(set.targets, std::move(flag));
  if (!target_flags.empty()) set.origin += set.origin.empty() ? "--target" : ", and --target";
  set.targets = in_upgrade_order(set.targets);
  set.fingerprint = fingerprint_of(set.targets);
  std::vector<ReleaseId> ids;
  for (const auto& target : set.targets) ids.push_back(target.id);
  if (!only.empty()) set.keep_only(choose_releases(ids, only, "the targets"));
  limit_to(default_ns.scope, set);
  return set;
}

TargetSet with_all_system_charts(TargetSet set) {
  if (!set.other_system_charts) {
    throw Error(Fault::usage,
                "--all-system-charts needs targets from Rancher's settings or from its build.yaml",
                "Give that file with -f, or name each chart with --target RELEASE=VERSION.");
  }
  std::ranges::copy(*set.other_system_charts, std::back_inserter(set.targets));
  return set;
}

std::set<ReleaseId> choose_releases(const std::vector<ReleaseId>& ids, const io::Strings& only,
                                    const std::string& what) {
  std::set<ReleaseId> chosen;
  for (const auto& word : only) {
    const auto is_named = [&](const ReleaseId& id) { return word == id.name || word == id.text(); };
    std::ranges::copy_if(ids, std::inserter(chosen, chosen.end()), is_named);
    if (std::ranges::any_of(ids, is_named)) continue;
    io::Strings known;
    for (const auto& id : ids) known.push_back(id.name);
    throw Error(
        Fault::usage, fmt::format("--only {}: not among {}", io::printable_line(word), what),
        known.empty() ? "There are none." : fmt::format("They are {}.", io::join(known, ", ")));
  }
  return chosen;
}

} // namespace reconcile
