#pragma once

#include <memory>
#include <string>

#include "chartcache/net/http.hpp"
#include "reconcile/kube/api.hpp"
#include "reconcile/kube/credentials.hpp"
#include "reconcile/kube/snapshot.hpp"

namespace reconcile {

// A real API server.
class HttpApi final : public Api {
 public:
  HttpApi(Connection connection, const io::Environment& environment, io::Duration stall_timeout,
          io::Progress& progress, const io::Value& login = {});

  // A sibling that sends only what the gate lets through.
  std::unique_ptr<Api> behind(io::HttpPool::Gate gate) const;

  bool for_each(const Resource& resource, const Selection& selection,
                const Visitor& visit) override;
  void list_ahead(const Resource& resource, const Selection& selection) override;
  void read_list_ahead(const Resource& resource, const Selection& selection) override;
  std::string kubernetes_version() override;
  std::string known_version() override {
    return version_.empty() ? kubernetes_version() : version_;
  }
  io::Time now() const override { return clock_; }
  std::unique_ptr<ClusterReader> another() const override { return sibling(stall_timeout_); }

  const Connection& connection() const override { return connection_; }
  std::unique_ptr<Api> sibling(io::Duration stall_timeout) const override;
  void ignore_stop_requests() override { uninterruptible_ = true; }
  void wait_out_outages(io::Duration longest) override { longest_outage_ = longest; }
  Reply send(const std::string& method, const std::string& path, const io::Value& body) override;
  io::HttpResponse relay(const std::string& target, io::HttpRequest request) override {
    return ask(std::move(request), target);
  }
  void start(const std::string& target, io::HttpRequest request, io::HttpPool::Done done) override;
  io::Value login() override { return credentials_->login(); }
  std::string read_raw(const std::string& path) override;

 private:
  HttpApi(const HttpApi& other, io::Duration stall_timeout, std::shared_ptr<io::HttpPool> pool);

  // `visit` gets a list's items one by one, and the reply then lacks them.
  Reply reply_of(const io::HttpResponse& response, const Visitor& visit = {}) const;
  io::HttpResponse read_page(const Resource& resource, Selection& selection,
                             const std::string& token);
  io::HttpResponse ask(io::HttpRequest request, const std::string& path);
  void address(io::HttpRequest& request, const std::string& path) const;
  io::HttpResponse transmit_after_outage(const io::HttpRequest& request, const std::string& path);
  io::HttpResponse transmit(const io::HttpRequest& request, const std::string& path);
  std::optional<io::HttpResponse> from_snapshot(const io::HttpRequest& request,
                                                const std::string& path);

  Connection connection_;
  std::shared_ptr<Credentials> credentials_;
  io::Duration stall_timeout_;
  io::Progress& progress_;
  std::shared_ptr<io::HttpPool>
      pool_; // Shared with the siblings, since a new connection costs two round trips.
  Credentials::Peer peer_; // Of the last request.
  io::Time clock_;
  std::string version_;
  Snapshot listed_ahead_{*this};
  bool uninterruptible_ = false;
  io::Duration longest_outage_{};
};

} // namespace reconcile
