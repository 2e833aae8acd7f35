#pragma once

#include <memory>
#include <string>

#include "chartcache/net/http.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/kube/credentials.hpp"

namespace reconcile {

// A real API server.
class HttpApi final : public Api {
 public:
  HttpApi(Connection connection, const io::Environment& environment, io::Duration stall_timeout,
          io::Progress& progress);

  bool for_each(const Resource& resource, const Selection& selection,
                const Visitor& visit) override;
  std::string kubernetes_version() override;
  io::Time now() const override { return clock_; }
  std::unique_ptr<ClusterReader> another() const override { return sibling(stall_timeout_); }

  const Connection& connection() const override { return connection_; }
  std::unique_ptr<Api> sibling(io::Duration stall_timeout) const override;
  void ignore_stop_requests() override { uninterruptible_ = true; }
  void wait_out_outages(io::Duration longest) override { longest_outage_ = longest; }
  Reply send(const std::string& method, const std::string& path, const io::Value& body) override;
  io::HttpResponse relay(const std::string& method, const std::string& target, io::Strings headers,
                         const std::string& body) override;
  std::string read_raw(const std::string& path) override;

 private:
  HttpApi(const HttpApi& other, io::Duration stall_timeout);

  // `visit` gets a list's items one by one, and the reply then lacks them.
  Reply reply_of(const io::HttpResponse& response, const Visitor& visit = {}) const;
  io::HttpResponse read_page(const Resource& resource, Selection& selection,
                             const std::string& token);
  io::HttpResponse ask(io::HttpRequest request, const std::string& path);
  io::HttpResponse transmit_after_outage(const io::HttpRequest& request);
  io::HttpResponse transmit(const io::HttpRequest& request);

  Connection connection_;
  std::shared_ptr<Credentials> credentials_;
  io::Duration stall_timeout_;
  io::Progress& progress_;
  Credentials::Peer peer_; // What client_ was made with.
  std::unique_ptr<io::HttpClient> client_;
  io::Time clock_;
  bool uninterruptible_ = false;
  io::Duration longest_outage_{};
};

} // namespace reconcile
