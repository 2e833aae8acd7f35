#include "reconcile/cli/fetch_flow.hpp"

#include <fmt/core.h>

#include "reconcile/gather/charts.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {

Fetched fetch_targets(Context& context, const TargetSet& set) {
  const std::vector<Target>& targets = set.targets;
  std::vector<chartcache::VerifiedChart> verified;
  std::vector<chartcache::ChartRequest> requests;
  for (const auto& target : targets) requests.push_back(request_for(target));
  const auto results = context.fetcher()(requests);

  Result result;
  Findings findings = set.findings;
  io::Value charts = io::Value::list();
  for (std::size_t i = 0; i < results.size(); ++i) {
    append(findings, findings_of(results[i], targets[i].id.text()));
    const auto* fetched = std::get_if<chartcache::FetchedChart>(&results[i]);
    if (fetched == nullptr) continue;
    const chartcache::VerifiedChart& chart = verified.emplace_back(fetched->chart);
    result.text +=
        fmt::format("{} {} sha256:{} {}\n", chart.metadata().name, chart.metadata().version,
                    chart.digest().hex(), chart.path().string());
    charts.append(io::Value::map({{"name", chart.metadata().name},
                                  {"version", chart.metadata().version},
                                  {"sha256", chart.digest().hex()},
                                  {"path", chart.path().string()},
                                  {"source", fetched->source}}));
  }
  result.json = io::Value::map(
      {{"charts", charts}, {"findings", findings_json(findings, context.command_printer())}});
  result.diagnostics = findings_text(findings, context.command_printer());
  if (const Finding* blocker = deciding_blocker(findings)) {
    result.error = io::Error(blocker->fault, fmt::format("{} of {} could not be fetched",
                                                         targets.size() - charts.items().size(),
                                                         io::counted(targets.size(), "chart")));
  }
  return {std::move(result), std::move(verified)};
}

} // namespace reconcile
