#include "reconcile/report/list.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/cli/all_contexts.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

void read_cluster(const Context& context, Cluster& cluster, ReleaseList& list) {
  const Connection& connection = cluster.api.connection();
  list.context = connection.context;
  list.cluster = connection.description();
  if (!context.options().all_namespaces) list.ns = context.helm_namespace(connection);
  // Many contexts keep this machine busy already.
  const std::size_t connections = context.options().all_contexts ? 1 : 2;
  try {
    list.releases =
        list_releases(cluster.api, cluster.history, list.ns, context.policy(), connections);
  } catch (const Forbidden& error) {
    if (!list.ns.empty()) throw;
    throw Forbidden(error.what(), "To list one namespace, give -n NAMESPACE in place of -A.");
  }
}

std::vector<ReleaseList> read_all_contexts(const Context& context, Result& result) {
  const io::Strings names = context.context_names();
  std::vector<ReleaseList> lists;
  for (const auto& name : names) lists.push_back({.context = name});
  const auto errors = read_contexts(context, names, [&](std::size_t i, Cluster& cluster) {
    read_cluster(context, cluster, lists[i]);
  });
  for (std::size_t i = 0; i < lists.size(); ++i) lists[i].error = errors[i];
  add_failures(names, errors, result);
  return lists;
}

std::vector<ReleaseList> read_one_cluster(Context& context) {
  std::vector<ReleaseList> lists(1);
  ReleaseList& list = lists.front();
  if (context.options().from_dump.empty()) {
    read_cluster(context, context.cluster(), list);
  } else {
    // This machine's context says nothing about a dump.
    const ClusterView view = context.view();
    list = {.cluster = view.description, .ns = context.policy().scope};
    list.releases = list_releases(view.reader, view.history, list.ns, context.policy());
  }
  return lists;
}

std::string nothing_to_list(const Options& options, const ReleaseList& first) {
  const std::string what = options.stuck ? "No release is stuck" : "There are no releases";
  if (options.all_namespaces || (first.ns.empty() && !options.all_contexts)) return what + ".\n";
  return fmt::format("{} in {}. For all namespaces, use -A.\n", what,
                     options.all_contexts ? "each context's namespace" : "namespace " + first.ns);
}

Result run_list(Context& context) {
  const Options& options = context.options();
  refuse_flags_for_one_cluster(options);
  Result result;
  std::vector<ReleaseList> lists =
      options.all_contexts ? read_all_contexts(context, result) : read_one_cluster(context);
  const Findings limits = options.from_dump.empty() ? Findings() : context.view().limits;
  result.diagnostics += findings_text(limits, context.command_printer());

  for (auto& list : lists) {
    if (options.stuck) std::erase_if(list.releases, std::not_fn(&ListedRelease::is_stuck));
    if (std::ranges::any_of(list.releases, &ListedRelease::is_stuck)) result.work_to_do = true;
  }

  const ContextCommandPrinter write = [&](const std::string& name, const Command& command) {
    return (options.all_contexts ? context.command_printer(name)
                                 : context.command_printer())(command);
  };
  if (context.format() == Format::json) {
    result.json = list_json(lists, write);
    result.json.append("findings", findings_json(limits, context.command_printer()));
  } else if (context.format() == Format::prometheus) {
    result.text = list_metrics(lists);
  } else {
    result.text = list_text(lists, options.all_contexts, write);
    if (result.text.empty()) result.text = nothing_to_list(options, lists.front());
  }
  return result;
}

} // namespace

Subcommand list_command() {
  return {.name = "list",
          .summary = "List the releases, stuck ones first, each with its next command",
          .description = "Only reads, and needs no targets, charts or Helm. A release is stuck if "
                         "Helm cannot upgrade it now, or if its last operation failed. The "
                         "namespace is found as Helm finds it: -n, HELM_NAMESPACE, the context's.",
          .examples = "helm-reconcile list -n shop\n"
                      "helm-reconcile list -A --stuck --detailed-exitcode\n"
                      "helm-reconcile list -A --all-contexts -o prometheus",
          .flags = {flags::releases(), flags::cluster(), flags::scope(), flags::everywhere(),
                    flags::contexts(), flags::dump(), flags::unlisted(flags::helm()),
                    flags::exit_code(), flags::output()},
          .run = run_list};
}

} // namespace reconcile
