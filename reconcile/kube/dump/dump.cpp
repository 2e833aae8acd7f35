#include "reconcile/kube/dump/dump.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "reconcile/kube/selector.hpp"

namespace reconcile {
namespace {

using io::Value;
using enum DumpKind::IfNone;

constexpr const char* no_discovery = "a dump does not say which API versions the cluster serves";

std::string_view group_of(std::string_view api_version) {
  return api_version.substr(0, io::contains(api_version, "/") ? api_version.find('/') : 0);
}

std::string describe(const Resource& resource) {
  const std::string_view group = group_of(resource.api_version);
  return fmt::format("{}{}{}{}", resource.plural, group.empty() ? "" : ".", group,
                     resource.ns.empty() ? "" : " in " + resource.ns);
}

NotCollected lacking(const Resource& resource, const std::string& name = {}) {
  if (name.empty()) return NotCollected("the dump has no " + describe(resource));
  return NotCollected(
      fmt::format("the dump does not have {} among its {}", name, describe(resource)));
}

// Not a deletion's time, which lies ahead.
std::optional<io::Time> last_change_of(const Value& object) {
  auto last = std::max(io::parse_time(object["metadata"]["creationTimestamp"].text()),
                       io::parse_time(object["lastTimestamp"].text()));
  for (const auto& condition : object["status"]["conditions"].items()) {
    for (const char* key : {"lastHeartbeatTime", "lastTransitionTime", "lastUpdateTime"})
      last = std::max(last, io::parse_time(condition[key].text()));
  }
  return last;
}

} // namespace

Dump::Packed::Packed(const Value& object)
    : ns(object["metadata"]["namespace"].text()), name(object["metadata"]["name"].text()),
      json(io::to_json(object)), last_change(last_change_of(object)) {}

Dump::Dump(std::span<const DumpKind> kinds) : kinds_(kinds) {
  for (const auto& kind : kinds) collections_[&kind];
}

std::optional<Value> Dump::get(const Resource& resource, const std::string& name) {
  const DumpKind& kind = require_kind(resource);
  const auto& json = collections_.at(&kind).json;
  if (const auto objects = json.find(resource.ns);
      objects != json.end() && objects->second.contains(name))
    return io::parse_json(objects->second.at(name));
  require_no_failure(kind, resource);
  if (!is_complete(kind, resource)) throw lacking(resource, holds(resource) ? name : "");
  return std::nullopt;
}

bool Dump::for_each(const Resource& resource, const Selection& selection, const Visitor& visit) {
  const DumpKind& kind = require_kind(resource);
  const Collection& collection = collections_.at(&kind);
  for (const auto& [ns, objects] : collection.json) {
    if (!resource.ns.empty() && ns != resource.ns) continue;
    for (const auto& [name, json] : objects) {
      io::throw_if_stop_requested();
      if (const Value object = io::parse_json(json); is_selected(object, selection)) visit(object);
    }
  }
  require_no_failure(kind, resource);
  // What is withheld is never complete, so its lists are only ever what there is.
  const bool is_any_enough = resource.ns.empty() || kind.if_none == withheld;
  if (holds(resource) || (is_any_enough && (collection.is_listed || !collection.json.empty())))
    return true;
  if (!is_complete(kind, resource)) throw lacking(resource);
  return is_served(kind);
}

std::vector<Value> Dump::resources_in(const std::string& /*api_version*/) {
  throw NotCollected(no_discovery);
}

io::Strings Dump::versions_of(const std::string& /*group*/) { throw NotCollected(no_discovery); }

std::string Dump::read_log(const std::string& ns, const std::string& pod,
                           const std::string& container) {
  return log_of(ns, pod, container).end();
}

std::string Dump::start_of_log(const std::string& ns, const std::string& pod,
                               const std::string& container) const {
  return log_of(ns, pod, container).start();
}

const DumpKind* Dump::kind_named(std::string_view api_version, std::string_view kind) const {
  const auto found = std::ranges::find_if(kinds_, [&](const DumpKind& each) {
    return each.kind == kind && each.group == group_of(api_version);
  });
  return found == kinds_.end() ? nullptr : &*found;
}

const DumpKind* Dump::kind_of(const Resource& resource) const {
  const auto found = std::ranges::find_if(kinds_, [&](const DumpKind& each) {
    return each.plural == resource.plural && each.group == group_of(resource.api_version);
  });
  return found == kinds_.end() ? nullptr : &*found;
}

void Dump::add(const DumpKind& kind, Packed object) {
  count_size(sizeof(Packed) + object.json.size());
  ++object_count_;
  // The newest of Helm's records would always seem to be new.
  if (!object.name.starts_with("sh.helm.release."))
    last_change_ = std::max(last_change_, object.last_change.value_or(last_change_));
  collections_.at(&kind).json[object.ns][object.name] = std::move(object.json);
}

void Dump::add_failure(const DumpKind& kind, const std::string& ns, std::string reason) {
  count_size(sizeof(Packed) + ns.size() + reason.size());
  collections_.at(&kind).failures[ns] = std::move(reason);
}

void Dump::add_log(const std::string& ns, const std::string& pod, const std::string& container,
                   KeptLog log) {
  count_size(log.size());
  logs_[{ns, pod, container}] = std::move(log);
}

bool Dump::holds(const Resource& resource) const {
  const auto& json = collections_.at(&require_kind(resource)).json;
  return resource.ns.empty() ? !json.empty() : json.contains(resource.ns);
}

const DumpKind& Dump::require_kind(const Resource& resource) const {
  if (const DumpKind* kind = kind_of(resource)) return *kind;
  throw NotCollected(describe(resource) + " are not read from a dump");
}

bool Dump::is_served(const DumpKind& kind) const {
  return kind.group.empty() || coverage.groups.contains(std::string(kind.group));
}

// Across namespaces, as far as they were collected.
bool Dump::is_complete(const DumpKind& kind, const Resource& resource) const {
  const bool was_visited = !kind.is_namespaced   ? coverage.has_cluster_scope
                           : resource.ns.empty() ? !coverage.namespaces.empty()
                                                 : coverage.namespaces.contains(resource.ns);
  if (!was_visited || kind.if_none == withheld) return false;
  return kind.if_none == there_are_none || holds(resource) || !is_served(kind);
}

void Dump::require_no_failure(const DumpKind& kind, const Resource& resource) const {
  for (const auto& [ns, reason] : collections_.at(&kind).failures) {
    if (!resource.ns.empty() && ns != resource.ns) continue;
    throw NotCollected(fmt::format("the dump lacks its {}: {}",
                                   describe({resource.api_version, resource.plural, ns}), reason));
  }
}

const KeptLog& Dump::log_of(const std::string& ns, const std::string& pod,
                            const std::string& container) const {
  const auto found = logs_.find({ns, pod, container});
  if (found != logs_.end()) return found->second;
  throw NotCollected(fmt::format("the dump has no log of pod {}/{}", ns, pod));
}

void Dump::count_size(std::size_t bytes) {
  size_ += bytes;
  if (size_ > max_size)
    throw io::TooLarge("the objects and logs to be checked take more than " +
                       io::format_size(max_size));
}

} // namespace reconcile
