#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "chartcache/net/http.hpp"
#include "reconcile/kube/connection.hpp"

namespace reconcile {

// What proves who we are to the cluster: the files that a connection names, or the answer of its
// exec plugin. All threads share one, so that a plugin asks the user only once.
class Credentials {
 public:
  using Peer = std::shared_ptr<const io::HttpPeer>;

  // `login` is that of another process.
  Credentials(Connection connection, io::Environment environment, const io::Value& login = {});

  // The plugin's answer; null if there is none.
  io::Value login();

  // Runs the plugin again if its answer has expired.
  Peer current();
  // After the server has refused a peer. False if there cannot be a newer one.
  bool renew(const Peer& refused);

 private:
  void load(const io::Value& login = {});

  Connection connection_;
  io::Environment environment_;
  std::mutex mutex_;
  Peer peer_;
  io::Value login_;
  std::optional<io::Time> expiry_;
};

io::Strings impersonation_headers(const Connection& connection);

} // namespace reconcile
