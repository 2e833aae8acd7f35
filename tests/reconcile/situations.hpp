#pragma once

#include <string>

#include <fmt/core.h>

#include "reconcile/plan/facts.hpp"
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
// record that cannot be read. Each revision is an hour old.
inline Release release_with(const std::string& history, const ReleaseId& id = {"ns", "app"}) {
  Release release{.id = id, .seen_at = io::Time(std::chrono::hours(1))};
  for (const auto& row : io::words_of(history)) {
    const io::Strings parts = io::split(row, ':');
    if (parts[1] == "deployed") {
      if (const Revision* earlier = release.deployed()) release.also_deployed.push_back(*earlier);
      release.revisions.clear();
    }
    release.revisions.push_back({.number = std::stoi(parts[0]),
                                 .status = status_named(parts[1]),
                                 .created = io::Time(),
                                 .damage = parts[2] == "?" ? "bad" : "",
                                 .chart = id.name,
                                 .version = parts[2],
                                 .values = io::Value::map()});
  }
  return release;
}

// As it would be gathered where the objects of all its revisions exist.
struct Situation {
  explicit Situation(const std::string& history, const Policy& policy = {},
                     const Target& target = make_target("ns", "app", "3"))
      : assessed(assess(target, release_with(history, target.id), {}, policy)),
        inspection{.id = target.id, .mask = Mask(assessed.release)} {
    const Revision* to = assessed.rollback_to();
    if (to != nullptr) inspection.action = Action::rollback;
    inspection.wanted = {objects_of_version(to != nullptr ? to->version : "3")};
    for (const auto& revision : assessed.release.revisions) {
      inspection.manifests[revision.number] = {
          objects_of_version(revision.version == "?" ? "0" : revision.version)};
      inspection.live[inspection.objects_of(revision).begin()->first] = {.owner = target.id.text()};
    }
  }

  ReleaseFacts facts() const {
    ReleaseFacts facts{assessed};
    facts.activity = activity;
    if (assessed.has_goal<Upgrade>())
      facts.chart =
          ChartFacts{.metadata = {.version = "3"}, .sha256 = "digest", .path = "/cache/app.tgz"};
    if (!assessed.has_goal<Stay>()) facts.inspection = inspection;
    return facts;
  }

  AssessedRelease assessed;
  Inspection inspection;
  Activity activity;
};

} // namespace reconcile
