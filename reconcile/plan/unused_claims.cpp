#include "reconcile/plan/unused_claims.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/mounts.hpp"
#include "reconcile/plan/value_names.hpp"

namespace reconcile {
namespace {

using io::Value;
using Mounts = std::vector<Mount>;

const std::string& container_name(const Mount& mount) { return (*mount.container)["name"].text(); }

// Without its registry, folder and version.
std::string program_of(const Value& container) {
  const std::string image = io::split(container["image"].text(), '@').front();
  return io::split(io::split(image, '/').back(), ':').front();
}

// Any web server has one of the first two.
bool share_a_port(const Value& container, const Value& other) {
  return std::ranges::any_of(container["ports"].items(), [&](const Value& port) {
    const std::int64_t number = port["containerPort"].integer();
    return number != 80 && number != 8080 &&
           std::ranges::any_of(other["ports"].items(), [&](const Value& each) {
             return each["containerPort"].integer() == number;
           });
  });
}

bool has_rolled_out(const Value& workload) {
  const Value& status = workload["status"];
  return status["updatedReplicas"].integer() > 0 &&
         status["readyReplicas"].integer() >= status["replicas"].integer();
}

// Then it is empty, and another claim is how people get the pod to start.
bool keeps_pods_waiting(const Value& claim, const Value& workload) {
  return claim["status"]["phase"].text() == "Pending" &&
         workload["status"]["replicas"].integer() > 0 &&
         workload["status"]["readyReplicas"].integer() == 0;
}

// Compares the mounts of one earlier state with those afterwards.
class MountComparison {
 public:
  MountComparison(const Objects& before, const Effect& effect)
      : before_(before), effect_(effect), old_(mounts_in(before)), new_(mounts_in(effect.after)) {}

  void add_left_claims(std::vector<LeftClaim>& left) const {
    for (const auto& mount : old_) {
      if (mount.claim.empty()) continue;
      for (const auto& [key, claim] : effect_.claims) {
        if (!mount.is_of(key) || is_terminating(claim) || stays_in_use(key, mount) ||
            keeps_pods_waiting(claim, object_in(effect_.before, mount.workload)))
          continue;
        const auto successor = successor_of(mount);
        const LeftClaim found{key, mount.workload, successor,
                              successor && is_only_an_attempts(key, mount, *successor)};
        const auto known = std::ranges::find(left, key, &LeftClaim::claim);
        if (known == left.end()) {
          left.push_back(found);
        } else if (!known->successor) {
          *known = found;
        }
      }
    }
  }

 private:
  bool stays_in_use(const ObjectKey& claim, const Mount& old) const {
    const auto is_same_container = [&](const Mount& now) {
      return now.workload == old.workload && container_name(now) == container_name(old);
    };
    const auto keeps_it = [&](const Mount& now) {
      return is_same_container(now) && now.is_of(claim);
    };
    const auto replaces_it = [&](const Mount& now) {
      return is_same_container(now) && now.path == old.path;
    };
    // A backup that reads the claim does not keep its data in use.
    const auto takes_it_over = [&](const Mount& now) {
      return now.is_of(claim) && (!now.is_read_only || old.is_read_only) &&
             (now.workload.kind != "CronJob" || old.workload.kind == "CronJob");
    };
    if (std::ranges::any_of(new_, keeps_it)) return true;
    if (!old.is_read_only && std::ranges::any_of(new_, replaces_it)) return false;
    return std::ranges::any_of(new_, takes_it_over) || is_given_to_an_operator(claim);
  }

  bool is_given_to_an_operator(const ObjectKey& claim) const {
    return std::ranges::any_of(effect_.after, [&](const auto& entry) {
      const auto& [key, object] = entry;
      return key.is_custom() && key.ns == claim.ns && !pod_spec_of(key, object).has("containers") &&
             std::ranges::any_of(io::leaves_of(object["spec"]), [&](const io::Leaf& leaf) {
               return leaf.value->text() == claim.name &&
                      io::contains(io::lowercase(leaf.path), "claim");
             });
    });
  }

  std::optional<ObjectKey> successor_of(const Mount& old) const {
    if (effect_.after.contains(old.workload)) return old.workload;
    for (const auto& [key, object] : effect_.after) {
      if (before_.contains(key) || (key.kind == "CronJob") != (old.workload.kind == "CronJob"))
        continue;
      for (const auto& container : pod_spec_of(key, object)["containers"].items()) {
        if (key.name == old.workload.name || does_the_same(container, old)) return key;
      }
    }
    return std::nullopt;
  }

