#include "reconcile/kube/dry_run.hpp"

#include <utility>

namespace reconcile {
namespace {

constexpr const char* as_helm = "?dryRun=All&fieldManager=helm";

std::string path_of(const PlannedWrite& write) {
  return write.resource.path(write.object["metadata"]["name"].text());
}

Reply create(Api& api, const PlannedWrite& write) {
  return send_dry_run(api, "POST", write.resource.path() + as_helm, write.object);
}

Reply apply(Api& api, const PlannedWrite& write) {
  const std::string strictness = write.server_side_apply ? "&fieldValidation=Strict" : "";
  return send_dry_run(api, "APPLY", path_of(write) + as_helm + "&force=true" + strictness,
                      write.object);
}

Reply replace(Api& api, PlannedWrite write) {
  write.object.edit("metadata").edit("resourceVersion") = write.live["metadata"]["resourceVersion"];
  return send_dry_run(api, "PUT", path_of(write) + as_helm, write.object);
}

void set_namespace(PlannedWrite& write) {
  io::Value& metadata = write.object.edit("metadata");
  metadata.erase("namespace");
  if (!write.resource.ns.empty()) metadata.append("namespace", write.resource.ns);
}

std::optional<Reply> refusal_in(const Api& api, Reply reply) {
  if (reply.ok()) return std::nullopt;
  // These say nothing about the object.
  if (reply.status == 401 || reply.status == 429 || reply.status > 500) api.require(reply);
  return reply;
}

} // namespace

Reply send_dry_run(Api& api, const std::string& method, const std::string& path,
                   const io::Value& body) {
  Reply reply = api.send(method, path, body);
  return reply.status == 500 ? api.send(method, path, body) : reply;
}

std::optional<Reply> dry_run_object(Api& api, PlannedWrite write, const ReleaseId& release) {
  set_namespace(write);
  io::Value& metadata = write.object.edit("metadata");
  metadata.edit("labels").edit("app.kubernetes.io/managed-by") = "Helm";
  metadata.edit("annotations").edit("meta.helm.sh/release-name") = release.name;
  metadata.edit("annotations").edit("meta.helm.sh/release-namespace") = release.ns;

  if (write.server_side_apply) return refusal_in(api, apply(api, write));
  if (write.live.is_null()) return refusal_in(api, create(api, write));

  // Helm sends a three-way patch here. An apply alone, or a replace alone, refuses some changes
  // that this patch can make.
  auto refusal = refusal_in(api, apply(api, write));
  if (!refusal) return std::nullopt;
  const Reply replaced = replace(api, std::move(write));
  if (replaced.is_conflict())
    return refusal; // The object has just changed; its controller is busy.
  return refusal_in(api, replaced) ? refusal : std::nullopt;
}

std::optional<Reply> dry_run_hook(Api& api, PlannedWrite write, bool is_deleted_first) {
  set_namespace(write);
  const bool is_replaced = is_deleted_first && !write.live.is_null();
  Reply reply = write.server_side_apply && !is_replaced ? apply(api, write) : create(api, write);
  // The server validates an object before it finds that the name is taken.
  return is_replaced && reply.is_conflict() ? std::nullopt : refusal_in(api, std::move(reply));
}

} // namespace reconcile
