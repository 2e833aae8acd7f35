#include "reconcile/gateway/rehearsal_gateway.hpp"

#include <algorithm>

#include "chartcache/base/json.hpp"
#include "reconcile/gateway/shown_discovery.hpp"
#include "reconcile/kube/dry_run.hpp"

namespace reconcile {
namespace {

// Helm asks for these first, one after the other.
void read_discovery_ahead(Snapshot& snapshot) {
  constexpr const char* in_one_answer =
      "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
      "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";
  snapshot.read_first({"/version"});
  snapshot.read_first({"/api", in_one_answer});
  snapshot.read_first({"/apis", in_one_answer});
}

// Helm 4 takes the fields of its own client-side writes over before it applies. A dry run has not.
bool conflicts_only_with_helm(const Reply& reply) {
  const auto& causes = reply.body["details"]["causes"].items();
  return reply.is_conflict() && !causes.empty() &&
         std::ranges::all_of(causes, [](const io::Value& cause) {
           return cause["message"].text().starts_with(R"(conflict with "helm")");
         });
}

bool sends_whole_object(const HelmRequest& request) {
  return request.http.method != "PATCH" || request.is_apply();
}

} // namespace

RehearsalGateway::RehearsalGateway(Api& api, RecordView records, ShownObjects shown)
    : api_(api), snapshot_(api.snapshot()), view_(std::move(records)), shown_(std::move(shown)),
      door_([this](const HelmRequest& request) { answer(request); }) {
  for (const auto& [path, object] : shown_) {
    if (key_of(object).is_crd()) shown_crds_.push_back(object);
  }
  snapshot_->read_first(view_.read_of_all());
  read_discovery_ahead(*snapshot_);
}

void RehearsalGateway::answer(const HelmRequest& request) {
  const auto& reply = request.reply;
  switch (request.route.kind) {
    case Route::Kind::read: return read(request);
    case Route::Kind::write:
      if (const auto revision = view_.revision_in(request))
        return reply.send(write_record(request, *revision));
      return reply.send(first_written_ ? write_object(request) : prepare_install(request));
    case Route::Kind::deletion:
      return reply.send(view_.revision_in(request) ? status_answer(200, "")
                                                   : delete_object(request));
    case Route::Kind::stream:
    case Route::Kind::refused: break;
  }
  reply.send(status_answer(405, "MethodNotAllowed", "a rehearsal waits for nothing"));
}

void RehearsalGateway::read(const HelmRequest& request) {
  const Route& route = request.route;
  if (view_.is_read_of_history(request)) {
    if (!records_) {
      const io::HttpResponse list =
          settled(view_.read_of_all(), snapshot_->read(view_.read_of_all()), {});
      if (!list.ok()) return request.reply.send(list);
      records_.emplace(view_, list.body, shown_);
    }
    return request.reply.send(records_->answer(request));
  }
  if (!route.describes_api() || described_.insert(request.as_read()).second)
    result_.reads.push_back(request.as_read());
  if (route.describes_api() && route.target.starts_with("/api") && !shown_crds_.empty())
    return request.reply.send(describe_with_crds(route));
  if (!route.name.empty() && shown_.contains(route.path()))
    return request.reply.send(read_object(route));
  if (!snapshot_->has(request.as_read()) && absent_.is_known_absent(route))
    return request.reply.send(status_answer(404, "NotFound"));
  snapshot_->when_read(
      request.as_read(),
      door_.loop().hand_back<io::HttpAttempt>([this, request](io::HttpAttempt attempt) {
        const io::HttpResponse response =
            settled(request.as_read(), std::move(attempt), request.route);
        note_answer(request.route, response);
        request.reply.send(response);
      }));
}

// After further tries, if the first was not enough.
io::HttpResponse RehearsalGateway::settled(const ApiRead& read, io::HttpAttempt attempt,
                                           const Route& route) {
  io::HttpResponse response =
      is_final(attempt) ? std::move(attempt.response) : api_.relay(read.target, request_for(read));
  // Helm would skip an object that it cannot read, and so hide its deletion.
  if (response.status == 401 || (!route.name.empty() && !is_final({response})))
    api_.require(reply_in(response));
  return response;
}

void RehearsalGateway::note_answer(const Route& route, const io::HttpResponse& response) {
  if (response.status == 404) absent_.note_miss(route);
  if (!response.ok() || !route.is_for("v1", "secrets")) return;
  const auto keep = [&](io::Value secret) {
    const io::Value& metadata = secret["metadata"];
    if (metadata["labels"]["owner"].text() != "helm" && secret.has("data"))
      result_.secrets_read[{
          .kind = "Secret", .name = metadata["name"].text(), .ns = metadata["namespace"].text()}] =
          std::move(secret);
  };
  keep(io::parse_json_list(response.body, keep));
}

io::HttpResponse RehearsalGateway::describe_with_crds(const Route& route) {
  const ApiRead plain{route.target};
  io::HttpResponse real = settled(plain, snapshot_->read(plain), route);
  const io::Value answer =
      with_crds(route.target, real.ok() ? io::parse_json(real.body) : io::Value(), shown_crds_);
  return answer.is_null() ? real : json_answer(200, io::to_json(answer));
}

io::HttpResponse RehearsalGateway::read_object(const Route& route) {
  const ApiRead read{route.path()};
  if (!shown_.contains(read.target)) return settled(read, snapshot_->read(read), route);
  const io::Value& object = shown_.at(read.target);
  return object.is_null() ? status_answer(404, "NotFound") : json_answer(200, io::to_json(object));
}

io::HttpResponse RehearsalGateway::write_record(const HelmRequest& request, int revision) {
  const bool is_new = request.http.method == "POST";
  // The server has judged the new record already, and does not have it. An altered one is never
  // stored.
  if (is_new || (revision != first_written_ && !view_.is_altered(revision)))
    start({DryRun::Of::record, request.route, request.for_api_server()});
  if (is_new || !first_written_) first_written_ = revision;
  return {200, {{"content-type", request.http.header("content-type")}}, request.http.body};
}

// For `crds/` and --create-namespace. Helm gets the server's own refusal, since it goes on after
// some of them.
io::HttpResponse RehearsalGateway::prepare_install(const HelmRequest& request) {
  const Route& route = request.route;
  const io::HttpResponse before = route.name.empty() ? io::HttpResponse() : read_object(route);
  if (before.ok() && is_namespace_of_a_release(route, before.body))
    return status_answer(409, "AlreadyExists");
  const Reply reply = try_now(route, request.for_api_server());
  if (reply.ok()) {
    const ObjectKey key = route.key_of(reply.body, view_.id.ns);
    result_.prepared[key] = reply.body;
    if (reply.status != 201)
      result_.overwritten[key] =
          io::parse_json(settled({route.path()}, snapshot_->read({route.path()}), route).body);
  }
  // Or it would wait for a CRD that never comes.
  if (!is_refused(api_, reply) && !route.is_for("v1", "namespaces"))
    return status_answer(409, "AlreadyExists");
  return json_answer(reply.status, io::to_json(reply.body));
}

io::HttpResponse RehearsalGateway::write_object(const HelmRequest& request) {
  const Route& route = request.route;
  io::HttpResponse answer =
      sends_whole_object(request) ? json_answer(200, request.http.body) : read_object(route);
  if (!answer.ok()) return answer;
  const ObjectKey key = route.key_of(io::parse_json(answer.body), view_.id.ns);
  const std::string path = key.name.empty() ? "" : route.resource.path(key.name);
  if (io::contains(request.http.header("content-type"), "json-patch")) {
    migrated_.insert(path);
  } else if (shown_.contains(path) && shown_.at(path).is_null()) {
    // An earlier step deletes it. The server validates a new object before it finds the name taken.
    start({DryRun::Of::recreated_object, route_of("POST", route.resource.path(), ""),
           creation_of(request.http.body), key});
  } else {
    start({DryRun::Of::object, route, request.for_api_server(), key, migrated_.contains(path),
           request.is_apply()});
  }
  return answer;
}

io::HttpResponse RehearsalGateway::delete_object(const HelmRequest& request) {
  io::HttpResponse found = read_object(request.route);
  if (!found.ok()) return found;
  const io::Value object = io::parse_json(found.body);
  const ObjectKey key = request.route.key_of(object, view_.id.ns);
  result_.deleted[key] = object;
  // Where a deletion has a body, the server looks for dryRun only there.
  io::HttpRequest deletion = creation_of(R"({"dryRun":["All"]})");
  deletion.method = "DELETE";
  start({DryRun::Of::deletion, request.route, std::move(deletion), key});
  return status_answer(200, "");
}

void RehearsalGateway::start(DryRun dry_run) {
  io::HttpRequest request = dry_run.request;
  request.lane = io::HttpRequest::Lane::background;
  dry_run.attempt = api_.send_soon(dry_run.route.dry_run_target(), std::move(request));
  dry_runs_.push_back(std::move(dry_run));
}

Reply RehearsalGateway::try_now(const Route& route, const io::HttpRequest& request) {
  const io::HttpResponse response = api_.relay(route.dry_run_target(), request);
  // A dead webhook, or a passing fault.
  return reply_in(response.status == 500 ? api_.relay(route.dry_run_target(), request) : response);
}

Reply RehearsalGateway::outcome_of(DryRun& dry_run) {
  const io::HttpAttempt attempt = dry_run.attempt.get();
  Reply reply =
      reply_in(is_final(attempt) ? attempt.response
                                 : api_.relay(dry_run.route.dry_run_target(), dry_run.request));
  if (dry_run.of != DryRun::Of::object) return reply;
  if (dry_run.is_apply && attempt.response.status == 200)
    idle_writes_.note(dry_run.route.target, dry_run.request.body,
                      snapshot_->read({dry_run.route.path()}).response.body, attempt.response);
  if (dry_run.follows_migration && conflicts_only_with_helm(reply)) {
    dry_run.route.target = io::replace_all(dry_run.route.target, "force=false", "force=true");
    return try_now(dry_run.route, dry_run.request);
  }
  return reply.is_absent() ? try_in_new_namespace(dry_run, reply) : reply;
}

// The server judges nothing in a namespace that does not exist yet. But an object that is invalid
// in one namespace is invalid in all.
Reply RehearsalGateway::try_in_new_namespace(const DryRun& dry_run, const Reply& refusal) {
  const Resource& resource = dry_run.route.resource;
  if (!result_.prepared.contains({.kind = "Namespace", .name = resource.ns})) return refusal;
  io::Value object = io::parse_json(dry_run.request.body);
  object.edit("metadata").erase("namespace");
  const Reply reply = try_now(
      route_of("POST", Resource{resource.api_version, resource.plural, "default"}.path(), ""),
      creation_of(io::to_json(object)));
  return reply.status == 400 || reply.status == 422 ? reply : refusal;
}

void RehearsalGateway::note_outcome(const DryRun& dry_run, const Reply& reply) {
  const bool is_rejected = is_refused(api_, reply);
  RejectedWrite rejection{dry_run.key, reply.status, reply.message()};
  switch (dry_run.of) {
    case DryRun::Of::record:
      // The server lacks the records that are only shown, and has those that are only hidden.
      if (is_rejected && !reply.is_absent() && !reply.is_conflict() && !result_.rejected_record)
        result_.rejected_record = rejection;
      return;
    case DryRun::Of::deletion:
      rejection.is_deletion = true;
      if (is_rejected && !reply.is_absent()) result_.rejected.push_back(rejection);
      return;
    case DryRun::Of::recreated_object:
      if (is_rejected && !reply.is_conflict() &&
          !io::contains(reply.message(), "is already allocated"))
        break;
      result_.stored[dry_run.key] = io::parse_json(dry_run.request.body);
      return;
    case DryRun::Of::object:
      if (is_rejected) break;
      result_.stored[dry_run.key] = without_managers(reply.body);
      return;
  }
  constexpr std::string_view type = "Content-Type: ";
  for (const auto& header : dry_run.request.headers) {
    if (header.starts_with(type))
      rejection.request = {dry_run.request.method, dry_run.route.dry_run_target(),
                           header.substr(type.size()), dry_run.request.body};
  }
  result_.rejected.push_back(rejection);
}

Rehearsal RehearsalGateway::finish() {
  for (; !dry_runs_.empty(); dry_runs_.pop_front())
    note_outcome(dry_runs_.front(), outcome_of(dry_runs_.front()));
  return std::move(result_);
}

} // namespace reconcile
