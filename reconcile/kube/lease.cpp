#include "reconcile/kube/lease.hpp"

#include <array>
#include <random>

#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

using io::Value;

constexpr int max_lease_conflicts = 5;
constexpr const char* helm_annotation = "helm-reconcile/helm";
constexpr const char* helm_annotation_format = "1";

std::optional<HelmRun> helm_run_in(const Value& annotation) {
  const io::Strings words = io::words_of(annotation.text());
  if (words.size() != 4 || words[0] != helm_annotation_format) return std::nullopt;
  const auto until = io::parse_time(words[3]);
  if (!until) return std::nullopt;
  return HelmRun{words[1], static_cast<int>(Value(words[2]).integer()), *until};
}

Lease lease_in(const Value& object) {
  const Value& spec = object["spec"];
  const io::Time renewed = io::parse_time(spec["renewTime"].text()).value_or(io::Time());
  const std::chrono::seconds duration(spec["leaseDurationSeconds"].integer(lease_duration.count()));
  return {spec["holderIdentity"].text(),
          io::parse_time(spec["acquireTime"].text()).value_or(renewed), renewed + duration,
          helm_run_in(object["metadata"]["annotations"][helm_annotation]), duration};
}

Value with_lease(Value object, const LeaseId& id, const Lease& lease) {
  object.edit("spec") = Value::map({{"holderIdentity", lease.holder},
                                    {"leaseDurationSeconds", lease.duration.count()},
                                    {"acquireTime", lease_time(lease.acquired)},
                                    {"renewTime", lease_time(lease.lapses - lease.duration)}});
  Value& metadata = object.edit("metadata");
  metadata.edit("name") = id.name;
  if (metadata.has("annotations")) metadata.edit("annotations").erase(helm_annotation);
  if (const auto& helm = lease.helm) {
    metadata.edit("annotations").edit(helm_annotation) =
        fmt::format("{} {} {} {}", helm_annotation_format, helm->release, helm->revision,
                    io::format_time(helm->until));
  }
  return object;
}

// Nothing after a conflict.
std::optional<Value> store_lease(Api& api, const LeaseId& id, const Value& before,
                                 const Lease& lease) {
  const std::string path = id.path();
  if (lease.holder.empty() && !lease.helm) {
    Value options;
    options.edit("preconditions").edit("resourceVersion") = before["metadata"]["resourceVersion"];
    return api.write("DELETE", path, options, path, std::mem_fn(&Value::is_null));
  }
  const bool is_new = before.is_null();
  return api.write(is_new ? "POST" : "PUT", is_new ? id.resource().path() : path,
                   with_lease(before, id, lease), path,
                   [&](const Value& now) { return lease_in(now) == lease; });
}

} // namespace

bool Lease::is_held_by_another(io::Time now) const {
  return is_held(now) && holder != our_identity();
}

std::string Lease::holder_text() const {
  return fmt::format("{}, since {} UTC", io::printable_line(holder),
                     io::format_time(acquired).substr(11, 8));
}

std::chrono::seconds allowance_for(io::Duration last_renewal) {
  using namespace std::chrono_literals;
  return last_renewal < 2s
             ? 0s
             : std::min(std::chrono::ceil<std::chrono::seconds>(2 * last_renewal), 70s);
}

std::string lease_time(io::Time time) {
  return io::replace_all(io::format_time(time), "Z", ".000000Z");
}

const std::string& our_identity() {
  static const std::string identity = [] {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return fmt::format("{}, process {} ({:08x})", host.data(), getpid(), std::random_device()());
  }();
  return identity;
}

Lease read_lease(ClusterReader& reader, const LeaseId& id) {
  return lease_in(reader.get(id.resource(), id.name).value_or(Value()));
}

Lease find_lease(ClusterReader& reader, const ReleaseId& id) {
  Lease lease;
  try_reading([&] { lease = read_lease(reader, LeaseId::of(id)); });
  return lease;
}

std::optional<Value> change_lease(Api& api, const LeaseId& id,
                                  const std::function<bool(Lease&)>& change,
                                  const std::optional<Value>& known) {
  if (Lease lease = lease_in(known.value_or(Value())); known && change(lease)) {
    if (auto stored = store_lease(api, id, *known, lease)) return stored;
  }
  bool exists = false;
  for (int conflicts = 0; conflicts < max_lease_conflicts; ++conflicts) {
    const Value before = api.get(id.resource(), id.name).value_or(Value());
    exists = exists || !before.is_null();
    Lease lease = lease_in(before);
    if (!change(lease)) return std::nullopt;
    if (auto stored = store_lease(api, id, before, lease)) return stored;
  }
  if (!exists) throw io::Error(io::Fault::not_found, "there is no namespace " + id.ns);
  throw io::Error(io::Fault::busy, fmt::format("others keep writing the Lease {}", id.text()),
                  "Run the command again.");
}

} // namespace reconcile
