#pragma once

#include <string>

#include "reconcile/kube/reader.hpp"

namespace reconcile {

// The rule by which a rehearsal cannot change the cluster.

struct ProxyRoute {
  enum class Kind {
    read,     // Passed on.
    dry_run,  // Passed on with dryRun=All.
    deletion, // Only noted.
    refused,
  };

  Kind kind = Kind::refused;
  // The path and query to pass on. They are written anew from the parts that were understood.
  std::string target;
  Resource resource;
  std::string name;

  // Of the object, or else of the collection.
  std::string path() const { return name.empty() ? resource.path() : resource.path(name); }
};

ProxyRoute route_of(const std::string& method, const std::string& path, const std::string& query);

} // namespace reconcile
