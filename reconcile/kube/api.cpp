#include "reconcile/kube/api.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"

#include "chartcache/base/json.hpp"
#include "reconcile/kube/snapshot.hpp"

namespace reconcile {

using io::Error;
using io::Fault;

Reply reply_in(const io::HttpResponse& response) {
  // A refusal may come from a proxy before the server, in plain text.
  if (!response.ok() && !response.header("content-type").starts_with("application/json"))
    return {response.status, io::Value::map({{"message", response.body}})};
  return {response.status, io::parse_json(response.body)};
}

io::HttpRequest creation_of(const std::string& body) {
  return {.method = "POST",
          .headers = {"Accept: application/json", "Content-Type: application/json"},
          .body = body};
}

std::future<io::HttpAttempt> Api::send_soon(const std::string& target, io::HttpRequest request) {
  auto promise = std::make_shared<std::promise<io::HttpAttempt>>();
  start(target, std::move(request),
        [promise](io::HttpAttempt attempt) { promise->set_value(std::move(attempt)); });
  return promise->get_future();
}

std::shared_ptr<Snapshot> Api::snapshot() {
  auto held = snapshot_.lock();
  if (!held) snapshot_ = held = std::make_shared<Snapshot>(*this);
  return held;
}

void Api::read_ahead(const std::string& path) {
  if (const auto held = snapshot_.lock()) held->read_ahead({.target = path, .is_small = true});
}

void Api::open_connections(int count) {
  for (int i = 0; i < count; ++i) start("/version", {}, [](const io::HttpAttempt&) {});
}

std::optional<io::Value> Api::find(const std::string& path) {
  Reply reply = send("GET", path, {});
  if (reply.is_absent()) return std::nullopt;
  require(reply);
  return std::move(reply.body);
}

std::optional<io::Value> Api::get(const Resource& resource, const std::string& name) {
  Reply reply = send("GET", resource.path(name), {});
  if (means_absent(reply.status, resource)) return std::nullopt;
  // Helm only lists its records, and Helm 4 its hook Jobs, so that may be all that is allowed.
  if (reply.status == 403 && (name.starts_with("sh.helm.release.") || resource.plural == "jobs")) {
    if (Reply listed = find_by_list(resource, name); listed.status != 403)
      reply = std::move(listed);
    if (reply.is_absent()) return std::nullopt;
  }
  require(reply);
  return std::move(reply.body);
}

Reply Api::find_by_list(const Resource& resource, const std::string& name) {
  Reply list =
      send("GET", resource.path() + "?fieldSelector=metadata.name%3D" + io::url_escape(name), {});
  if (!list.ok()) return list;
  if (list.body["items"].items().empty()) return {404};
  io::Value object = list.body["items"].items().front();
  const std::string& kind = list.body["kind"].text();
  object.edit("kind") = kind.substr(0, kind.rfind("List"));
  object.edit("apiVersion") = resource.api_version;
  return {200, std::move(object)};
}

// The server checks permissions first, so it also forbids what it does not have.
bool Api::means_absent(long status, const Resource& resource) {
  return status == 404 || (status == 403 && resource.api_version != "v1" &&
                           send("GET", Resource{resource.api_version}.path(), {}).is_absent());
}

std::vector<io::Value> Api::resources_in(const std::string& api_version) {
  return find(Resource{api_version}.path()).value_or(io::Value())["resources"].items();
}

io::Strings Api::versions_of(const std::string& group) {
  if (group.empty()) return {"v1"};
  const io::Value found = find("/apis/" + io::url_escape(group)).value_or(io::Value());
  io::Strings versions; // The server sorts them by its preference.
  for (const auto& version : found["versions"].items())
    versions.push_back(version["groupVersion"].text());
  return versions;
}

std::string Api::read_log(const std::string& ns, const std::string& pod,
                          const std::string& container) {
  return read_raw(Resource{"v1", "pods", ns}.path(pod) +
                  "/log?tailLines=100&container=" + io::url_escape(container));
}

std::optional<io::Value> Api::write(const std::string& method, const std::string& path,
                                    const io::Value& body, const std::string& object_path,
                                    const std::function<bool(const io::Value&)>& is_done) {
  std::optional<Error> failure;
  try {
    Reply reply = send(method, path, body);
    if (reply.ok()) return std::move(reply.body);
    if (!reply.is_conflict() && !reply.is_absent()) require(reply);
  } catch (const Error& error) {
    failure = error;
  }
  // Even a conflict may be with our own first try, which libcurl repeats on a dead connection.
  if (io::Value now = find(object_path).value_or(io::Value()); is_done(now)) return now;
  if (failure) throw Error(*failure);
  return std::nullopt;
}

void Api::require(const Reply& reply) const {
  if (reply.ok()) return;
  const std::string cluster = connection().description();
  if (reply.status == 401) {
    throw Error(Fault::access, cluster + " does not accept our credentials (HTTP 401)",
                "They may have expired: log in again, or use another kubeconfig.");
  }
  if (reply.status == 403) {
    throw Forbidden(
        fmt::format("no permission on {} (HTTP 403): {}", cluster, reply.message()),
        "Ask for this right to be added to the account's Role, or use an account that has it.");
  }
  if (reply.status == 429) {
    throw Error(Fault::connection, cluster + " is still overloaded (HTTP 429)",
                "Try again in a few minutes.");
  }
  throw Error(Fault::connection,
              fmt::format("{} answered HTTP {}{}{}", cluster, reply.status,
                          reply.message().empty() ? "" : ": ", reply.message()),
              "Check the API server's health, and try again.");
}

} // namespace reconcile
