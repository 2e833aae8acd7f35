#pragma once

#include <string>
#include <vector>

#include "reconcile/gather/services.hpp"
#include "reconcile/kube/lease.hpp"
#include "reconcile/kube/ticket.hpp"

// Waiting for the other writers of a release. Nothing here changes the cluster.
namespace reconcile {

// The Lease of a run that has just died looks like that of a live one. This watches each until it
// is renewed or has lapsed, so that a plan can tell the two apart.
void outwait_dead_runs(const std::vector<ReleaseId>& ids, const Services& services);

// For a dry run, which takes no place in the queue.
Release read_without_waiting(const ReleaseId& id, const Services& services);

// When a wait in the queue ends.
class QueueDeadline {
 public:
  // Without a limit it is 30 minutes, and moves.
  explicit QueueDeadline(std::optional<io::Duration> limit)
      : is_fixed_(limit.has_value()), end_(limit.value_or(usual)) {}

  // All times count from the start of the wait.
  io::Duration end() const { return end_; }
  void note_progress(io::Duration now) { postpone_to(now + usual); }
  // We have told the user that a revision counts as abandoned at this time.
  void note_announced(io::Duration time) { postpone_to(time + std::chrono::minutes(1)); }

 private:
  static constexpr io::Duration usual = std::chrono::minutes(30);
  void postpone_to(io::Duration time) { end_ = is_fixed_ ? end_ : std::max(end_, time); }

  bool is_fixed_;
  io::Duration end_;
};

// The runs that want to change one release are served in the order of their arrival.
class Queue {
 public:
  Queue(ReleaseId id, std::optional<io::Duration> timeout, const Services& services)
      : id_(std::move(id)), services_(services), deadline_(timeout) {}

  // Takes a place now. Otherwise a run takes one only when it has to wait.
  void join();
  // Returns the release when no run is ahead, and no writer is or may be at work. Throws
  // Fault::busy if the time is up first, or the place is lost.
  Release await_turn();
  // For a try that has met another writer after all. False if the wait is over.
  bool pause(const std::string& reason);

 private:
  struct Sighting {
    std::string resource_version;
    io::Stopwatch unchanged;
  };

  std::size_t count_runs_ahead();
  bool has_died(const Ticket& ticket);
  std::string who_is_writing(std::shared_ptr<void> look);
  std::string who_left_it_pending(const Release& release);
  bool pause(const std::string& reason, io::Duration longest);

  ReleaseId id_;
  const Services& services_;
  QueueDeadline deadline_;
  io::Stopwatch waiting_;
  std::optional<OwnTicket> ticket_;
  bool has_lost_place_ = false;
  bool may_queue_ = true; // Whether the account has the rights for it.
  std::map<std::string, Sighting> sightings_;
  std::size_t runs_ahead_ = 0;
  Lease last_lease_;
  Release release_;
  std::string announced_for_; // The resourceVersion of the pending record.
  std::string last_reason_;
};

} // namespace reconcile
