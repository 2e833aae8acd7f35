#include "reconcile/explain/derive.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/chart/constraint.hpp"
#include "chartcache/chart/version.hpp"
#include "reconcile/doctor/nfs.hpp"
#include "reconcile/explain/built_in.hpp"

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

// From `current` and `desired`, where SemVer takes two builds for one.
void derive_builds(Facts& facts) {
  const auto current = chartcache::Version::try_parse(fact(facts, "current"));
  const auto desired = chartcache::Version::try_parse(fact(facts, "desired"));
  if (!current || !desired || compare_semver(*current, *desired) != Order::same) return;
  const Order order = compare(*current, *desired);
  if (order != Order::same) facts["current_is"] = order == Order::older ? "older" : "other";
}

// From `server`, where that is malformed.
void derive_nfs(Facts& facts) {
  if (const auto host = corrected_nfs_server(fact(facts, "server"))) facts["host"] = *host;
}

} // namespace

Derivation derivation_named(const std::string& name) {
  if (name == "kubesphere") return derive_kubesphere;
  if (name == "builds") return derive_builds;
  if (name == "nfs") return derive_nfs;
  throw io::Error(io::Fault::input, "there is no derivation named " + name);
}

} // namespace reconcile
