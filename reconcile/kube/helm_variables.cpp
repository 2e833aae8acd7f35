#include "reconcile/kube/helm_variables.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"

namespace reconcile {
namespace {

bool is_on(const std::string& name, const std::string& value) {
  const std::string word = io::lowercase(value);
  if (word == "1" || word == "t" || word == "true") return true;
  if (word == "0" || word == "f" || word == "false") return false;
  throw io::Error(io::Fault::usage, fmt::format("{} is neither true nor false", name),
                  "Correct it, or unset it.");
}

void forget_trust(io::Value& cluster) {
  for (const char* key :
       {"certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify"}) {
    cluster.erase(key);
  }
}

// False where the variable changes nothing here.
bool apply_one(const std::string& name, const std::string& value, io::Value& cluster,
               io::Value& user) {
  if (name == "HELM_KUBECONTEXT") return false; // It has chosen the cluster and user already.
  if (name == "HELM_KUBEAPISERVER") {
    cluster.edit("server") = value;
    cluster.erase("tls-server-name");
  } else if (name == "HELM_KUBECAFILE") {
    forget_trust(cluster);
    cluster.edit("certificate-authority") = io::absolute_path(value).string();
  } else if (name == "HELM_KUBEINSECURE_SKIP_TLS_VERIFY") {
    if (!is_on(name, value)) return false;
    forget_trust(cluster);
    cluster.edit("insecure-skip-tls-verify") = true;
  } else if (name == "HELM_KUBETLS_SERVER_NAME") {
    cluster.edit("tls-server-name") = value;
  } else if (name == "HELM_KUBETOKEN") {
    user.erase("tokenFile");
    user.edit("token") = value;
  } else if (name == "HELM_KUBEASUSER") {
    user.edit("as") = value;
  } else if (name == "HELM_KUBEASGROUPS") {
    io::Strings groups = io::split(value, ',');
    std::erase(groups, "");
    user.edit("as-groups") = io::Value::list_of(groups);
  } else {
    throw io::Error(io::Fault::usage, fmt::format("{} is set, and its meaning is not known", name),
                    "Unset it, and put the setting in a kubeconfig.");
  }
  return true;
}

} // namespace

io::Strings apply_helm_variables(const io::Environment& environment, io::Value& cluster,
                                 io::Value& user) {
  io::Strings applied;
  // In the order of their names, which puts the server before the TLS name that it would clear.
  for (const auto& [name, value] : environment.variables) {
    if (!name.starts_with(helm_variable_prefix) || value.empty()) continue;
    if (apply_one(name, value, cluster, user)) applied.push_back(name);
  }
  return applied;
}

} // namespace reconcile
