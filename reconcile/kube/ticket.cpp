#include "reconcile/kube/ticket.hpp"

#include <algorithm>
#include <map>
#include <random>

#include <fmt/core.h>

#include "chartcache/base/parallel.hpp"
#include "reconcile/kube/lease.hpp"

namespace reconcile {
namespace {

constexpr const char* queue_label = "helm-reconcile/queue";
// A ticket's first resourceVersion is its place. Its first renewal saves that here.
constexpr const char* arrival_annotation = "helm-reconcile/arrival";
constexpr io::Duration ticket_renewal_interval = std::chrono::milliseconds(1500);

io::Value ticket_spec(io::Time now, io::Duration last_write) {
  return io::Value::map(
      {{"holderIdentity", our_identity()},
       {"leaseDurationSeconds", (ticket_duration + allowance_for(last_write)).count()},
       {"renewTime", lease_time(now)}});
}

} // namespace

std::vector<Ticket> read_tickets(ClusterReader& reader, const ReleaseId& id) {
  std::multimap<std::int64_t, Ticket> by_arrival;
  const Selection selection{.labels = fmt::format("{}={}", queue_label, id.name)};
  reader.for_each(LeaseId::of(id).resource(), selection, [&](const io::Value& lease) {
    const io::Value& metadata = lease["metadata"];
    const io::Value& version = metadata["resourceVersion"];
    const io::Time renewed = io::parse_time(lease["spec"]["renewTime"].text()).value_or(io::Time());
    by_arrival.emplace(
        metadata["annotations"][arrival_annotation].integer(version.integer()),
        Ticket{metadata["name"].text(), version.text(),
               renewed + std::chrono::seconds(lease["spec"]["leaseDurationSeconds"].integer())});
  });
  std::vector<Ticket> tickets;
  for (auto& [arrival, ticket] : by_arrival) tickets.push_back(std::move(ticket));
  return tickets;
}

void remove_ticket(Api& api, const ReleaseId& id, const Ticket& ticket) {
  io::Value options;
  options.edit("preconditions").edit("resourceVersion") = ticket.resource_version;
  const Reply reply = api.send("DELETE", LeaseId::of(id).resource().path(ticket.name), options);
  if (!reply.is_absent() && !reply.is_conflict()) api.require(reply);
}

OwnTicket::OwnTicket(Api& api, const ReleaseId& id)
    : api_(api.sibling(ticket_duration)), leases_(LeaseId::of(id).resource()),
      name_(fmt::format("helm-reconcile-queue.{}.{:08x}", id.name, std::random_device()())) {
  api_->ignore_stop_requests();
  io::Value ticket = io::Value::map({{"spec", ticket_spec(api.now(), {})}});
  ticket.edit("metadata") =
      io::Value::map({{"name", name_}, {"labels", io::Value::map({{queue_label, id.name}})}});
  const auto made = api.write("POST", leases_.path(), ticket, leases_.path(name_),
                              [](const io::Value& now) { return !now.is_null(); });
  if (!made) throw io::Error(io::Fault::not_found, "there is no namespace " + id.ns);
  thread_ = std::jthread(
      [this, arrival = (*made)["metadata"]["resourceVersion"].text()](const std::stop_token& stop) {
        while (io::sleep_unless_stopped(ticket_renewal_interval, stop)) renew(arrival);
      });
}

OwnTicket::~OwnTicket() {
  thread_ = {};
  try {
    api_->send("DELETE", leases_.path(name_), io::Value::map());
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the next run removes it.
  }
}

// A ticket that another run has removed is not made again: later runs may have passed this one.
void OwnTicket::renew(const std::string& arrival) {
  try {
    auto ticket = api_->get(leases_, name_);
    if (!ticket) return;
    ticket->edit("metadata").edit("annotations").edit(arrival_annotation) = arrival;
    ticket->edit("spec") = ticket_spec(api_->now(), last_write_);
    const io::Stopwatch writing;
    api_->send("PUT", leases_.path(name_), *ticket);
    last_write_ = writing.elapsed();
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): it is tried again.
  }
}

} // namespace reconcile
