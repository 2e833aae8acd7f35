#pragma once

#include <string>

#include "reconcile/kube/reader.hpp"
#include "reconcile/model/manifest.hpp"
#include "reconcile/model/rehearsal.hpp"

namespace reconcile {

// What a request of Helm's asks for. One that is not understood in full is refused.
struct Route {
  enum class Kind { read, stream, write, deletion, refused };

  Kind kind = Kind::refused;
  // The path and query to pass on. They are written anew from the parts that were understood.
  std::string target;
  Resource resource;
  std::string name;

  // Of the object, or else of the collection.
  std::string path() const { return name.empty() ? resource.path() : resource.path(name); }
  // It is for discovery, OpenAPI or the version.
  bool describes_api() const { return resource.plural.empty(); }
  bool is_for(std::string_view api_version, std::string_view plural) const {
    return resource.api_version == api_version && resource.plural == plural;
  }
  std::string dry_run_target() const {
    return target + (io::contains(target, "?") ? "&" : "?") + "dryRun=All";
  }
  // The key that a release in this namespace has for the object.
  ObjectKey key_of(const io::Value& object, const std::string& release_namespace) const;
};

Route route_of(const std::string& method, const std::string& path, const std::string& query);

// Helm 4's --create-namespace applies over an existing namespace, and so takes it from the release
// that has it. It is told that the namespace exists, as Helm 3 is.
bool is_namespace_of_a_release(const Route& route, std::string_view live);

} // namespace reconcile
