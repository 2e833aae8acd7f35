#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "chartcache/store/prune.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/report/layout.hpp"

namespace reconcile {
namespace {

using chartcache::CacheRecord;
using chartcache::ChartCache;
using io::Value;

Value record_json(const ChartCache& cache, const CacheRecord& record) {
  return Value::map({{"name", record.chart.name},
                     {"version", record.chart.version},
                     {"sha256", record.chart.digest.hex()},
                     {"path", cache.layout().archive(record.chart.digest).string()},
                     {"source", record.source},
                     {"lastUsed", io::format_time(record.last_used)}});
}

std::vector<CacheRecord> all_charts(const ChartCache& cache) {
  std::vector<CacheRecord> charts = cache.records();
  std::ranges::move(cache.unrecorded(), std::back_inserter(charts));
  return charts;
}

Result list(const ChartCache& cache) {
  std::vector<io::Strings> rows{{"CHART", "VERSION", "SHA-256", "SOURCE"}};
  Value charts = Value::list();
  for (const auto& record : all_charts(cache)) {
    rows.push_back({io::printable_line(record.chart.name), io::printable_line(record.chart.version),
                    record.chart.digest.hex().substr(0, 12),
                    record.source.empty() ? "unknown" : record.source});
    charts.append(record_json(cache, record));
  }
  Result result{.text = table(rows), .json = Value::map({{"charts", charts}})};
  if (charts.items().empty()) {
    result.text = cache.damaged_files().empty() ? "The cache is empty.\n"
                                                : "The cache has only damaged files.\n";
  }
  return result;
}

Result verify(const ChartCache& cache, const CommandPrinter& write) {
  Result result;
  Value charts = Value::list();
  std::vector<io::Path> files = cache.damaged_files();
  std::size_t damaged = 0;
  for (const auto& record : all_charts(cache)) {
    const std::string damage = cache.damage_of(record.chart);
    if (!damage.empty()) ++damaged;
    std::erase(files, cache.layout().archive(record.chart.digest));
    const char* good = record.source.empty() ? "ok, but the record of its source is lost" : "ok";
    result.text += fmt::format("{} {}: {}\n", record.chart.name, record.chart.version,
                               damage.empty() ? good : damage);
    Value chart = record_json(cache, record);
    chart.append("damage", damage.empty() ? Value() : Value(damage));
    charts.append(std::move(chart));
  }
  for (const auto& file : files) result.text += file.string() + ": damaged\n";
  if (result.text.empty()) result.text = "The cache is empty.\n";
  result.json = Value::map(
      {{"charts", charts}, {"damagedFiles", Value::list_of({files.begin(), files.end()})}});
  if (damaged + files.size() > 0) {
    result.error = io::Error(
        io::Fault::verification,
        "the cache holds " + (damaged > 0 ? io::counted(damaged, "damaged chart")
                                          : io::counted(files.size(), "damaged file")),
        Fix{"The `fetch` command replaces them. This removes them, and keeps every good chart:",
            own_command({"cache", "prune"})}
            .text(write));
  }
  return result;
}

Result prune(const ChartCache& cache, const Options& options) {
  std::optional<io::Time> unused_since;
  if (options.all) {
    unused_since = io::Time::max();
  } else if (!options.older_than.empty()) {
    unused_since = std::chrono::floor<std::chrono::seconds>(
        io::local_clock() - duration_flag("--older-than", options.older_than, {}));
  }
  const chartcache::Pruned pruned = chartcache::prune(cache, unused_since);
  Result result;
  Value charts = Value::list();
  for (const auto& record : pruned.charts) {
    result.text += fmt::format("Removed {} {}\n", record.chart.name, record.chart.version);
    charts.append(record_json(cache, record));
  }
  result.text += fmt::format("Freed {} in {}.\n", io::format_size(pruned.bytes),
                             io::counted(pruned.files, "file"));
  result.json = Value::map({{"removed", charts}, {"files", pruned.files}, {"bytes", pruned.bytes}});
  return result;
}

Result run_cache(Context& context) {
  const Options& options = context.options();
  const std::string& action = options.operands.front();
  if (action == "prune") return prune(context.cache(), options);
  if (action != "list" && action != "verify") {
    throw io::Error(io::Fault::usage, fmt::format("cache {}: no such action", action),
                    "Choose list, verify or prune.");
  }
  if (options.all || !options.older_than.empty()) {
    throw io::Error(io::Fault::usage, "--all and --older-than are for `cache prune`");
  }
  return action == "list" ? list(context.cache())
                          : verify(context.cache(), context.command_printer());
}

} // namespace

Subcommand cache_command() {
  return {.name = "cache",
          .operands = "list|verify|prune",
          .least_operands = 1,
          .most_operands = 1,
          .summary = "List, verify or prune the chart cache",
          .description = "Without flags, prune removes only damaged and leftover files. In an air "
                         "gap, a good chart may be the only copy.",
          .examples = "helm-reconcile cache verify\n"
                      "helm-reconcile cache prune --older-than 2160h",
          .flags = {flags::cache(), flags::pruning(), flags::output()},
          .run = run_cache};
}

} // namespace reconcile
