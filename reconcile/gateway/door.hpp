#pragma once

#include <optional>

#include "chartcache/base/process.hpp"
#include "chartcache/base/temporary_folder.hpp"
#include "chartcache/net/loopback_server.hpp"
#include "reconcile/gateway/route.hpp"

namespace reconcile {

// One request of Helm's, and the way to answer it.
struct HelmRequest {
  Route route;
  io::LoopbackServer::Request http;
  io::LoopbackServer::Reply reply;

  // Objects are always read as JSON, which Helm takes too, so that we can read them.
  ApiRead as_read() const;
  bool is_apply() const { return io::contains(http.header("content-type"), "apply-patch"); }
  // With the same bytes.
  io::HttpRequest for_api_server() const;
};

// The side of a gateway that Helm sees. It refuses each request that has no route.
class Door {
 public:
  using Handler = std::function<void(HelmRequest)>;

  explicit Door(Handler handler);

  // The same command, with a kubeconfig that leads only here.
  io::ProcessOptions admit(io::ProcessOptions helm) const;
  // Helm's errors name the gateway, which would mean nothing to the user.
  std::string without_address(const std::string& text) const;

  io::EventLoop& loop() { return loop_; }
  // Throws what the handler has thrown.
  void serve_for(io::Duration duration) { loop_.run_for(duration); }
  io::Duration silence() const { return since_request_.elapsed(); }

 private:
  Handler handler_;
  std::optional<io::TemporaryFolder> cache_;
  io::Stopwatch since_request_;
  io::EventLoop loop_;
  io::LoopbackServer server_;
};

constexpr const char* json_type = "application/json";

io::HttpResponse json_answer(long status, std::string body);
// A Kubernetes Status.
io::HttpResponse status_answer(long status, const std::string& reason,
                               const std::string& message = {});

} // namespace reconcile
