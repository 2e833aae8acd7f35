#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/release.hpp"

// A run's place in the queue for a release is a Lease of its own, called a ticket.

namespace reconcile {

constexpr std::chrono::seconds ticket_duration{6};

struct Ticket {
  std::string name;
  std::string resource_version;
  io::Time lapses; // By the API server's clock.
};

// In the order in which the API server made them.
std::vector<Ticket> read_tickets(ClusterReader& reader, const ReleaseId& id);
// Does nothing if it has been renewed since it was read.
void remove_ticket(Api& api, const ReleaseId& id, const Ticket& ticket);

// This run's ticket. It is renewed in the background, and deleted at the end.
class OwnTicket {
 public:
  // Throws Fault::not_found if the namespace does not exist.
  OwnTicket(Api& api, const ReleaseId& id);
  ~OwnTicket();
  OwnTicket(const OwnTicket&) = delete;
  OwnTicket& operator=(const OwnTicket&) = delete;

  const std::string& name() const { return name_; }

 private:
  void renew(const std::string& arrival);

  std::unique_ptr<Api> api_; // Only the thread uses it while that runs.
  Resource leases_;
  std::string name_;
  io::Duration last_write_{};
  std::jthread thread_;
};

} // namespace reconcile
