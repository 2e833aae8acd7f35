#include "reconcile/kube/reader.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/parallel.hpp"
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

std::string why_not_checked(const io::Error& error) {
  return dynamic_cast<const NotCollected*>(&error) == nullptr
             ? "for lack of permission"
             : std::string("since ") + error.what();
}

std::optional<Denial> try_reading(const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const io::Error& error) {
    if (error.fault() != io::Fault::access) throw;
    return Denial{error.what(), why_not_checked(error), std::current_exception()};
  }
}

std::vector<io::Value> ClusterReader::list(const Resource& resource, const Selection& selection) {
  std::vector<io::Value> items;
  for_each(resource, selection, [&](const io::Value& item) { items.push_back(item); });
  return items;
}

void read_side_by_side(ClusterReader& reader, std::size_t count,
                       const std::function<void(ClusterReader&, std::size_t)>& read) {
  constexpr std::size_t max_connections = 4;
  std::vector<std::unique_ptr<ClusterReader>> others;
  for (std::size_t i = 1; i < std::min(count, max_connections); ++i) {
    if (auto other = reader.another()) others.push_back(std::move(other));
  }
  const std::size_t width = others.size() + 1;
  io::in_parallel(width, width, [&](std::size_t lane) {
    for (std::size_t i = lane; i < count; i += width)
      read(lane == 0 ? reader : *others[lane - 1], i);
  });
}

} // namespace reconcile
