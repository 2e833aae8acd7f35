#include "reconcile/gateway/route.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "chartcache/base/json.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/net/url.hpp"

namespace reconcile {
namespace {

// A request with any other parameter is refused.
constexpr auto known_parameters = std::to_array<std::string_view>(
    {"allowWatchBookmarks", "container", "continue", "fieldManager", "fieldSelector",
     "fieldValidation", "force", "hash", "labelSelector", "limit", "resourceVersion",
     "resourceVersionMatch", "sendInitialEvents", "timeout", "timeoutSeconds", "watch"});

// Nothing if the server could take one of them for a step to another path.
std::optional<io::Strings> segments_of(const std::string& path) {
  if (!path.starts_with('/')) return std::nullopt;
  io::Strings segments = io::split(path.substr(1), '/');
  for (auto& segment : segments) {
    segment = io::url_unescape(segment);
    if (segment.empty() || segment == "." || segment == ".." || io::contains(segment, "/"))
      return std::nullopt;
  }
  return segments;
}

// Each starts with &.
std::optional<std::string> parameters_of(const std::string& query) {
  std::string parameters;
  for (const auto& parameter : query.empty() ? io::Strings() : io::split(query, '&')) {
    const std::string name = io::split(parameter, '=').front();
    if (std::ranges::count(known_parameters, name) == 0) return std::nullopt;
    if (name == "timeout") continue; // The client has its own, and equal reads should look equal.
    const std::string value = parameter.substr(std::min(name.size() + 1, parameter.size()));
    parameters +=
        "&" + name + "=" + io::url_escape(io::url_unescape(io::replace_all(value, "+", " ")));
  }
  return parameters;
}

bool describes_api(const io::Strings& segments) {
  const std::string& root = segments.front();
  return root == "openapi" || (root == "version" && segments.size() == 1) ||
         (root == "api" && segments.size() <= 2) || (root == "apis" && segments.size() <= 3);
}

bool is_log_of_pod(const io::Strings& segments) {
  return segments.size() == 7 && segments[0] == "api" && segments[2] == "namespaces" &&
         segments[4] == "pods" && segments[6] == "log";
}

// A collection or one object. A subresource, such as a pod's exec, is neither.
std::optional<Route> locate(const io::Strings& segments) {
  const bool is_core = segments.front() == "api";
  if (describes_api(segments) || (!is_core && segments.front() != "apis")) return std::nullopt;
  Route route{.resource = {is_core ? segments[1] : segments[1] + "/" + segments[2]}};
  auto rest = std::span(segments).subspan(is_core ? 2 : 3);
  if (rest.size() > 2 && rest.front() == "namespaces") {
    route.resource.ns = rest[1];
    rest = rest.subspan(2);
  }
  constexpr std::array no_collections{"watch", "proxy", "status", "finalize"};
  if (rest.size() > 2 || std::ranges::count(no_collections, rest.front()) > 0) return std::nullopt;
  route.resource.plural = rest.front();
  if (rest.size() == 2) route.name = rest.back();
  return route;
}

} // namespace

Route route_of(const std::string& method, const std::string& path, const std::string& query) {
  const auto segments = segments_of(path);
  const auto parameters = parameters_of(query);
  if (!segments || !parameters) return {};
  std::string target;
  for (const auto& segment : *segments) target += "/" + io::url_escape(segment);

  const auto located = locate(*segments);
  Route route = located.value_or(Route());
  const bool is_one = !route.name.empty();
  const bool is_stream =
      (located && io::contains(*parameters, "&watch=")) || is_log_of_pod(*segments);
  if (method == "GET" && (located || describes_api(*segments) || is_stream)) {
    route.kind = is_stream ? Route::Kind::stream : Route::Kind::read;
  } else if (located && (is_one ? method == "PATCH" || method == "PUT" : method == "POST")) {
    route.kind = Route::Kind::write;
  } else if (is_one && method == "DELETE") {
    route.kind = Route::Kind::deletion;
  } else {
    return {};
  }
  route.target = target + (parameters->empty() ? "" : "?" + parameters->substr(1));
  return route;
}

ObjectKey Route::key_of(const io::Value& object, const std::string& release_namespace) const {
  ObjectKey key = reconcile::key_of(object);
  key.ns = resource.ns == release_namespace ? "" : resource.ns;
  return key;
}

bool is_namespace_of_a_release(const Route& route, std::string_view live) {
  return route.is_for("v1", "namespaces") && !release_of_object(io::parse_json(live)).empty();
}

} // namespace reconcile
