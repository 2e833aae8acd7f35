#pragma once

#include <string>

#include <fmt/core.h>

#include "reconcile/plan/deletions.hpp"
#include "reconcile/plan/plan.hpp"
#include "reconcile/plan/repair.hpp"
#include "reconcile/plan/steps.hpp"
#include "reconcile/plan/undo.hpp"
#include "reconcile/targets/parse.hpp"
#include "tests/reconcile/findings.hpp"

namespace reconcile {

// Version N of the sample chart has the ConfigMap onlyN.
inline std::string manifest_of_version(const std::string& version) {
  return "{apiVersion: v1, kind: ConfigMap, metadata: {name: only" + version + "}}";
}

inline Objects objects_of_version(const std::string& version) {
  return parse_manifest(manifest_of_version(version), "ns").objects;
}

// A history is written "1:deployed:v 2:failed:v", with the chart's version last, or "?" for a
// record that cannot be read. A fourth part is a word of `descriptions`. Each is an hour old.
inline Release release_with(const std::string& history, const ReleaseId& id = {"ns", "app"}) {
  Release release{.id = id, .seen_at = io::Time(std::chrono::hours(1))};
  const std::map<std::string, std::string> descriptions{
      {"copy", std::string(working_copy_description)},
      {"back", "Rollback to 1"},
      {"never", "Preparing upgrade"}};
  for (const auto& row : io::words_of(history)) {
    const io::Strings parts = io::split(row, ':');
    const bool is_copy = parts.back() == "copy";
    if (is_copy) release.open_copies.insert(std::stoi(parts[0]));
    if (parts[1] == "deployed") {
      if (const Revision* earlier = release.deployed()) release.also_deployed.push_back(*earlier);
      release.revisions.clear();
    }
    release.revisions.push_back({.number = std::stoi(parts[0]),
                                 .status = status_named(parts[1]),
                                 .created = io::Time(),
                                 .copy = is_copy ? CopyState::open : CopyState::none,
                                 .damage = parts[2] == "?" ? "bad" : "",
                                 .chart = id.name,
                                 .version = parts[2],
                                 .description = parts.size() > 3 ? descriptions.at(parts[3]) : "",
                                 .manifest = manifest_of_version(parts[2]),
                                 .values = io::Value::map()});
  }
  return release;
}

inline Objects objects_in(const std::string& yaml) { return parse_manifest(yaml, "ns").objects; }

struct Upgrade {
  Target target;
  bool is_scripted = false;
};
struct Undo {
  Revision to;
};
using Operation = std::variant<Upgrade, Undo, Repair>;

inline AssessedRelease assess(const Operation& operation, const Release& release,
                              const Policy& policy) {
  if (const auto* repair = std::get_if<Repair>(&operation))
    return assess(repairing(*repair, release, {}, policy), release, {}, policy);
  if (const auto* undo = std::get_if<Undo>(&operation))
    return assess(undoing(release, undo->to), release, {}, policy);
  AssessedRelease assessed = assess(std::get<Upgrade>(operation).target, release, {}, policy);
  assessed.change.is_by_helm_alone = std::get<Upgrade>(operation).is_scripted;
  return assessed;
}

// The release ns/app as it would be gathered, where the objects of all its revisions exist.
struct Situation {
  explicit Situation(const std::string& history,
                     const Operation& operation = Upgrade{make_target("ns", "app", "3")},
                     const Policy& flags = {})
      : policy(flags) {
    const Release release = release_with(history);
    facts = {assess(operation, release, policy)};
    facts.change.target_set.clear();
    facts.helm = {3, 19};
    facts.activity.emplace();
    if (facts.upgrades())
      facts.chart =
          ChartFacts{.metadata = {.version = "3"}, .sha256 = "digest", .path = "/cache/app.tgz"};
    const Revision* to = facts.rollback_to();
    inspection.wanted = {objects_of_version(to != nullptr ? to->version : "3")};
    const Release real = release.without_copies();
    inspection.applied = real.applied_revisions();
    for (const auto* revisions : {&real.revisions, &real.also_deployed}) {
      for (const auto& revision : *revisions) {
        const std::string version = revision.version == "?" ? "0" : revision.version;
        inspection.manifests[revision.number] = {objects_of_version(version)};
        live(manifest_of_version(version));
      }
    }
  }

  // These take YAML. A revision's objects are also the wanted ones, if it is the goal.
  Situation& in(int revision, const std::string& yaml) {
    add(inspection.manifests.at(revision), yaml);
    if (facts.rollback_to() != nullptr && facts.rollback_to()->number == revision) wanted(yaml);
    return *this;
  }
  Situation& wanted(const std::string& yaml) {
    add(inspection.wanted, yaml);
    return *this;
  }
  Situation& live(const std::string& yaml, const std::string& release = "app") {
    for (auto [key, object] : objects_in(yaml)) {
      io::Value& metadata = object.edit("metadata");
      metadata.edit("labels").edit("app.kubernetes.io/managed-by") = "Helm";
      metadata.edit("annotations").edit("meta.helm.sh/release-name") = release;
      metadata.edit("annotations").edit("meta.helm.sh/release-namespace") = "ns";
      inspection.live.objects[key] = {object};
    }
    return *this;
  }

  // With `answers` as the rehearsal of the last Helm step, in which Helm drops what it should.
  Plan plan() const {
    ReleasePlan release{facts};
    if (last_helm_step(steps_for(facts, policy)) != nullptr || !facts.release.also_deployed.empty())
      release.facts.inspection = inspection;
    release.steps = steps_for(release.facts, policy);
    for (auto& step : release.steps) {
      if (&step != last_helm_step(release.steps)) continue;
      Rehearsal rehearsal = answers;
      rehearsal.deleted = dropped_by(step, inspection);
      step.rehearsal = rehearsal;
    }
    return make_plan({release}, {}, policy);
  }

  // The blockers, or else the steps that write.
  std::string answer() const {
    const Plan made = plan();
    io::Strings words;
    for (const auto& finding : blockers_in(made.findings))
      words.push_back(fmt::format("{}:{}", name_of(finding.fault), finding.id.name()));
    if (!words.empty()) return io::join(words, " ");
    for (const auto& step : made.releases[0].steps) {
      const int number =
          step.edits_record() && step.copy.number > 0 ? step.copy.number : step.revision;
      if (step.action != Action::pull && step.action != Action::verify)
        words.push_back(fmt::format("{}{}", name_of(step.action),
                                    number > 0 ? fmt::format(":{}", number) : ""));
      if (step.shown.compared.number > 0)
        words.back() += fmt::format("(sees:{})", step.shown.compared.number);
      if (step.shown.goal.number > 0) words.back() += "(served)";
    }
    return io::join(words, " ");
  }

  Policy policy;
  ReleaseFacts facts;
  Inspection inspection{.id = {"ns", "app"}, .mask = Mask(Release())};
  Rehearsal answers;

 private:
  static void add(Manifest& manifest, const std::string& yaml) {
    const Manifest more = parse_manifest(yaml, "ns");
    for (const auto& [key, object] : more.objects) manifest.objects[key] = object;
    manifest.hooks.insert(manifest.hooks.end(), more.hooks.begin(), more.hooks.end());
  }
};

inline Operation scripted() { return Upgrade{make_target("ns", "app", "3"), true}; }

// One object named x, in YAML's flow style.
inline std::string object_x(const std::string& api_version, const std::string& kind,
                            const std::string& rest = {}, const std::string& metadata = {}) {
  return fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: x, {}}}, {}}}", api_version,
                     kind, metadata, rest);
}

} // namespace reconcile