  // Nothing records a rename, so this goes by what the new container runs and where it stores.
  bool does_the_same(const Value& container, const Mount& old) const {
    const std::string& name = container["name"].text();
    const bool same_name = name == container_name(old);
    const bool same_program = program_of(container) == program_of(*old.container);
    const auto is_new_storage = [&](const Mount& now) {
      if (now.container != &container) return false;
      return now.claim.empty() ? now.path == old.path
                               : std::ranges::count(old_, now.claim, &Mount::claim) == 0;
    };
    const bool is_alike = same_program || (same_name && name != "main" && name != "app") ||
                          share_a_port(container, *old.container);
    return (same_name && same_program) || (is_alike && std::ranges::any_of(new_, is_new_storage));
  }

  // Its pods never ran, or the workload returns to the claim that the deployed revision has.
  bool is_only_an_attempts(const ObjectKey& claim, const Mount& old,
                           const ObjectKey& successor) const {
    const Mounts deployed = mounts_in(effect_.deployed);
    if (!effect_.has_attempts ||
        std::ranges::any_of(deployed, [&](const Mount& each) { return each.is_of(claim); }))
      return false;
    return !has_rolled_out(object_in(effect_.before, old.workload)) ||
           std::ranges::any_of(new_, [&](const Mount& now) {
             return now.workload == successor && now.path == old.path && !now.claim.empty() &&
                    std::ranges::count(deployed, now.claim, &Mount::claim) > 0;
           });
  }

  const Objects& before_;
  const Effect& effect_;
  Mounts old_;
  Mounts new_;
};

// `left` is what they have in common.
Finding unused_claims_finding(const LeftClaim& left, const std::vector<ObjectKey>& claims,
                              bool is_allowed, const Effect& effect) {
  io::Strings names;
  for (const auto& claim : claims) names.push_back(claim.name);
  const std::string what = (names.size() == 1 ? "the claim " : "the claims ") + some_of(names);
  if (!left.successor) {
    return {.id = "data-left-unused",
            .severity = Severity::note,
            .message = fmt::format("{} goes. Its data stays on {}.", left.workload.text(), what)};
  }
  const bool is_refused = !is_allowed && !left.is_only_an_attempts;
  const std::string who =
      *left.successor == left.workload
          ? left.workload.text()
          : fmt::format("{} replaces {}, and", left.successor->text(), left.workload.text());
  return {.id = "data-left-unused",
          .severity = is_refused ? Severity::blocker : Severity::warning,
          .message = fmt::format("{} {} run without {}. The data stays there, but the new pods do "
                                 "not see it.",
                                 who, is_refused ? "would" : "will", what),
          .fix = is_refused ? way_to_keep_in_use(left, effect) +
                                  fmt::format("If you want to go on without the data, add {}.",
                                              flags_to_allow(claims))
                            : Fix()};
}

} // namespace

std::vector<LeftClaim> claims_left_by(const Effect& effect) {
  std::vector<LeftClaim> left;
  MountComparison(effect.before, effect).add_left_claims(left);
  // An attempt may have dropped the mount already, while the old pods still run.
  MountComparison(effect.deployed, effect).add_left_claims(left);
  return left;
}

Fix way_to_keep_in_use(const LeftClaim& left, const Effect& effect) {
  if (effect.goes_back)
    return "That revision does not use this claim. To keep the data in use, upgrade to the older "
           "chart instead, with values that mount the claim.";
  const bool is_renamed = left.successor && left.successor->name != left.workload.name;
  Fix fix(io::printable_line(fmt::format(
      "To keep the data in use, use values or a chart version in which {} {}.",
      left.workload.text(), is_renamed ? "keeps its name" : "mounts " + left.claim.name)));
  fix = fix + name_changed_values(effect);
  const io::Strings options =
      values_ending_in("existingClaim", left.claim.name, effect.chart_defaults);
  // One claim cannot serve several pods that each had their own.
  if (options.empty() || object_in(effect.before, left.workload)["spec"]["replicas"].integer() > 1)
    return fix;
  if (options.size() > 1)
    return fix + fmt::format("The chart takes a claim's name in: {}.", some_of(options));
  return fix +
         io::printable_line(fmt::format("The chart takes a claim's name: --set {}",
                                        io::shell_quote(options.front() + "=" + left.claim.name)));
}

Findings guard_claims_in_use(const Effect& effect, const Policy& policy) {
  const std::vector<LeftClaim> all = claims_left_by(effect);
  std::map<std::tuple<ObjectKey, bool, bool>, std::vector<const LeftClaim*>> groups;
  for (const auto& left : all) {
    if (effect.deleted.contains(left.claim)) continue;
    const bool is_allowed = is_deletion_allowed(left.claim, effect.id, policy);
    groups[{left.workload, is_allowed, left.is_only_an_attempts}].push_back(&left);
  }
  Findings findings;
  for (const auto& [group, members] : groups) {
    std::vector<ObjectKey> claims;
    for (const LeftClaim* left : members) claims.push_back(left->claim);
    findings.push_back(unused_claims_finding(*members.front(), claims, std::get<1>(group), effect));
  }
  return findings;
}

} // namespace reconcile
