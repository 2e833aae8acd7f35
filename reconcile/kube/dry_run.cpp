#include "reconcile/kube/dry_run.hpp"

namespace reconcile {

Reply send_dry_run(Api& api, const std::string& method, const std::string& path,
                   const io::Value& body) {
  Reply reply = api.send(method, path, body);
  return reply.status == 500 ? api.send(method, path, body) : reply;
}

bool is_refused(const Api& api, const Reply& reply) {
  if (reply.status == 401 || reply.status == 429 || reply.status > 500) api.require(reply);
  return !reply.ok();
}

std::optional<Reply> dry_run_hook(Api& api, const Resource& resource, const Hook& hook, bool exists,
                                  bool server_side) {
  io::Value object = hook.object;
  object.edit("metadata").erase("namespace");
  if (!resource.ns.empty()) object.edit("metadata").append("namespace", resource.ns);

  const std::string as_helm = "?dryRun=All&fieldManager=helm";
  const bool is_replaced = hook.deleted_before && exists;
  const Reply reply = server_side && !is_replaced
                          ? send_dry_run(api, "APPLY",
                                         resource.path(hook.key.name) + as_helm +
                                             "&force=true&fieldValidation=Strict",
                                         object)
                          : send_dry_run(api, "POST", resource.path() + as_helm, object);
  // The server validates an object before it finds that the name is taken.
  if (is_replaced && reply.is_conflict()) return std::nullopt;
  return is_refused(api, reply) ? std::optional(reply) : std::nullopt;
}

} // namespace reconcile
