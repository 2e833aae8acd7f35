#include "reconcile/kube/connection.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/json.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/kube/helm_variables.hpp"
#include "reconcile/kube/kubeconfig.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;
using io::Value;

// A file behind a closed folder counts, so that the user hears "permission denied".
bool may_exist(const io::Path& path) {
  std::error_code error;
  return std::filesystem::exists(path, error) || error;
}

io::Strings named_files(const ConnectionOptions& options) {
  if (!options.kubeconfig.empty()) return {options.kubeconfig};
  const std::string list = options.environment.get("KUBECONFIG");
  if (list.empty()) {
    const std::string home = options.environment.get("HOME");
    const io::Path usual = io::Path(home) / ".kube/config";
    return !home.empty() && may_exist(usual) ? io::Strings{usual} : io::Strings{};
  }
  io::Strings files = io::split(list, ':');
  std::erase_if(files, std::not_fn(may_exist));
  // client-go would go on to the next place, where a typing error would find another cluster.
  if (files.empty()) {
    throw Error(Fault::input, fmt::format("KUBECONFIG names no file that exists: {}", list),
                "Correct it, or unset it.");
  }
  return files;
}

// As Go reads it: a key may be repeated, and only the first document counts.
io::Value parse_kubeconfig(std::string_view text) {
  for (const std::string_view part : io::cut_yaml_documents(text)) {
    auto documents = io::parse_yaml_documents(part, io::YamlRules::helm);
    if (!documents.empty()) return std::move(documents.front());
  }
  return {};
}

Kubeconfig read_kubeconfig(const io::Strings& files) {
  Kubeconfig merged;
  for (const auto& file : files) {
    const io::Path path = std::filesystem::absolute(file);
    const std::string text = io::during("kubeconfig", [&] { return io::read_text(path); });
    io::during(
        "kubeconfig " + file,
        [&] { merged.merge(parse_kubeconfig(io::clean_pasted_text(text)), path.parent_path()); },
        "Fix the file, or give another with --kubeconfig.");
  }
  return merged;
}

std::optional<Connection> from_files(const io::Strings& files, const std::string& context) {
  const Kubeconfig merged = read_kubeconfig(files);
  if (merged.is_empty()) return std::nullopt;
  auto choice =
      io::during("kubeconfig " + io::join(files, ":"), [&] { return merged.choose(context); });
  Connection connection;
  for (const auto& file : files) connection.files.push_back(std::filesystem::absolute(file));
  connection.context = std::move(choice.context);
  connection.ns = std::move(choice.ns);
  connection.cluster = std::move(choice.cluster);
  connection.user = std::move(choice.user);
  return connection;
}

std::optional<Connection> from_service_account(const ConnectionOptions& options) {
  const std::string host = options.environment.get("KUBERNETES_SERVICE_HOST");
  const std::string port = options.environment.get("KUBERNETES_SERVICE_PORT");
  const io::Path token = options.service_account / "token";
  if (host.empty() || port.empty() || !io::is_file(token)) return std::nullopt;
  const std::string server =
      fmt::format("https://{}:{}", io::contains(host, ":") ? "[" + host + "]" : host, port);
  const std::string authority = options.service_account / "ca.crt";
  return Connection{.cluster =
                        Value::map({{"server", server}, {"certificate-authority", authority}}),
                    .user = Value::map({{"tokenFile", token.string()}})};
}

// As client-go finds it. Empty outside a pod.
std::string namespace_of_pod(const ConnectionOptions& options) {
  if (!from_service_account(options)) return {};
  if (std::string ns = options.environment.get("POD_NAMESPACE"); !ns.empty()) return ns;
  const io::Path file = options.service_account / "namespace";
  return io::is_file(file) ? std::string(io::trim(io::read_text(file))) : "";
}

