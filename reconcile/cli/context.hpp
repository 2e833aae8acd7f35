#pragma once

#include <memory>
#include <optional>
#include <string>

#include "chartcache/source/open.hpp"
#include "reconcile/cli/arguments.hpp"
#include "reconcile/cli/options.hpp"
#include "reconcile/gather/saved_cluster.hpp"
#include "reconcile/gather/services.hpp"
#include "reconcile/helm/held_inputs.hpp"
#include "reconcile/model/target.hpp"
#include "reconcile/report/console.hpp"
#include "reconcile/targets/discover.hpp"

namespace reconcile {

enum class Format { text, json, script, markdown, prometheus };

// What `status` and `doctor` read: a live cluster, or a dump.
struct ClusterView {
  ClusterReader& reader;
  History& history;
  std::string description;
  Findings limits; // What a dump cannot show.
};

// What a command works with. Each part is made when first asked for, so that `status` needs no
// Helm, `fetch` no cluster, and so on.
class Context {
 public:
  // Checks the options against each other.
  Context(Options options, io::Environment environment, Console& console);

  const Options& options() const { return options_; }
  Format format() const { return format_; }
  const Policy& policy() const { return policy_; }
  Console& console() const { return console_; }

  Cluster& cluster();
  // A connection of its own to one of context_names(). Any thread may call it.
  std::unique_ptr<Cluster> connect(const std::string& kube_context) const;
  io::Strings context_names() const;
  ClusterView view();
  ChosenHelm chosen_helm() const;
  HelmLine helm_line() const { return options_.helm_line.value_or(HelmLine()); }
  const Helm& helm();
  AskHelm helm_without_cluster() const;
  Findings check_for_helm() const;
  chartcache::ChartCache cache() const;
  const chartcache::Sources& sources();
  ChartFetcher fetcher();
  Services services();

  // As Helm finds it: -n, HELM_NAMESPACE, the context's namespace, "default".
  std::string helm_namespace(const Connection& connection) const;
  // [NAMESPACE/]RELEASE, in that namespace if it names none.
  ReleaseId release_named(const std::string& operand);
  // Call it before a search for releases. If no search of all namespaces is allowed, the context's
  // namespace becomes the scope. Throws Forbidden if that does not help.
  void require_readable_scope();

  TargetSet targets(IfOutOfReach if_out_of_reach = IfOutOfReach::use_ranchers_settings);
  // Those of -f, of a bundle or of --target alone; nothing if the cluster is to name them. They are
  // read once.
  const std::optional<TargetSet>& given_targets();
  // targets() for one of context_names(). After given_targets(), any thread may call it.
  TargetSet targets_on(Cluster& cluster);
  std::vector<Release> listing() const;

  // Helm passes no signal on to a plugin. So for a pipeline, its end is the request to stop.
  void stop_when_helm_ends() const;

  CommandPrinter command_printer() const;
  CommandPrinter command_printer(const std::string& kube_context) const;

 private:
  SavedCluster& saved();
  bool is_offline() const;
  io::Strings repositories() const;
  chartcache::RepositoryOptions anonymous_access() const;
  void set_scope(const std::string& ns);
  DefaultNamespace default_namespace() const;
  std::optional<TargetSet> read_given_targets();
  TargetSet find_targets(const std::function<Api&()>& api, IfOutOfReach if_out_of_reach);
  Command list_of_releases();

  Options options_;
  io::Environment environment_;
  Console& console_;
  Format format_;
  Policy policy_;
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<SavedCluster> saved_;
  std::unique_ptr<Helm> helm_;
  chartcache::Sources sources_;
  std::optional<TargetSet> given_targets_;
  bool has_read_given_targets_ = false;
};

} // namespace reconcile
