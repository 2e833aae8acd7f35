#include "reconcile/cli/context.hpp"

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "reconcile/cli/next_command.hpp"
#include "reconcile/cli/scope.hpp"
#include "reconcile/gateway/real_helm.hpp"
#include "reconcile/helm/program.hpp"
#include "reconcile/kube/http_api.hpp"
#include "reconcile/rancher/pod_charts.hpp"
#include "reconcile/targets/namespaces.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

Format format_of(const Options& options) {
  const std::string& name = options.output;
  if (name.empty() || name == "text" || name == "table") return Format::text;
  if (name == "json") return Format::json;
  const bool is_plan = options.command == "plan" || options.dry_run;
  if (name == "script") {
    if (is_plan && (options.command == "plan" || options.command == "apply")) return Format::script;
    throw Error(Fault::usage, "only plan can print a script",
                "Give -o script to the `plan` command.");
  }
  if (name == "markdown" && is_plan && options.command != "cache") return Format::markdown;
  if (name == "prometheus" && options.command == "list") return Format::prometheus;
  throw Error(Fault::usage, fmt::format("--output {}: no such format", name),
              "Choose text or json. A dry run also has markdown, `plan` has script, and `list` has "
              "prometheus.");
}

void refuse_shared_stdin(const Options& options) {
  io::Strings readers;
  if (options.file == "-") readers.emplace_back("--file");
  if (options.from_list == "-") readers.emplace_back("--from-list");
  if (options.from_dump == "-") readers.emplace_back("--from-dump");
  if (options.password_stdin) readers.emplace_back("--password-stdin");
  if (readers.size() < 2) return;
  throw Error(Fault::usage, io::join(readers, " and ") + " cannot share standard input",
              "Give all but one of them in another way.");
}

} // namespace

Context::Context(Options options, io::Environment environment, Console& console)
    : options_(std::move(options)), environment_(std::move(environment)), console_(console),
      format_(format_of(options_)), policy_(policy_of(options_)) {
  refuse_shared_stdin(options_);
  if (!options_.from_list.empty() && !options_.from_dump.empty())
    throw Error(Fault::usage, "--from-list and --from-dump cannot be used together",
                "Give one of them.");
  set_scope(scope_of(options_, environment_, command_line_of_parent()));
}

void Context::set_scope(const std::string& ns) {
  policy_.scope = ns;
  options_.ns = ns; // The commands that we print repeat it.
  for (const auto& release : options_.only) require_in_scope(release, ns);
}

void Context::require_readable_scope() {
  if (const auto denial = try_reading([&] { cluster().history.require_access(policy_.scope); })) {
    const std::string& own = cluster().api.connection().ns;
    if (!policy_.scope.empty() || own.empty()) denial->raise();
    cluster().history.require_access(checked_namespace(own));
    console_.say(fmt::format(
        "Looking only in namespace {}: this account may not list the releases of all namespaces.",
        own));
    set_scope(own);
  }
}

ReleaseId Context::release_named(const std::string& operand) {
  const ReleaseId id = parse_release_operand(operand, policy_.scope);
  return {id.ns.empty() ? helm_namespace(cluster().api.connection()) : id.ns, id.name};
}

std::string Context::helm_namespace(const Connection& connection) const {
  // A plugin's variable is the scope already, or else only repeats the current context's namespace.
  const std::string variable =
      is_helm_plugin(environment_) ? "" : environment_.get("HELM_NAMESPACE");
  for (const auto& ns : {policy_.scope, variable, connection.ns}) {
    if (!ns.empty()) return checked_namespace(ns);
  }
  return "default";
}

Cluster& Context::cluster() {
  if (!cluster_) cluster_ = connect(options_.kube_context);
  return *cluster_;
}

std::unique_ptr<Cluster> Context::connect(const std::string& kube_context) const {
  const ConnectionOptions where{options_.kubeconfig, kube_context, environment_};
  return std::make_unique<Cluster>(std::make_unique<HttpApi>(find_connection(where), environment_,
                                                             policy_.request_timeout, console_),
                                   storage_from(environment_));
}

io::Strings Context::context_names() const {
  return find_contexts({.kubeconfig = options_.kubeconfig, .environment = environment_});
}

SavedCluster& Context::saved() {
  if (!saved_) saved_ = std::make_unique<SavedCluster>(options_.from_dump);
  return *saved_;
}

