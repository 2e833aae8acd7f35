#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"
#include "chartcache/base/value.hpp"

namespace reconcile {

// A collection in the Kubernetes API, such as {"apps/v1", "deployments", "default"}.
struct Resource {
  std::string api_version;
  std::string plural;
  std::string ns; // Empty for a cluster-wide kind, or for every namespace.

  std::string path() const;
  std::string path(const std::string& name) const;
};

struct Selection {
  std::string labels;
  std::string fields;
  bool metadata_only = false;
  int page_size = 500;
};

// The server knows who we are, and refuses (HTTP 403).
class Forbidden : public io::Error {
 public:
  Forbidden(const std::string& message, const std::string& remedy)
      : Error(io::Fault::access, message, remedy) {}
};

// A dump does not have what was asked for. Like what is forbidden, it may still exist.
class NotCollected : public io::Error {
 public:
  explicit NotCollected(const std::string& message, const std::string& remedy = {})
      : Error(io::Fault::access, message, remedy) {}
};

// The words after "Not checked, ", for an error with Fault::access.
std::string why_not_checked(const io::Error& error);

// Why something could not be read.
struct Denial {
  std::string message;
  std::string why_not_checked;
  std::exception_ptr error;

  [[noreturn]] void raise() const { std::rethrow_exception(error); }
};

// For a read that the caller can do without: returns a denial, and throws any other failure.
std::optional<Denial> try_reading(const std::function<void()>& read);

// All that can be read of a cluster, from one thread. "Absent" is a value. "Forbidden" never is: it
// is an Error with Fault::access.
class ClusterReader {
 public:
  using Visitor = std::function<void(const io::Value&)>;

  virtual ~ClusterReader() = default;

  virtual std::optional<io::Value> get(const Resource& resource, const std::string& name) = 0;
  // False if the cluster does not have the resource.
  virtual bool for_each(const Resource& resource, const Selection& selection,
                        const Visitor& visit) = 0;
  // The entries of discovery for one API version; none if it is not served.
  virtual std::vector<io::Value> resources_in(const std::string& api_version) = 0;
  // The API versions of a group, the preferred one first.
  virtual io::Strings versions_of(const std::string& group) = 0;
  // The end of a container's log.
  virtual std::string read_log(const std::string& ns, const std::string& pod,
                               const std::string& container) = 0;
  // Throws unless this is a Kubernetes cluster that lets us in.
  virtual std::string kubernetes_version() = 0;
  // The cluster's clock at the last read.
  virtual io::Time now() const = 0;
  // False where now() is only the last time that some object shows.
  virtual bool knows_time() const { return true; }
  // A reader of the same cluster for another thread; null where that would gain nothing.
  virtual std::unique_ptr<ClusterReader> another() const { return nullptr; }

  // For as long as the result lives, each thing is read from the server only once. That is for one
  // look at the cluster, and never for a wait.
  [[nodiscard]] virtual std::shared_ptr<void> read_once() { return nullptr; }
  // Meanwhile these start to read what will be asked for, side by side.
  virtual void read_ahead(const std::string& /*path*/) {}
  virtual void read_list_ahead(const Resource& /*resource*/, const Selection& /*selection*/) {}

  // Empty also if the cluster does not have the resource.
  std::vector<io::Value> list(const Resource& resource, const Selection& selection = {});
};

// Calls read(0) to read(count - 1) over a few connections, since a far server costs a round trip
// for each request. read(0) gets `reader` itself.
void read_side_by_side(ClusterReader& reader, std::size_t count,
                       const std::function<void(ClusterReader&, std::size_t)>& read);

} // namespace reconcile
