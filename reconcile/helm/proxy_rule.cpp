#include "reconcile/helm/proxy_rule.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "chartcache/base/text.hpp"
#include "chartcache/net/url.hpp"

namespace reconcile {
namespace {

// A request with any other parameter, such as `watch`, is refused.
constexpr auto known_parameters = std::to_array<std::string_view>(
    {"continue", "fieldManager", "fieldSelector", "fieldValidation", "force", "hash",
     "labelSelector", "limit", "resourceVersion", "timeout"});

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

// A collection or one object. A subresource, such as a pod's exec, is neither.
std::optional<ProxyRoute> locate(const io::Strings& segments) {
  const bool is_core = segments.front() == "api";
  if (describes_api(segments) || (!is_core && segments.front() != "apis")) return std::nullopt;
  ProxyRoute route{.resource = {is_core ? segments[1] : segments[1] + "/" + segments[2]}};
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

ProxyRoute route_of(const std::string& method, const std::string& path, const std::string& query) {
  const auto segments = segments_of(path);
  const auto parameters = parameters_of(query);
  if (!segments || !parameters) return {};
  std::string target;
  for (const auto& segment : *segments) target += "/" + io::url_escape(segment);

  const auto located = locate(*segments);
  ProxyRoute route = located.value_or(ProxyRoute());
  const bool is_one = !route.name.empty();
  if (method == "GET" && (located || describes_api(*segments))) {
    route.kind = ProxyRoute::Kind::read;
    route.target = target + (parameters->empty() ? "" : "?" + parameters->substr(1));
  } else if (located && (is_one ? method == "PATCH" || method == "PUT" : method == "POST")) {
    route.kind = ProxyRoute::Kind::dry_run;
    route.target = target + "?dryRun=All" + *parameters;
  } else if (is_one && method == "DELETE") {
    route.kind = ProxyRoute::Kind::deletion;
  }
  return route;
}

} // namespace reconcile
