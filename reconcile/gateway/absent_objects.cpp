#include "reconcile/gateway/absent_objects.hpp"

#include "chartcache/base/json.hpp"

namespace reconcile {
namespace {

ApiRead read_of_names(const Resource& resource) {
  return {resource.path() + "?limit=500", metadata_list_type};
}

std::optional<std::set<std::string>> names_in(const io::HttpAttempt& attempt) {
  if (!attempt.has_response() || !attempt.response.ok()) return std::nullopt;
  std::set<std::string> names;
  const io::Value list = io::parse_json_list(attempt.response.body, [&](const io::Value& item) {
    names.insert(item["metadata"]["name"].text());
  });
  return list["metadata"]["continue"].text().empty() ? std::optional(names) : std::nullopt;
}

} // namespace

void AbsentObjects::note_miss(const Route& route) {
  if (!route.name.empty() && collections_.try_emplace(route.resource.path()).second)
    snapshot_.read_ahead(read_of_names(route.resource));
}

bool AbsentObjects::is_known_absent(const Route& route) {
  if (route.name.empty() || !collections_.contains(route.resource.path())) return false;
  Collection& collection = collections_.at(route.resource.path());
  if (!std::exchange(collection.is_read, true))
    collection.names = names_in(snapshot_.read(read_of_names(route.resource)));
  return collection.names && !collection.names->contains(route.name);
}

} // namespace reconcile
