#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "chartcache/net/http_pool.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/kube/reader.hpp"

namespace reconcile {

struct Reply {
  long status = 0;
  io::Value body;

  bool ok() const { return status >= 200 && status < 300; }
  bool is_conflict() const { return status == 409; }
  bool is_absent() const { return status == 404; }
  const std::string& message() const { return body["message"].text(); }
};

Reply reply_in(const io::HttpResponse& response);
// A POST of this JSON.
io::HttpRequest creation_of(const std::string& body);

class Snapshot;

// A live cluster, which can also be written to.
class Api : public ClusterReader {
 public:
  virtual const Connection& connection() const = 0;
  // The answer of the kubeconfig's exec plugin, for another process; null if there is none.
  virtual io::Value login() { return {}; }
  // Another client with the same credentials, for another thread.
  virtual std::unique_ptr<Api> sibling(io::Duration stall_timeout) const = 0;
  // From now on a signal cuts no request short, because a change is under way.
  virtual void ignore_stop_requests() = 0;

  // From now on a read waits so long for a server that is down, since giving up would leave the
  // change unfinished.
  virtual void wait_out_outages(io::Duration longest) = 0;

  // The last answer of kubernetes_version(), which asks only if there is none.
  virtual std::string known_version() { return kubernetes_version(); }
  // For the reads that will soon go side by side: a new connection costs two round trips.
  void open_connections(int count);

  // Starts to read the first page. The next for_each() of that list takes it, whatever its age.
  virtual void list_ahead(const Resource& /*resource*/, const Selection& /*selection*/) {}

  // Returns any answer. A PATCH is a JSON merge patch, and APPLY a server-side apply.
  virtual Reply send(const std::string& method, const std::string& path, const io::Value& body) = 0;
  // The same for another program's request, whose bytes stay as they are. `target` has the query.
  virtual io::HttpResponse relay(const std::string& target, io::HttpRequest request) = 0;
  // One try of that, in the background.
  virtual void start(const std::string& target, io::HttpRequest request,
                     io::HttpPool::Done done) = 0;
  std::future<io::HttpAttempt> send_soon(const std::string& target, io::HttpRequest request);
  // For an answer that is not JSON. It is tried once.
  virtual std::string read_raw(const std::string& path) = 0;

  // A write whose reply may be lost. After any failure, `is_done` judges what is at `object_path`
  // now, which is null if nothing is. Returns the object; nothing if another writer came first.
  std::optional<io::Value> write(const std::string& method, const std::string& path,
                                 const io::Value& body, const std::string& object_path,
                                 const std::function<bool(const io::Value&)>& is_done);
  // As a GET would answer, for an account that may list the kind and not get it.
  Reply find_by_list(const Resource& resource, const std::string& name);
  // Throws the reason, unless the reply is a success.
  void require(const Reply& reply) const;

  std::optional<io::Value> get(const Resource& resource, const std::string& name) override;
  std::vector<io::Value> resources_in(const std::string& api_version) override;
  io::Strings versions_of(const std::string& group) override;
  std::string read_log(const std::string& ns, const std::string& pod,
                       const std::string& container) override;

  std::shared_ptr<void> read_once() override { return snapshot(); }
  void read_ahead(const std::string& path) override;
  // What read_once() holds.
  std::shared_ptr<Snapshot> snapshot();

 protected:
  std::weak_ptr<Snapshot> snapshot_;

  std::optional<io::Value> find(const std::string& path);
  // Whether this answer to a read of `resource` says that there is nothing to read.
  bool means_absent(long status, const Resource& resource);
};

} // namespace reconcile
