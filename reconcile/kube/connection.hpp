#pragma once

#include <string>

#include "chartcache/base/environment.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/value.hpp"
#include "chartcache/net/url.hpp"

namespace reconcile {

// The one cluster that a run talks to. It is settled once, and Helm is given this very thing.
struct Connection {
  io::Url server;
  io::Value cluster; // A kubeconfig's `cluster` and `user`, with HELM_KUBE* laid over them.
  io::Value user;

  std::string context;   // Empty for the pod's service account.
  std::string ns;        // The context's or else the pod's namespace; empty where neither is set.
  io::Strings files;     // The kubeconfig files that were read.
  io::Strings overrides; // The HELM_KUBE* variables that changed what those say.

  // For the user: the server and the context.
  std::string description() const;
  // A kubeconfig that holds this connection and nothing else.
  std::string as_kubeconfig() const;
};

struct ConnectionOptions {
  std::string kubeconfig;
  std::string context;
  io::Environment environment;
  io::Path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
  io::Path rke2_kubeconfig = "/etc/rancher/rke2/rke2.yaml";
};

// Takes the first of: --kubeconfig, KUBECONFIG, ~/.kube/config, the pod's service account, and
// RKE2's file.
Connection find_connection(const ConnectionOptions& options);

// From the `cluster` and `user` of another Connection.
Connection connection_to(const io::Value& cluster, const io::Value& user);

// The names of all contexts in those same files. HELM_KUBE* variables are refused, since they would
// send one cluster's credentials to all.
io::Strings find_contexts(const ConnectionOptions& options);

} // namespace reconcile
