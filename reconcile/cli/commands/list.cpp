#include "reconcile/report/list.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/parallel.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"
#include "reconcile/report/json.hpp"
#include "reconcile/report/layout.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

// Each spends most of its time waiting for its server.
constexpr std::size_t contexts_at_once = 64;

void refuse_contradictions(const Options& options) {
  const auto refuse = [](const std::string& flags) {
    throw io::Error(io::Fault::usage, flags + " cannot be used together", "Give one of them.");
  };
  if (options.all_contexts && !options.kube_context.empty())
    refuse("--all-contexts and --kube-context");
  if (options.all_contexts && !options.from_dump.empty()) refuse("--all-contexts and --from-dump");
}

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

std::vector<ReleaseList> read_all_contexts(const Context& context) {
  std::vector<ReleaseList> lists;
  for (const auto& name : context.context_names()) lists.push_back({.context = name});
  io::in_parallel(lists.size(), contexts_at_once, [&](std::size_t i) {
    try {
      read_cluster(context, *context.connect(lists[i].context), lists[i]);
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted) throw;
      lists[i].error = error;
    }
  });
  return lists;
}

std::vector<ReleaseList> read_lists(Context& context) {
  if (context.options().all_contexts) return read_all_contexts(context);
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
  if (options.all_contexts || first.ns.empty()) return what + ".\n";
  return fmt::format("{} in namespace {}.\n", what, first.ns);
}

void add_failures(const std::vector<ReleaseList>& lists, Result& result) {
  std::vector<io::Fault> faults;
  for (const auto& list : lists) {
    if (!list.error) continue;
    faults.push_back(list.error->fault());
    result.diagnostics += paragraph(
        "",
        fmt::format("Context {}: {}\n{}", list.context, list.error->what(), list.error->remedy()),
        "  ");
  }
  if (faults.empty()) return;
  result.error = io::Error(faults.front(),
                           fmt::format("{} of {} could not be read", faults.size(),
                                       io::counted(lists.size(), "context")),
                           "Try one of them alone, with --kube-context NAME.");
}

Result run_list(Context& context) {
  const Options& options = context.options();
  refuse_contradictions(options);
  std::vector<ReleaseList> lists = read_lists(context);
  const Findings limits = options.from_dump.empty() ? Findings() : context.view().limits;

  Result result{.diagnostics = findings_text(limits, context.command_writer())};
  for (auto& list : lists) {
    if (options.stuck) std::erase_if(list.releases, std::not_fn(&ListedRelease::is_stuck));
    if (std::ranges::any_of(list.releases, &ListedRelease::is_stuck)) result.work_to_do = true;
  }
  add_failures(lists, result);

  const ContextCommandWriter write = [&](const std::string& name, const Command& command) {
    return (options.all_contexts ? context.command_writer(name)
                                 : context.command_writer())(command);
  };
  if (context.format() == Format::json) {
    result.json = list_json(lists, write);
    result.json.append("findings", findings_json(limits, context.command_writer()));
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
