#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "chartcache/base/value.hpp"
#include "chartcache/net/http.hpp"
#include "reconcile/kube/connection.hpp"

namespace reconcile {

// A collection in the Kubernetes API, such as {"apps/v1", "deployments", "cattle-system"}.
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

struct Reply {
  long status = 0;
  io::Value body;

  bool ok() const { return status >= 200 && status < 300; }
  bool is_conflict() const { return status == 409; }
  bool is_absent() const { return status == 404; }
  const std::string& message() const { return body["message"].text(); }
};

// Talks to one API server, from one thread. "Not found" is a value; being refused never is.
class Api {
 public:
  using Visitor = std::function<void(const io::Value&)>;

  Api(Connection connection, const io::Environment& environment, io::Duration stall_timeout,
      io::Progress& progress);

  // Another client with the same credentials, for another thread.
  std::unique_ptr<Api> sibling(io::Duration stall_timeout) const;

  const Connection& connection() const { return connection_; }
  // The server's clock at its last answer.
  io::Time clock() const { return clock_; }
  // From now on a signal cuts no request short: a change is under way, and must be seen through.
  void ignore_stop_requests() { uninterruptible_ = true; }

  std::optional<io::Value> find(const std::string& path);
  // Page by page. False if the server does not have the resource.
  bool for_each(const Resource& resource, const Selection& selection, const Visitor& visit);
  // Empty also if the server does not have the resource.
  std::vector<io::Value> list(const Resource& resource, const Selection& selection = {});

  // For an answer that is not JSON. It is tried once.
  std::string read_raw(const std::string& path);

  // Returns any answer. A PATCH is a JSON merge patch, and APPLY a server-side apply.
  Reply send(const std::string& method, const std::string& path, const io::Value& body = {});
  // A write whose reply may be lost. After any failure, `is_done` judges what is at `object_path`
  // now, which is null if nothing is. Returns the object; nothing if another writer came first.
  std::optional<io::Value> write(const std::string& method, const std::string& path,
                                 const io::Value& body, const std::string& object_path,
                                 const std::function<bool(const io::Value&)>& is_done);
  // Throws unless a Kubernetes API server answers, and accepts our credentials.
  void require_server();
  // Throws the reason, unless the reply is a success.
  void require(const Reply& reply) const;

 private:
  Api(Connection connection, io::HttpPeer peer, io::Progress& progress);

  // `visit` gets a list's items one by one, and the reply then lacks them.
  Reply reply_of(const io::HttpResponse& response, const Visitor& visit = {}) const;
  io::HttpResponse ask(io::HttpRequest request, const std::string& path);
  io::HttpResponse transmit(const io::HttpRequest& request);

  Connection connection_;
  io::HttpPeer peer_;
  io::Progress& progress_;
  std::unique_ptr<io::HttpClient> client_;
  io::Time clock_;
  bool uninterruptible_ = false;
};

} // namespace reconcile
