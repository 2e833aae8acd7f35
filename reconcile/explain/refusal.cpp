#include "reconcile/explain/refusal.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "reconcile/explain/built_in.hpp"
#include "reconcile/explain/explainer.hpp"

namespace reconcile {
namespace {

// Waits, and what follows from a failure.
constexpr auto ids_without_cause = std::to_array<FindingId>(
    {"container-config", "crash-loop", "hook-failed", "image-pull", "mount-failed",
     "pod-unschedulable", "pvc-unbound", "rollback-failed", "runs-as-root", "sandbox-failed"});
constexpr auto ids_that_may_pass =
    std::to_array<FindingId>({"apiservice-unavailable", "chart-unavailable", "helm-corrupt",
                              "helm-pending", "webhook-no-endpoints", "webhook-unreachable"});

std::optional<FindingId> first_cause(std::string_view error, std::span<const FindingId> left_out) {
  // It is slow to make, and a plan may have many errors.
  thread_local Explainer explainer(parse_signatures(built_in::signatures));
  explainer.forget();
  explainer.feed("Error: UPGRADE FAILED: "); // Some words count only in an error of Helm's.
  explainer.feed(error);
  explainer.end_log();
  for (const auto& finding : blockers_in(explainer.findings())) {
    const bool is_cause = std::ranges::count(ids_without_cause, finding.id) == 0;
    if (is_cause && std::ranges::count(left_out, finding.id) == 0) return finding.id;
  }
  return std::nullopt;
}

} // namespace

std::optional<FindingId> cause_id(std::string_view error) { return first_cause(error, {}); }

std::optional<FindingId> refusal_id(std::string_view error) {
  return first_cause(error, ids_that_may_pass);
}

} // namespace reconcile
