#pragma once

#include <string>
#include <vector>

#include "reconcile/gather/services.hpp"

// Waiting for the other writers of a release. Nothing here changes the cluster.
namespace reconcile {

// The Lease of a run that has just died looks like that of a live one. This watches each until it
// is renewed or has lapsed, so that a plan can tell the two apart.
void outwait_dead_runs(const std::vector<ReleaseId>& ids, const Services& services);

// A place in the line for one release. The wait ends at the policy's `queue_timeout`.
class Queue {
 public:
  Queue(ReleaseId id, const Services& services) : id_(std::move(id)), services_(services) {}

  // Returns when no writer is, or may be, at work. If the time is up first, it returns who is.
  std::string await_turn();
  // For a try that has met another writer after all. False if the time is up.
  bool pause(const std::string& reason);

 private:
  std::string who_is_writing() const;
  bool pause(const std::string& reason, io::Duration longest);

  ReleaseId id_;
  const Services& services_;
  io::Stopwatch waiting_;
  std::string last_reason_;
};

} // namespace reconcile