Connection first_found(const ConnectionOptions& options, const std::string& context) {
  const io::Strings files = named_files(options);
  if (auto connection = from_files(files, context)) return *connection;
  const bool has_server = !options.environment.get("HELM_KUBEAPISERVER").empty();
  if (!options.kubeconfig.empty() && !has_server) {
    throw Error(Fault::input, fmt::format("kubeconfig {} names no cluster", options.kubeconfig),
                "Give the cluster's own kubeconfig.");
  }
  if (!options.environment.get("KUBECONFIG").empty() && !has_server) {
    throw Error(Fault::input,
                fmt::format("KUBECONFIG names no cluster: {} is empty", io::join(files, ":")),
                "Set it to the cluster's own kubeconfig, or unset it.");
  }
  if (context.empty()) {
    if (auto connection = from_service_account(options)) return *connection;
    // The node's administrator certificate must not go to a server that a variable names.
    if (has_server) return {};
  }
  if (!has_server && may_exist(options.rke2_kubeconfig)) {
    if (auto connection = from_files({options.rke2_kubeconfig}, context)) return *connection;
  }
  throw Error(Fault::input,
              fmt::format("no cluster: no kubeconfig in KUBECONFIG, ~/.kube/config or {}{}",
                          options.rke2_kubeconfig.string(),
                          context.empty() ? ", and this is not a pod" : " for context " + context),
              "Run this on a management node, or give a kubeconfig with --kubeconfig.");
}

io::Url server_of(const Connection& connection) {
  const std::string& server = connection.cluster["server"].text();
  const auto parse = [&] {
    if (server.empty()) throw Error(Fault::input, "there is none");
    return io::Url::parse(io::contains(server, "://") ? server : "https://" + server);
  };
  io::Url url = io::during("the cluster's server address", parse, "Fix the kubeconfig.");
  while (url.path.ends_with('/')) url.path.pop_back();
  url.query.clear();
  return url;
}

} // namespace

std::string Connection::description() const {
  return context.empty() ? server.display()
                         : fmt::format("{} (context {})", server.display(), context);
}

std::string Connection::as_kubeconfig() const {
  const auto only = [](const std::string& kind, const Value& settings) {
    return Value::list({Value::map({{"name", "only"}, {kind, settings}})});
  };
  Value pinned = cluster;
  pinned.edit("server") = server.text();
  return io::to_indented_json(Value::map({
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"clusters", only("cluster", pinned)},
      {"users", only("user", user.is_map() ? user : Value::map())},
      {"contexts", only("context", Value::map({{"cluster", "only"}, {"user", "only"}}))},
      {"current-context", "only"},
  }));
}

Connection find_connection(const ConnectionOptions& options) {
  const std::string context =
      options.context.empty() ? options.environment.get("HELM_KUBECONTEXT") : options.context;
  Connection connection = first_found(options, context);
  connection.overrides =
      apply_helm_variables(options.environment, connection.cluster, connection.user);
  connection.server = server_of(connection);
  if (connection.ns.empty()) connection.ns = namespace_of_pod(options);
  return connection;
}

Connection connection_to(const Value& cluster, const Value& user) {
  Connection connection{.cluster = cluster, .user = user};
  connection.server = server_of(connection);
  return connection;
}

io::Strings find_contexts(const ConnectionOptions& options) {
  Value cluster;
  Value user;
  io::Strings overrides = apply_helm_variables(options.environment, cluster, user);
  if (!options.environment.get("HELM_KUBECONTEXT").empty())
    overrides.emplace_back("HELM_KUBECONTEXT");
  if (!overrides.empty()) {
    throw Error(Fault::usage,
                io::join(overrides, " and ") + " cannot be used for all contexts at once",
                "Unset it, or leave out Helm's flag of the same name.");
  }
  io::Strings files = named_files(options);
  if (files.empty() && may_exist(options.rke2_kubeconfig)) files = {options.rke2_kubeconfig};
  io::Strings names = read_kubeconfig(files).context_names();
  if (!names.empty()) return names;
  throw Error(Fault::input, "there is no kubeconfig with a context", "Give one with --kubeconfig.");
}

} // namespace reconcile
