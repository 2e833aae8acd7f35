#include "reconcile/gateway/hook_order.hpp"

#include <thread>

#include "chartcache/base/json.hpp"

namespace reconcile {
namespace {

// The server needs a moment to use a CRD that a hook has just changed.
constexpr int tries_after_hooks = 3;
constexpr io::Duration pause_between_tries = std::chrono::seconds(1);

Hook hook_written_by(const HelmRequest& request) {
  const std::string& body = request.http.body;
  if (!body.starts_with('{') || !io::contains(body, "helm.sh/hook")) return {};
  return hook_settings_of(io::parse_json(body));
}

// Empty if it may pass.
std::string why_refused(Api& api, const ApiWrite& write) {
  const io::HttpRequest request{
      .method = write.method,
      .headers = {"Accept: application/json", "Content-Type: " + write.content_type},
      .body = write.body};
  for (int tries = 1;; ++tries) {
    const Reply reply = reply_in(api.relay(write.dry_run_target, request));
    // If a hook has deleted or made the object, Helm will send another write than this.
    const bool is_outdated = write.method == "POST" ? reply.is_conflict() : reply.is_absent();
    if (reply.ok() || is_outdated || reply.status == 429 || reply.status > 500) return {};
    if (tries == tries_after_hooks) return reply.message();
    std::this_thread::sleep_for(pause_between_tries);
  }
}

} // namespace

void DoubtfulWrites::require_possible(const HelmRequest& request) {
  if ((writes_.empty() && refusal_.empty()) || !hook_written_by(request).events.empty()) return;
  for (const auto& write : std::exchange(writes_, {})) {
    if (refusal_.empty()) refusal_ = why_refused(api_, write);
  }
  // Each time in full, since Helm reports only some of its errors.
  if (!refusal_.empty())
    throw io::Error(
        io::Fault::refused,
        "no object was written, since the API server still refuses one after the hooks: " +
            refusal_);
}

bool starts_hook_of_new_version(const HelmRequest& request) {
  const Hook hook = hook_written_by(request);
  return !hook.events.empty() && !hook.runs_at("rollback") && !hook.runs_at("delete");
}

} // namespace reconcile
