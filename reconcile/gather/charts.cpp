#include "reconcile/gather/charts.hpp"

#include <algorithm>

#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using chartcache::Notice;

FindingId id_of(Notice::Kind kind) {
  switch (kind) {
    case Notice::Kind::healed: return "cache-healed";
    case Notice::Kind::republished: return "chart-republished";
    case Notice::Kind::rejected: return "chart-verification";
    case Notice::Kind::unindexed: break;
  }
  return "chart-unindexed";
}

FindingId id_of(io::Fault fault) {
  if (fault == io::Fault::verification) return "chart-verification";
  return fault == io::Fault::not_found ? FindingId("chart-not-found") : "chart-unavailable";
}

bool is_absent(const Release& release) {
  return release.newest() == nullptr && !release.is_from_listing;
}

// Only for Rancher's charts, which `bundle` finds with no --repo.
Fix bring_from_outside(const std::vector<ReleaseFacts*>& needy) {
  constexpr const char* file = "charts.tar";
  std::vector<const Target*> targets;
  for (const ReleaseFacts* facts : needy) {
    if (rancher::manages(facts->id())) targets.push_back(facts->target());
  }
  Command bundle = own_command({"bundle", file});
  bundle.runs_elsewhere = true;
  for (const Target* target : targets) {
    const auto implies_it = [&](const Target* other) {
      return rancher::chart_of(other->id)->released_with == target->id.name &&
             other->version.text() == target->version.text();
    };
    if (std::ranges::any_of(targets, implies_it)) continue;
    bundle.words.insert(bundle.words.end(),
                        {"--target", target->id.name + "=" + target->version.text()});
  }
  return {"In an air gap, run this on a machine that reaches Rancher's charts:", bundle,
          "Then copy that file here, and run:", next_command({"apply", "--repo", file})};
}

} // namespace

chartcache::ChartRequest request_for(const Target& target) {
  return {target.chart, target.version, target.pin, target.app_version};
}

Findings findings_of(const chartcache::FetchResult& result, const std::string& subject) {
  if (const auto* error = std::get_if<io::Error>(&result)) {
    return {{.id = id_of(error->fault()),
             .subject = subject,
             .message = error->what(),
             .fix = error->remedy(),
             .fault = error->fault()}};
  }
  Findings findings;
  for (const auto& [kind, message] : std::get<chartcache::FetchedChart>(result).notices) {
    const bool open_to_doubt = kind == Notice::Kind::republished || kind == Notice::Kind::unindexed;
    findings.push_back(
        {.id = id_of(kind),
         .severity = kind == Notice::Kind::healed ? Severity::note : Severity::warning,
         .subject = subject,
         .message = message,
         .fix = open_to_doubt ? "Pin the digest that you trust with `sha256:` in a targets file."
                              : ""});
  }
  return findings;
}

Charts gather_charts(std::vector<ReleaseFacts>& releases, const ChartFetcher& fetch) {
  std::vector<ReleaseFacts*> needy;
  std::vector<chartcache::ChartRequest> requests;
  for (auto& facts : releases) {
    // The advice for an absent release is to install this chart.
    if (!facts.upgrades() && !is_absent(facts.release)) continue;
    needy.push_back(&facts);
    requests.push_back(request_for(*facts.target()));
  }
  Charts charts;
  if (requests.empty()) return charts;
  const auto results = fetch(requests);
  for (std::size_t i = 0; i < results.size(); ++i) {
    ReleaseFacts& facts = *needy[i];
    Findings findings = findings_of(results[i], facts.id().text());
    for (auto& finding : findings) {
      const bool is_lacking = finding.id == "chart-not-found" || finding.id == "chart-unavailable";
      if (is_lacking && rancher::manages(facts.id()))
        finding.fix = finding.fix + bring_from_outside(needy);
    }
    if (facts.upgrades()) append(facts.findings, findings);
    const auto* fetched = std::get_if<chartcache::FetchedChart>(&results[i]);
    if (fetched == nullptr) continue;
    const chartcache::VerifiedChart& chart = fetched->chart;
    facts.chart = {chart.metadata(), chart.digest().hex(), chart.path(), fetched->source,
                   fetched->url};
    if (facts.upgrades()) charts.emplace(facts.id(), chart);
  }
  return charts;
}

} // namespace reconcile
