#include "reconcile/diagnose/log/derive.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/chart/constraint.hpp"
#include "chartcache/chart/version.hpp"
#include "chartcache/io/error.hpp"
#include "chartcache/io/yaml.hpp"
#include "reconcile/diagnose/log/built_in.hpp"
#include "reconcile/diagnose/nfs.hpp"

namespace reconcile {
namespace {

using chartcache::Order;
using io::Value;

std::string fact(const Facts& facts, const std::string& name) {
  const auto found = facts.find(name);
  return found == facts.end() ? "" : found->second;
}

const Value& kubesphere_table() {
  static const Value table = io::parse_yaml(built_in::kubesphere);
  return table;
}

bool runs_on(const Value& row, const std::string& kubernetes) {
  const std::string range =
      fmt::format(">={}.0-0 <={}.999", row["oldest"].text(), row["newest"].text());
  return chartcache::satisfies(kubernetes, range).value_or(true);
}

void derive_kubernetes_fit(Facts& facts, const Value& row) {
  facts["minors"] = row["oldest"].text() + " to " + row["newest"].text();
  const std::string kubernetes = fact(facts, "kubernetes");
  if (kubernetes.empty() || runs_on(row, kubernetes)) return;
  facts["excluded"] = kubernetes;
  const auto& rows = kubesphere_table().members();
  const auto suits = std::ranges::find_if(rows, [&](const Value::Member& later) {
    return later.value.line() > row.line() && runs_on(later.value, kubernetes);
  });
  if (suits != rows.end()) facts["suitable"] = suits->key;
}

// From `from`, `to` and `kubernetes`.
void derive_kubesphere(Facts& facts) {
  const std::string from = fact(facts, "from");
  const std::string to = fact(facts, "to");
  const Value& row = kubesphere_table()[to];
  io::Strings sources;
  for (const auto& source : row["from"].items()) sources.push_back(source.text());

  const bool lacks_only_v = !from.starts_with('v') && (row.is_null() || "v" + from == to ||
                                                       std::ranges::count(sources, "v" + from) > 0);
  facts["hop"] = lacks_only_v ? "prefix" : "other";
  if (from == to) facts["hop"] = "same";
  if (row.is_null()) {
    facts["unlisted"] = to;
  } else {
    facts["sources"] = io::join(sources, ", ");
    derive_kubernetes_fit(facts, row);
  }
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