ClusterView Context::view() {
  if (options_.from_dump.empty())
    return {cluster().api, cluster().history, cluster().api.connection().description()};
  return {saved().dump(), saved().history(), saved().description(), saved().limits()};
}

ChosenHelm Context::chosen_helm() const {
  return options_.chosen_helm ? *options_.chosen_helm : choose_helm(options_.helm, environment_);
}

const Helm& Context::helm() {
  if (!helm_) helm_ = open_helm(chosen_helm(), cluster().history.storage(), environment_, console_);
  return *helm_;
}

AskHelm Context::helm_without_cluster() const {
  return [this, helm = chosen_helm()](const io::Strings& arguments) {
    return ask_helm(helm.path, arguments, environment_,
                    std::max(policy_.timeout, Policy().timeout));
  };
}

Findings Context::check_for_helm() const {
  return reconcile::check_for_helm(options_.helm, environment_);
}

chartcache::ChartCache Context::cache() const {
  for (const auto& chosen : {options_.cache_dir, environment_.get("HELM_RECONCILE_CACHE_DIR")}) {
    if (!chosen.empty()) return chartcache::ChartCache(chosen);
  }
  if (const io::Path base = environment_.get("XDG_CACHE_HOME"); base.is_absolute()) {
    return chartcache::ChartCache(base / "helm-reconcile");
  }
  if (const io::Path home = environment_.get("HOME"); !home.empty()) {
    return chartcache::ChartCache(home / ".cache/helm-reconcile");
  }
  throw Error(Fault::usage, "there is no place for the chart cache: HOME is not set",
              "Give a folder with --cache-dir.");
}

io::Strings Context::repositories() const {
  const std::string usual = environment_.get("HELM_RECONCILE_REPO");
  return options_.repos.empty() && !usual.empty() ? io::Strings{usual} : options_.repos;
}

chartcache::RepositoryOptions Context::anonymous_access() const {
  return {.ca_file = options_.ca_file,
          .plain_http = options_.plain_http,
          .offline = is_offline(),
          .stall_timeout = policy_.request_timeout,
          .environment = environment_};
}

const chartcache::Sources& Context::sources() {
  if (!sources_.empty()) return sources_;
  chartcache::RepositoryOptions access = anonymous_access();
  access.cert_file = options_.cert_file;
  access.key_file = options_.key_file;
  access.username =
      options_.username.empty() ? environment_.get("HELM_RECONCILE_USERNAME") : options_.username;
  access.password = options_.password_stdin ? io::split(io::read_text("-"), '\n').front()
                                            : environment_.get("HELM_RECONCILE_PASSWORD");
  access.default_addresses = {"https://charts.rancher.io", catalog_source_name};
  access.open_custom = [this](const std::string& address,
                              std::optional<io::Duration> first_byte_timeout) {
    if (address != catalog_source_name) return std::unique_ptr<chartcache::Source>();
    return rancher_pod_charts([this]() -> Api& { return cluster().api; }, environment_,
                              policy_.request_timeout, first_byte_timeout);
  };
  sources_ = chartcache::open_sources(repositories(), access, cache().layout(), console_);
  return sources_;
}

ChartFetcher Context::fetcher() {
  return [this](const std::vector<chartcache::ChartRequest>& requests) {
    return chartcache::fetch_charts(requests, sources(), cache(), is_offline());
  };
}

Services Context::services() {
  return {cluster(), [this]() -> const Helm& { return helm(); },
          fetcher(), policy_,
          console_,  command_printer()};
}

void Context::stop_when_helm_ends() const {
  if (is_helm_plugin(environment_)) io::stop_when_parent_ends();
}

CommandPrinter Context::command_printer() const {
  return [this](const Command& command) { return print_command(command, options_, environment_); };
}

CommandPrinter Context::command_printer(const std::string& kube_context) const {
  Options options = options_;
  options.kube_context = kube_context;
  options.all_contexts = false;
  return [this, options](const Command& command) {
    return print_command(command, options, environment_);
  };
}

bool Context::is_offline() const {
  const std::string word = io::lowercase(environment_.get("HELM_RECONCILE_OFFLINE"));
  // Whoever sets it to anything else means to stay off the network.
  return options_.offline || !(word.empty() || word == "0" || word == "false" || word == "no");
}

} // namespace reconcile
