#include "reconcile/gateway/data_keeper.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "reconcile/kube/dry_run.hpp"
#include "reconcile/plan/data_rule.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr const char* retention_policy = "persistentVolumeClaimRetentionPolicy";
constexpr io::Duration longest_wait_for_controller = std::chrono::seconds(30);

bool is_claim(const Value& live) { return live["kind"].text() == "PersistentVolumeClaim"; }

} // namespace

DataKeeper::DataKeeper(Api& reader, Api& writer, std::string release_namespace,
                       std::set<ObjectKey> deletable)
    : reader_(reader), writer_(writer), ns_(std::move(release_namespace)),
      deletable_(std::move(deletable)),
      claims_{Resource{"v1", "persistentvolumeclaims", ns_}.path(), metadata_list_type} {
  forget_owners();
  at_start_.read_ahead(claims_);
}

void DataKeeper::begin() {
  io::HttpAttempt attempt = at_start_.read(claims_);
  // Without the server's clock, everything counts as old.
  began_ = attempt.response.date().value_or(io::Time::max());
  if (attempt.response.ok()) claims_at_start_ = std::move(attempt.response.body);
}

bool DataKeeper::is_old(const std::string& path, const Value& live) const {
  if (made_.contains(path)) return false;
  const Value& metadata = live["metadata"];
  const io::Time created =
      io::parse_time(metadata["creationTimestamp"].text()).value_or(io::Time());
  // The server's times are whole seconds, so the list decides where it can.
  if (is_claim(live) && metadata["namespace"].text() == ns_ && claims_at_start_)
    return io::contains(*claims_at_start_, metadata["uid"].text());
  return created <= began_;
}

bool DataKeeper::is_bound_to_old_volume(const Value& claim) {
  const std::string& name = claim["spec"]["volumeName"].text();
  if (name.empty() || name == "pvc-" + claim["metadata"]["uid"].text())
    return false; // It was made for this claim.
  const Resource volumes{"v1", "persistentvolumes"};
  std::optional<Value> volume;
  if (try_reading([&] { volume = reader_.get(volumes, name); })) return true;
  return volume && is_old(volumes.path(name), *volume) &&
         (*volume)["spec"]["persistentVolumeReclaimPolicy"].text() != "Retain";
}

bool DataKeeper::is_planned(ObjectKey key) const {
  if (key.ns == ns_) key.ns.clear();
  return deletable_.contains(key);
}

bool DataKeeper::must_stay(const ObjectKey& key, const std::string& path, const Value& live) {
  if (!key.holds_data() || is_planned(key) || (key.is_crd() && is_terminating(live))) return false;
  if (!is_old(path, live)) return is_claim(live) && is_bound_to_old_volume(live);
  return !key.is_crd() || objects_.instances_of(live) != std::set<std::string>();
}

// By their paths.
std::map<std::string, ObjectKey> DataKeeper::those_that_must_stay(const std::set<ObjectKey>& keys) {
  std::map<std::string, ObjectKey> staying;
  for (const auto& key : keys) {
    if (is_planned(key)) continue;
    const std::string path = dependents_->path_of(key);
    const Reply reply = reader_.send("GET", path, {});
    if (reply.is_absent()) continue;
    reader_.require(reply);
    if (must_stay(key, path, reply.body)) staying.emplace(path, key);
  }
  return staying;
}

// A new namespace may have a claim on an old volume.
bool DataKeeper::has_what_must_stay(const ObjectKey& key) {
  if (key.kind != "Namespace" || !key.group.empty() || is_planned(key)) return false;
  std::set<ObjectKey> claims;
  for (const auto& [claim, unused] : dependents_->data_in(key.name)) claims.insert(claim);
  return !those_that_must_stay(claims).empty();
}

bool DataKeeper::allow_deletion(const HelmRequest& request, const Value& live) {
  const Route& route = request.route;
  const ObjectKey key = route.key_of(live, ns_);
  if (must_stay(key, route.path(), live) || has_what_must_stay(key)) {
    note_kept(key);
    return false;
  }
  const bool leaves_dependents = io::contains(request.http.body, "Orphan");
  if ((key.holds_data() && !key.is_custom()) || key.kind == "Pod" || leaves_dependents) return true;
  const bool deletes_its_claims = deletes_claims(live, "whenDeleted");
  if (deletes_its_claims) forget_owners();
  std::set<ObjectKey> owned;
  // The plan has said so, if this account cannot know.
  try_reading([&] { owned = dependents_->owned_by(live); });
  // No plan has judged what Helm deletes after a failure.
  if (const auto& failure = dependents_->failure();
      failure && !is_planned(key) && hook_settings_of(live).events.empty())
    throw io::Error(*failure);
  const SetClaims claims =
      deletes_its_claims ? dependents_->claims_of(live, route.resource.ns) : SetClaims();
  const auto staying = those_that_must_stay(data_deleted_with(live, std::move(owned), claims));
  if (!staying.empty() && deletes_its_claims) retain_claims(route, live);
  for (const auto& [path, each] : staying) {
    writer_.require(
        writer_.send("PATCH", path, io::parse_json(R"({"metadata":{"ownerReferences":null}})")));
    note_kept(each,
              deletes_its_claims ? fmt::format(" So were all claims of {}.", key.text()) : "");
  }
  return true;
}

// Or its controller would make it the owner of its claims again.
void DataKeeper::retain_claims(const Route& route, const Value& stateful_set) {
  Value patch;
  patch.edit("spec").edit(retention_policy).edit("whenDeleted") = "Retain";
  Reply reply = writer_.send("PATCH", route.path(), patch);
  for (const io::Stopwatch waiting; waiting.elapsed() < longest_wait_for_controller;
       reply = reader_.send("GET", route.path(), {})) {
    writer_.require(reply);
    if (reply.body["status"]["observedGeneration"].integer() >=
        reply.body["metadata"]["generation"].integer())
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw io::Error(io::Fault::failed,
                  "the controller of " + key_of(stateful_set).text() + " does not answer");
}

void DataKeeper::make_safe(HelmRequest& request) {
  const Route& route = request.route;
  if (!route.is_for("apps/v1", "statefulsets") || route.name.empty()) return;
  const auto live = reader_.get(route.resource, route.name);
  Value body = io::parse_json(request.http.body);
  if (!live || !body.is_map() ||
      (!deletes_claims(*live, "whenScaled") && !deletes_claims(body, "whenScaled")))
    return;
  const Reply after = reply_in(reader_.relay(route.dry_run_target(), request.for_api_server()));
  if (is_refused(reader_, after)) throw io::Error(io::Fault::refused, after.message());
  forget_owners();
  const auto staying = those_that_must_stay(data_deleted_by_scaling(
      {*live}, after.body, dependents_->claims_of(*live, route.resource.ns)));
  if (staying.empty()) return;
  body.edit("spec").edit(retention_policy).edit("whenScaled") = "Retain";
  request.http.body = io::to_json(body);
  for (const auto& [path, key] : staying)
    note_kept(
        key, fmt::format(" For that, StatefulSet {} has whenScaled: Retain until the next upgrade.",
                         route.name));
}

void DataKeeper::note_kept(ObjectKey key, const std::string& how) {
  if (key.ns == ns_) key.ns.clear();
  const std::string text =
      fmt::format("Helm would have deleted {}, whose data is older than this run. It was kept.{}",
                  key.text(), how);
  if (std::ranges::count(kept_, text) == 0) kept_.push_back(text);
}

} // namespace reconcile
