#include "reconcile/kube/credentials.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/json.hpp"
#include "chartcache/base/process.hpp"
#include "chartcache/base/signals.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;
using io::Value;

// Long enough for a login in a browser.
constexpr std::chrono::minutes plugin_timeout{5};

// From `key`-data, or else from the file that `key` names.
std::string pem_of(const Value& settings, const std::string& key) {
  const auto load = [&]() -> std::string {
    const std::string& inline_data = settings[key + "-data"].text();
    if (!inline_data.empty()) return io::decode_base64(inline_data);
    return settings[key].text().empty() ? "" : io::read_text(settings[key].text());
  };
  return io::during("the kubeconfig's " + key, load, "Fix the kubeconfig.");
}

std::string authorization_of(const Value& user) {
  const std::string& file = user["tokenFile"].text();
  if (!file.empty() && (io::is_file(file) || user["token"].text().empty())) {
    return fmt::format("Bearer {}", io::trim(io::read_text(file)));
  }
  if (!user["token"].text().empty())
    return fmt::format("Bearer {}", io::trim(user["token"].text()));
  if (user["username"].text().empty()) return {};
  return io::basic_authorization(user["username"].text(), user["password"].text());
}

Value cluster_for_plugin(const Connection& connection, const io::HttpPeer& peer) {
  Value cluster = Value::map({{"server", connection.server.text()}});
  for (const char* key : {"tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (connection.cluster.has(key)) cluster.edit(key) = connection.cluster[key];
  }
  if (!peer.certificate_authority.empty()) {
    cluster.edit("certificate-authority-data") = io::encode_base64(peer.certificate_authority);
  }
  for (const auto& extension : connection.cluster["extensions"].items()) {
    if (extension["name"].text() != "client.authentication.k8s.io/exec") continue;
    cluster.edit("config") = extension["extension"];
  }
  return cluster;
}

io::ProcessOptions plugin_command(const Connection& connection, const io::HttpPeer& peer) {
  const Value& exec = connection.user["exec"];
  const auto program = io::find_program(exec["command"].text(), peer.environment);
  if (!program) throw Error(Fault::access, "it is not installed", exec["installHint"].text());

  io::ProcessOptions command{.program = *program, .environment = peer.environment};
  command.interactive = exec["interactiveMode"].text() != "Never" && isatty(STDIN_FILENO) != 0;
  for (const auto& argument : exec["args"].items()) command.arguments.push_back(argument.text());
  for (const auto& variable : exec["env"].items()) {
    command.environment.variables[variable["name"].text()] = variable["value"].text();
  }
  Value spec = Value::map({{"interactive", command.interactive}});
  if (exec["provideClusterInfo"].is_true()) {
    spec.edit("cluster") = cluster_for_plugin(connection, peer);
  }
  command.environment.variables["KUBERNETES_EXEC_INFO"] = io::to_json(
      Value::map({{"apiVersion", exec["apiVersion"]}, {"kind", "ExecCredential"}, {"spec", spec}}));
  return command;
}

Value ask_plugin(const Connection& connection, const io::HttpPeer& peer) {
  const io::Exit exit = io::run(plugin_command(connection, peer), plugin_timeout);
  if (!exit.succeeded()) throw Error(Fault::access, exit.error_text());
  return io::parse_json(exit.output)["status"];
}

// Returns when the answer expires, if it does.
std::optional<io::Time> use_login(const Value& status, io::HttpPeer& peer) {
  if (!status["token"].text().empty()) peer.authorization = "Bearer " + status["token"].text();
  peer.client_certificate = status["clientCertificateData"].text();
  peer.client_key = status["clientKeyData"].text();
  if (peer.authorization.empty() && peer.client_certificate.empty()) {
    throw Error(Fault::access, "it gave neither a token nor a certificate");
  }
  return io::parse_time(status["expirationTimestamp"].text());
}

io::HttpPeer peer_from_files(const Connection& connection, const io::Environment& environment) {
  const Value& cluster = connection.cluster;
  const Value& user = connection.user;
  io::HttpPeer peer{
      .url = connection.server, .proxy = cluster["proxy-url"].text(), .environment = environment};
  // As in client-go, credentials never travel in the clear.
  if (connection.server.scheme != "https") return peer;
  if (!user["auth-provider"].is_null()) {
    throw Error(Fault::access, "the kubeconfig uses an auth-provider, which is not supported",
                "Use an exec plugin, a token or a client certificate.");
  }
  peer.tls_server_name = cluster["tls-server-name"].text();
  peer.skip_tls_verify = cluster["insecure-skip-tls-verify"].is_true();
  peer.certificate_authority = pem_of(cluster, "certificate-authority");
  peer.authorization = authorization_of(user);
  peer.client_certificate = pem_of(user, "client-certificate");
  peer.client_key = pem_of(user, "client-key");
  return peer;
}

bool needs_plugin(const Connection& connection, const io::HttpPeer& peer) {
  return connection.user["exec"].is_map() && connection.server.scheme == "https" &&
         peer.authorization.empty() && peer.client_certificate.empty();
}

} // namespace

Credentials::Credentials(Connection connection, io::Environment environment, const Value& login)
    : connection_(std::move(connection)), environment_(std::move(environment)) {
  load(login);
}

Value Credentials::login() {
  current();
  const std::scoped_lock guard(mutex_);
  return login_;
}

Credentials::Peer Credentials::current() {
  const std::scoped_lock guard(mutex_);
  // After a request to stop, no plugin would finish, and the old answer may still do to clean up.
  if (expiry_ && io::local_clock() >= *expiry_ && !io::stop_requested()) load();
  return peer_;
}

bool Credentials::renew(const Peer& refused) {
  const io::Value& user = connection_.user;
  if (!user["exec"].is_map() && user["tokenFile"].text().empty()) return false;
  const std::scoped_lock guard(mutex_);
  if (peer_ == refused) load();
  return true;
}

void Credentials::load(const Value& login) {
  io::HttpPeer peer = peer_from_files(connection_, environment_);
  if (needs_plugin(connection_, peer)) {
    expiry_ = io::during(
        "the kubeconfig's exec plugin " + connection_.user["exec"]["command"].text(),
        [&] {
          login_ = login.is_null() ? ask_plugin(connection_, peer) : login;
          return use_login(login_, peer);
        },
        "Check that kubectl works with this kubeconfig.");
  }
  peer_ = std::make_shared<const io::HttpPeer>(std::move(peer));
}

io::Strings impersonation_headers(const Connection& connection) {
  const Value& user = connection.user;
  io::Strings headers;
  const auto add = [&](const std::string& name, const Value& value) {
    if (!value.text().empty()) headers.push_back("Impersonate-" + name + ": " + value.text());
  };
  add("User", user["as"]);
  add("Uid", user["as-uid"]);
  for (const auto& group : user["as-groups"].items()) add("Group", group);
  for (const auto& [key, values] : user["as-user-extra"].members()) {
    for (const auto& value : values.items()) add("Extra-" + io::url_escape(key), value);
  }
  return headers;
}

} // namespace reconcile
