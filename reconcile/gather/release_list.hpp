#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconcile/helm/history.hpp"
#include "reconcile/model/command.hpp"
#include "reconcile/plan/assess.hpp"

namespace reconcile {

// All that `list` says of a release. It keeps no manifest and no values, so thousands fit.
struct ListedRelease {
  ReleaseSummary summary;
  std::string chart; // Of the newest revision, as is the version.
  std::string version;
  bool is_stuck = false;
  std::optional<io::Time> since;
  std::optional<WriterVerdict> writer; // Only while Helm's work is unfinished.
  std::optional<Command> next;
};

// What one cluster has answered.
struct ReleaseList {
  std::string context; // Empty for a dump, and in a pod.
  std::string cluster;
  std::string ns; // Empty for all.
  std::vector<ListedRelease> releases;
  std::optional<io::Error> error;
};

ListedRelease describe_for_list(const Release& release, const Controllers& controllers,
                                const Policy& policy);

// Of one namespace or, for an empty one, of all. A second connection makes a long list faster.
std::vector<ListedRelease> list_releases(ClusterReader& reader, History& history,
                                         const std::string& ns, const Policy& policy,
                                         std::size_t connections = 1);

} // namespace reconcile
