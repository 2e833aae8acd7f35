#include "reconcile/kube/reader.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/net/url.hpp"

namespace reconcile {

std::string Resource::path() const {
  std::string path = io::contains(api_version, "/") ? "/apis" : "/api";
  for (const auto& part : io::split(api_version, '/')) path += "/" + io::url_escape(part);
  if (!ns.empty()) path += "/namespaces/" + io::url_escape(ns);
  return plural.empty() ? path : path + "/" + io::url_escape(plural);
}

std::string Resource::path(const std::string& name) const {
  // Without its name, or with dots for one, a request would reach the whole collection.
  if (name.empty() || name == "." || name == "..") {
    throw io::Error(io::Fault::input, fmt::format("\"{}\" cannot be the name of an object", name));
  }
  return path() + "/" + io::url_escape(name);
}

std::vector<io::Value> ClusterReader::list(const Resource& resource, const Selection& selection) {
  std::vector<io::Value> items;
  for_each(resource, selection, [&](const io::Value& item) { items.push_back(item); });
  return items;
}

} // namespace reconcile
