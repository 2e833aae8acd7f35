#include "reconcile/explain/derive.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/chart/constraint.hpp"
#include "chartcache/chart/version.hpp"
#include "reconcile/explain/built_in.hpp"
#include "reconcile/model/nfs.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {
namespace {

using chartcache::Order;

std::string fact(const Facts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second;
}

struct KubeSphere {
  std::string version;
  io::Strings from;
  std::string oldest_kubernetes;
  std::string newest_kubernetes;

  bool runs_on(const std::string& kubernetes) const {
    const std::string range =
        fmt::format(">={}.0-0 <={}.999", oldest_kubernetes, newest_kubernetes);
    return chartcache::satisfies(kubernetes, range).value_or(true);
  }
};

// Oldest first.
std::vector<KubeSphere> read_kubesphere_table() {
  std::vector<KubeSphere> table;
  for (const auto& row : YAML::Load(std::string(built_in::kubesphere))) {
    table.push_back({row.first.Scalar(), row.second["from"].as<io::Strings>(),
                     row.second["oldest"].Scalar(), row.second["newest"].Scalar()});
  }
  return table;
}

// From `from`, `to` and `kubernetes`.
void derive_kubesphere(Facts& facts) {
  const std::string from = fact(facts, "from");
  const std::string to = fact(facts, "to");
  static const std::vector<KubeSphere> table = read_kubesphere_table();
  const auto row = std::ranges::find(table, to, &KubeSphere::version);
  const bool lacks_only_v =
      !from.starts_with('v') &&
      (row == table.end() || "v" + from == to || std::ranges::count(row->from, "v" + from) > 0);
  facts["hop"] = lacks_only_v ? "prefix" : "other";
  if (from == to) facts["hop"] = "same";
  if (row == table.end()) {
    facts["unlisted"] = to;
    return;
  }
  facts["sources"] = io::join(row->from, ", ");
  facts["minors"] = row->oldest_kubernetes + " to " + row->newest_kubernetes;
  const std::string kubernetes = fact(facts, "kubernetes");
  if (kubernetes.empty() || row->runs_on(kubernetes)) return;
  facts["excluded"] = kubernetes;
  const auto suitable = std::find_if(
      row, table.end(), [&](const KubeSphere& later) { return later.runs_on(kubernetes); });
  if (suitable != table.end()) facts["suitable"] = suitable->version;
}

// From `current` and `desired`, where SemVer treats two builds as the same.
void derive_builds(Facts& facts) {
  const auto current = chartcache::Version::try_parse(fact(facts, "current"));
  const auto desired = chartcache::Version::try_parse(fact(facts, "desired"));
  if (!current || !desired || compare_semver(*current, *desired) != Order::same) return;
  const Order order = compare(*current, *desired);
  if (order != Order::same) facts["current_is"] = order == Order::older ? "older" : "other";
}

// For a row of Helm's tables, from `chart` and `current`. A history does not name its release, but
// Harvester's wait for that chart does, and so does the name of one of Rancher's own charts.
void derive_row(Facts& facts) {
  const std::string chart = fact(facts, "chart");
  const auto* system_chart = rancher::chart_named(chart);
  const bool is_awaited = !chart.empty() && fact(facts, "awaited_chart") == chart;
  if (is_awaited && !facts.contains("release")) {
    facts["release"] = facts["awaited_release"];
    facts["release_ns"] = facts["awaited_ns"];
  } else if (system_chart != nullptr && !facts.contains("release")) {
    facts["release"] = chart;
    facts["release_ns"] = system_chart->ns;
  }
  if (is_awaited) facts["desired"] = facts["awaited_version"];
  std::erase_if(facts, [](const auto& each) { return each.first.starts_with("awaited_"); });
  if (system_chart == nullptr || !facts.contains("deployed")) return;
  derive_builds(facts);
  const auto current = chartcache::Version::try_parse(fact(facts, "current"));
  if (current && current->hides_prerelease()) facts["hides_prerelease"] = "";
}

// From `server`, where that is malformed.
void derive_nfs(Facts& facts) {
  if (const auto host = corrected_nfs_server(fact(facts, "server"))) facts["host"] = *host;
}

// From `order`, which is Go's spelling of a list's keys: map[name:A] map[name:B].
void derive_repeated_key(Facts& facts) {
  std::set<std::string> seen;
  for (const auto& entry : io::words_of(fact(facts, "order"))) {
    if (seen.insert(entry).second) continue;
    const auto start = entry.find('[') + 1;
    facts["key"] = io::replace_all(entry.substr(start, entry.rfind(']') - start), ":", "=");
    break;
  }
  facts.erase("order");
}

} // namespace

Derivation derivation_named(const std::string& name) {
  if (name == "kubesphere") return derive_kubesphere;
  if (name == "builds") return derive_builds;
  if (name == "row") return derive_row;
  if (name == "repeated_key") return derive_repeated_key;
  if (name == "nfs") return derive_nfs;
  throw io::Error(io::Fault::input, "there is no derivation named " + name);
}

} // namespace reconcile
