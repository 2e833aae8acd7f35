#include "reconcile/helm/proxy.hpp"

#include <algorithm>

#include "chartcache/base/error.hpp"
#include "chartcache/base/json.hpp"
#include "chartcache/base/text.hpp"
#include "reconcile/kube/dry_run.hpp"
#include "reconcile/kube/selector.hpp"

namespace reconcile {
namespace {

constexpr const char* json_type = "application/json";

RehearsalProxy::Response status_answer(long code, const std::string& reason,
                                       const std::string& message = {}) {
  return {code, json_type,
          io::to_json(io::Value::map({{"apiVersion", "v1"},
                                      {"kind", "Status"},
                                      {"status", code == 200 ? "Success" : "Failure"},
                                      {"code", code},
                                      {"reason", reason},
                                      {"message", message}}))};
}

Reply reply_in(const io::HttpResponse& response) {
  // A refusal may come from a proxy before the server, in plain text.
  if (!response.ok() && !response.header("content-type").starts_with(json_type))
    return {response.status, io::Value::map({{"message", response.body}})};
  return {response.status, io::parse_json(response.body)};
}

std::string label_selector_in(const std::string& query) {
  constexpr std::string_view name = "labelSelector=";
  for (const auto& parameter : io::split(query, '&')) {
    if (parameter.starts_with(name))
      return io::url_unescape(io::replace_all(parameter.substr(name.size()), "+", " "));
  }
  return {};
}

} // namespace

RehearsalProxy::Response RehearsalProxy::answer(const Request& request) {
  const ProxyRoute route = route_of(request.method, request.path, request.query);
  switch (route.kind) {
    case ProxyRoute::Kind::read:
      return route.resource.plural.empty() ? describe_api(route, request) : read(route, request);
    case ProxyRoute::Kind::dry_run:
      if (is_record(route, request)) return write_record(route, request);
      return has_written_record_ ? write_object(route, request) : prepare_install(route, request);
    case ProxyRoute::Kind::deletion:
      return is_record(route, request) ? status_answer(200, "") : note_deletion(route);
    case ProxyRoute::Kind::refused: break;
  }
  return status_answer(405, "MethodNotAllowed", "a rehearsal does not pass on this request");
}

// Without its cache on disk, Helm asks for discovery again and again.
RehearsalProxy::Response RehearsalProxy::describe_api(const ProxyRoute& route,
                                                      const Request& request) {
  Response& known = descriptions_[{route.target, request.accept}];
  if (known.status == 200) return known;
  std::vector<io::Value> crds;
  for (const auto& [path, object] : shown_) {
    if (key_of(object).is_crd()) crds.push_back(object);
  }
  const bool is_discovery = route.target.starts_with("/api");
  return known =
             is_discovery && !crds.empty() ? describe_with_crds(route, crds) : read(route, request);
}

RehearsalProxy::Response RehearsalProxy::describe_with_crds(const ProxyRoute& route,
                                                            const std::vector<io::Value>& crds) {
  const Response real = read(route, {});
  const io::Value answer =
      with_crds(io::split(route.target, '?').front(),
                real.status == 200 ? io::parse_json(real.body) : io::Value(), crds);
  return answer.is_null() ? real : Response{200, json_type, io::to_json(answer)};
}

// Helm gets the server's own refusal here, since it goes on after some of them.
RehearsalProxy::Response RehearsalProxy::prepare_install(const ProxyRoute& route,
                                                         const Request& request) {
  const Reply reply = try_write(route, request);
  if (reply.status == 201) result_.prepared[key_at(route, reply.body)] = reply.body;
  // Or it would wait for a CRD that never comes.
  if (!is_refused(api_, reply) && route.resource.plural != "namespaces")
    return status_answer(409, "AlreadyExists");
  return {reply.status, json_type, io::to_json(reply.body)};
}

// The server judges nothing in a namespace that does not exist yet. But an object that is invalid
// in one namespace is invalid in all.
Reply RehearsalProxy::try_in_new_namespace(const ProxyRoute& route, const Request& request,
                                           Reply refusal) {
  if (!result_.prepared.contains({.kind = "Namespace", .name = route.resource.ns})) return refusal;
  io::Value object = io::parse_json(request.body);
  object.edit("metadata").erase("namespace");
  const Resource elsewhere{route.resource.api_version, route.resource.plural, "default"};
  const Reply reply =
      try_write(route_of("POST", elsewhere.path(), ""),
                {.method = "POST", .content_type = json_type, .body = io::to_json(object)});
  return reply.status == 400 || reply.status == 422 ? reply : refusal;
}

RehearsalProxy::Response RehearsalProxy::read(const ProxyRoute& route, const Request& request) {
  const bool is_one = !route.name.empty();
  if (is_one && shown_.contains(route.path())) {
    const io::Value& object = shown_.at(route.path());
    if (object.is_null()) return status_answer(404, "NotFound");
    return {200, json_type, last_read_[route.path()] = io::to_json(object)};
  }
  const bool lists_records = !is_one && route.resource.ns == id_.ns && !shown_.empty() &&
                             io::contains(label_selector_in(request.query), "owner=helm");
  const bool needs_json = is_one || lists_records || request.accept.empty();
  io::HttpResponse response =
      api_.relay("GET", route.target, {"Accept: " + (needs_json ? json_type : request.accept)}, {});
  // Helm would skip an object that it cannot read, and so hide its deletion.
  if (response.status == 401 || (is_one && (response.status == 429 || response.status >= 500)))
    api_.require(reply_in(response));
  if (response.ok() && is_one) last_read_[route.path()] = response.body;
  if (response.ok() && lists_records)
    response.body = with_shown_items(route, request, response.body);
  return {response.status, response.header("content-type"), std::move(response.body)};
}

std::string RehearsalProxy::with_shown_items(const ProxyRoute& route, const Request& request,
                                             std::string_view list) const {
  io::Strings items;
  const io::Value rest = io::parse_json_list(list, [&](const io::Value& item) {
    if (!shown_.contains(route.resource.path(item["metadata"]["name"].text())))
      items.push_back(io::to_json(item));
  });
  const Selection selection{.labels = label_selector_in(request.query)};
  for (const auto& [path, object] : shown_) {
    if (path.starts_with(route.path() + "/") && !object.is_null() && is_selected(object, selection))
      items.push_back(io::to_json(object));
  }
  return R"({"apiVersion":"v1","kind":)" + io::to_json(rest["kind"]) + R"(,"items":[)" +
         io::join(items, ",") + "]}";
}

RehearsalProxy::Response RehearsalProxy::write_record(const ProxyRoute& route,
                                                      const Request& request) {
  const bool is_new = route.name.empty();
  has_written_record_ = true;
  // The server has judged the new record already, and does not have it.
  if (is_new || route.name != new_record_) {
    const Reply reply = try_write(route, request);
    if (is_new) new_record_ = reply.body["metadata"]["name"].text();
    // The server lacks the records that are only shown, and has those that are only hidden.
    if (is_refused(api_, reply) && !reply.is_absent() && !reply.is_conflict() &&
        !result_.rejected_record)
      result_.rejected_record = {{}, reply.status, reply.message()};
  }
  return {200, request.content_type, request.body};
}

RehearsalProxy::Response RehearsalProxy::write_object(const ProxyRoute& route,
                                                      const Request& request) {
  if (auto answer = create_again(route, request)) return std::move(*answer);
  const auto before = last_read_.find(route.path());
  const std::string& known = before == last_read_.end() ? request.body : before->second;
  Reply reply = try_write(route, request);
  if (reply.is_absent()) reply = try_in_new_namespace(route, request, reply);
  if (is_refused(api_, reply)) {
    result_.rejected.push_back(
        {key_at(route, io::parse_json(known)), reply.status, reply.message()});
    return {200, json_type, known};
  }
  const io::Value& stored = result_.stored[key_at(route, reply.body)] = reply.body;
  return {reply.status, json_type, io::to_json(stored)};
}

// For an object that an earlier step deletes. The server still has it, but it validates a new
// object before it finds that the name is taken.
std::optional<RehearsalProxy::Response> RehearsalProxy::create_again(const ProxyRoute& route,
                                                                     const Request& request) {
  if (shown_.empty()) return std::nullopt;
  const io::Value object = io::parse_json(request.body);
  const std::string& name = object["metadata"]["name"].text();
  const auto found = name.empty() ? shown_.end() : shown_.find(route.resource.path(name));
  if (found == shown_.end() || !found->second.is_null()) return std::nullopt;
  const Request creation{.method = "POST", .content_type = json_type, .body = request.body};
  const Reply reply = try_write(route_of("POST", route.resource.path(), ""), creation);
  if (reply.is_conflict() || io::contains(reply.message(), "is already allocated") ||
      !is_refused(api_, reply)) {
    result_.stored[key_at(route, object)] = object;
  } else {
    result_.rejected.push_back({key_at(route, object), reply.status, reply.message()});
  }
  return Response{200, json_type, request.body};
}

RehearsalProxy::Response RehearsalProxy::note_deletion(const ProxyRoute& route) {
  if (!last_read_.contains(route.path())) {
    Response found = read({ProxyRoute::Kind::read, route.path(), route.resource, route.name}, {});
    if (found.status != 200) return found;
  }
  const io::Value object = io::parse_json(last_read_.at(route.path()));
  result_.deleted[key_at(route, object)] = object;
  return status_answer(200, "");
}

Reply RehearsalProxy::try_write(const ProxyRoute& route, const Request& request) {
  const auto send = [&] {
    return api_.relay(
        request.method, route.target,
        {std::string("Accept: ") + json_type, "Content-Type: " + request.content_type},
        request.body);
  };
  io::HttpResponse response = send();
  if (response.status == 500) response = send(); // A dead webhook, or a passing fault.
  return reply_in(response);
}

bool RehearsalProxy::is_record(const ProxyRoute& route, const Request& request) const {
  const Resource& resource = route.resource;
  if (resource.api_version != "v1" || resource.ns != id_.ns ||
      (resource.plural != "secrets" && resource.plural != "configmaps"))
    return false;
  // Helm sends a chart's objects as JSON, and may send its records as protobuf.
  if (route.name.empty() && io::contains(request.content_type, "protobuf")) return true;
  const std::string name =
      route.name.empty() ? io::parse_json(request.body)["metadata"]["name"].text() : route.name;
  return name.starts_with("sh.helm.release.v1." + id_.name + ".v");
}

ObjectKey RehearsalProxy::key_at(const ProxyRoute& route, const io::Value& object) const {
  ObjectKey key = key_of(object);
  key.ns = route.resource.ns == id_.ns ? "" : route.resource.ns;
  return key;
}

} // namespace reconcile
