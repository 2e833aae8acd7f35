#pragma once

#include <map>
#include <vector>

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/facts.hpp"

namespace reconcile {

using Charts = std::map<ReleaseId, chartcache::VerifiedChart>;

chartcache::ChartRequest request_for(const Target& target);

// A blocker if the chart could not be had; else whatever was noticed on the way.
Findings findings_of(const chartcache::FetchResult& result, const std::string& subject);

// Fetches the chart of each release that is to be upgraded, and adds it to the facts.
Charts gather_charts(std::vector<ReleaseFacts>& releases, const ChartFetcher& fetch);

} // namespace reconcile
