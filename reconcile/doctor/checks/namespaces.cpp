#include "reconcile/doctor/checks/cluster.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

// The message of one of the namespace controller's conditions; empty unless it is true.
std::string complaint_of(const Value& ns, std::string_view type) {
  const Value& condition = condition_of(ns, type);
  return condition["status"].text() == "True" ? condition["message"].text() : "";
}

// `kubernetes` stands for the content, which the conditions tell of.
io::Strings own_finalizers(const Value& ns) {
  io::Strings names;
  for (const char* part : {"metadata", "spec"}) {
    for (const auto& each : ns[part]["finalizers"].items()) {
      if (each.text() != "kubernetes") names.push_back(each.text());
    }
  }
  return names;
}

Fix look_at_failing_apis(const std::string& complaint) {
  static const RE2 api(R"(([a-z0-9][a-z0-9.-]*)/(v\d\w*): )");
  if (complaint.empty()) return {};
  Fix fix("Kubernetes cannot empty it while an API does not answer. Get that API's server running "
          "again. Delete its APIService only if the server was removed on purpose.");
  re2::StringPiece rest(complaint);
  for (std::string group, version; RE2::FindAndConsume(&rest, api, &group, &version);)
    fix = fix +
          Fix{kubectl_command({"describe", "apiservice", fmt::format("{}.{}", version, group)})};
  return fix;
}

Fix look_at_content(const std::string& name, const std::string& complaint) {
  static const RE2 resource(R"(([a-z0-9][a-z0-9.-]*?)\.? has \d+ resource instances)");
  io::Strings resources;
  re2::StringPiece rest(complaint);
  for (std::string each; RE2::FindAndConsume(&rest, resource, &each);) resources.push_back(each);
  if (resources.empty()) return {};
  return {"See which objects are left, and their finalizers:",
          kubectl_command(
              {"-n", name, "get", io::join(resources, ","), "-o",
               "custom-columns=KIND:.kind,NAME:.metadata.name,FINALIZERS:.metadata.finalizers"})};
}

} // namespace

std::optional<Finding> diagnose_namespace(const Value& ns, const ClusterSnapshot& snapshot) {
  const Value& since = ns["metadata"]["deletionTimestamp"];
  if (since.text().empty()) return std::nullopt;
  io::Strings evidence{"it was deleted at " + excerpt(since.text())};
  bool is_held = false;
  for (const auto& condition : ns["status"]["conditions"].items()) {
    if (condition["status"].text() != "True") continue;
    evidence.push_back(excerpt(condition["message"].text()));
    // Content with no finalizer, such as a pod that is stopping, goes by itself.
    is_held = is_held || condition["type"].text() != "NamespaceContentRemaining";
  }
  const io::Strings finalizers = own_finalizers(ns);
  if (!finalizers.empty())
    evidence.push_back("its own finalizers: " + excerpt(io::join(finalizers, ", ")));
  if (!is_held && finalizers.empty() && !snapshot.has_lasted(since)) return std::nullopt;

  Fix fix = look_at_failing_apis(complaint_of(ns, "NamespaceDeletionDiscoveryFailure")) +
            look_at_content(path_of(ns), complaint_of(ns, "NamespaceContentRemaining"));
  if (!finalizers.empty() || !complaint_of(ns, "NamespaceFinalizersRemaining").empty()) {
    fix = fix + "A finalizer waits for its controller to clean up. Get that controller running, "
                "and read its log. If you remove a finalizer yourself, the clean-up does not "
                "happen, and something may stay behind, such as a disk or a load balancer.";
  }
  if (fix.empty()) {
    fix = {"Fix what its conditions name. If it has none, check kube-controller-manager:",
           kubectl_on(ns, {"describe", "namespace"})};
  }
  return Finding{.id = "namespace-terminating",
                 .severity = severity_in(path_of(ns)),
                 .subject = "namespace " + path_of(ns),
                 .message = "The namespace is being deleted, and something holds it. Until it is "
                            "gone, Helm can install or upgrade nothing in it.",
                 .evidence = io::join(evidence, "\n"),
                 .fix = fix};
}

} // namespace reconcile
