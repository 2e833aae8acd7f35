#include "reconcile/gather/inspect.hpp"

#include <algorithm>

namespace reconcile {
namespace {

bool is_service(const ObjectKey& key) { return key.kind == "Service" && key.group.empty(); }

// As in "node port 30080".
std::set<std::string> addresses_of(const io::Value& service) {
  std::set<std::string> addresses;
  const io::Value& spec = service["spec"];
  std::vector<io::Value> ips = spec["clusterIPs"].items();
  ips.push_back(spec["clusterIP"]);
  for (const auto& ip : ips) {
    if (!ip.text().empty() && ip.text() != "None") addresses.insert("cluster IP " + ip.text());
  }
  for (const auto& port : spec["ports"].items()) {
    if (port["nodePort"].integer() > 0) addresses.insert("node port " + port["nodePort"].text());
  }
  return addresses;
}

// As many as this account may see.
Objects live_services(const Inspection& inspection, ClusterReader& reader) {
  Objects services;
  for (const auto& [key, live] : inspection.live.objects) {
    if (is_service(key)) services[key] = live.object;
  }
  const auto add_those_in = [&](const std::string& ns) {
    reader.for_each({"v1", "services", ns}, {}, [&](const io::Value& service) {
      const std::string& home = service["metadata"]["namespace"].text();
      services[{.kind = "Service",
                .name = service["metadata"]["name"].text(),
                .ns = home == inspection.id.ns ? "" : home}] = service;
    });
  };
  if (try_reading([&] { add_those_in(""); })) try_reading([&] { add_those_in(inspection.id.ns); });
  return services;
}

// Helm reads each object just before it writes it.
bool is_written_before(const ObjectKey& first, const ObjectKey& second,
                       const Rehearsal& rehearsal) {
  const auto reads_after = [&](const ObjectKey& key) {
    return std::find_if(rehearsal.reads.rbegin(), rehearsal.reads.rend(), [&](const ApiRead& read) {
      return read.target.ends_with("/services/" + key.name);
    });
  };
  return reads_after(first) > reads_after(second);
}

struct Holders {
  std::optional<RejectedWrite> refusal; // If one keeps a needed address.
  bool is_any_freed = false;
};

Holders look_at_holders(const ObjectKey& key, const std::set<std::string>& needed,
                        const Objects& services, const Inspection& inspection,
                        const Rehearsal& rehearsal) {
  Holders holders;
  for (const auto& [other, live] : services) {
    for (const auto& address : addresses_of(live)) {
      if (!needed.contains(address)) continue;
      const io::Value& after = object_in(rehearsal.stored, other);
      if (!after.is_null() && !addresses_of(after).contains(address) &&
          (inspection.recreated.contains(other) || is_written_before(other, key, rehearsal))) {
        holders.is_any_freed = true;
      } else {
        holders.refusal = {.key = key,
                           .status = 422,
                           .message = "the " + address + " is already allocated",
                           .address_holder = other};
      }
    }
  }
  return holders;
}

} // namespace

void check_addresses(const Inspection& inspection, Rehearsal& rehearsal, ClusterReader& reader) {
  std::optional<Objects> services;
  for (const auto& [key, wanted] : inspection.wanted.objects) {
    if (!is_service(key)) continue;
    std::set<std::string> needed = addresses_of(wanted);
    for (const auto& own : addresses_of(inspection.live.object(key))) needed.erase(own);
    if (needed.empty()) continue;
    if (!services) services = live_services(inspection, reader);

    const auto [refusal, is_any_freed] =
        look_at_holders(key, needed, *services, inspection, rehearsal);
    const auto known =
        std::ranges::find_if(rehearsal.rejected, [&, &own = key](const RejectedWrite& write) {
          return write.key == own && io::contains(write.message, "is already allocated");
        });
    if (known == rehearsal.rejected.end()) {
      if (refusal) rehearsal.rejected.push_back(*refusal);
    } else if (refusal) {
      known->address_holder = refusal->address_holder;
    } else if (is_any_freed) {
      rehearsal.rejected.erase(known);
    }
  }
}

} // namespace reconcile
