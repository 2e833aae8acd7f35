#include "reconcile/cli/flags.hpp"

namespace reconcile::flags {

// clang-format off
FlagGroup targets() {
  return {"Targets", {
    {"--file", &Options::file, "FILE", "A targets file, a harvester-release.yaml or Rancher's build.yaml; also a URL, or - for standard input (default: a bundle's targets, the running upgrade's, or Rancher's settings)", "-f"},
    {"--target", &Options::targets, "RELEASE=VERSION", "A wanted version, as [NAMESPACE/]RELEASE=VERSION; repeatable. Overrides the file; fleet implies fleet-crd"},
    {"--only", &Options::only, "RELEASE", "Work only on this target; repeatable"},
    {"--all-system-charts", &Options::all_system_charts, "", "With targets from Rancher's settings or build.yaml: also its other installed system charts"},
  }};
}

FlagGroup listing() {
  return {"Cluster", {
    {"--from-list", &Options::from_list, "FILE", "Read saved `helm list` output instead of a cluster"},
  }};
}

FlagGroup dump() {
  return {"Cluster", {
    {"--from-dump", &Options::from_dump, "PATH", "Read this instead of a cluster: a Harvester support bundle (zip or folder), the folder of `kubectl cluster-info dump`, or a file or folder of `kubectl get -o yaml` or `-o json` output"},
  }};
}

FlagGroup charts() {
  return {"Charts", {
    {"--repo", &Options::repos, "SOURCE", "Where charts come from; repeatable, tried in order: https://..., @NAME from helm repo add, a folder, a chart archive, a bundle, a git repository (local, or git+URL#REF), oci://..., or cluster for the Rancher pod's catalog (default https://charts.rancher.io, then cluster)"},
    {"--offline", &Options::offline, "", "Use only the cache, local sources and cluster"},
    {"--ca-file", &Options::ca_file, "FILE", "Trust this CA for repositories"},
    {"--cert-file", &Options::cert_file, "FILE", "The client certificate for the repository"},
    {"--key-file", &Options::key_file, "FILE", "That certificate's key"},
    {"--username", &Options::username, "NAME", "The user at the repository"},
    {"--password-stdin", &Options::password_stdin, "", "Read that user's password from standard input"},
    {"--plain-http", &Options::plain_http, "", "Use HTTP, not HTTPS, for an OCI registry"},
  }};
}

FlagGroup cache() {
  return {"Charts", {
    {"--cache-dir", &Options::cache_dir, "DIR", "The chart cache (default ~/.cache/helm-reconcile)"},
  }};
}

FlagGroup cluster() {
  return {"Cluster", {
    {"--kubeconfig", &Options::kubeconfig, "FILE", "The kubeconfig (default: as Helm finds it, then RKE2's)"},
    {"--kube-context", &Options::kube_context, "NAME", "The kubeconfig context to use"},
  }};
}

FlagGroup scope() {
  return {"Cluster", {
    {"--namespace", &Options::ns, "NAME", "Work only in this namespace. It is also the namespace of names and targets that have none", "-n"},
  }};
}

FlagGroup everywhere() {
  return {"Cluster", {
    {"--all-namespaces", &Options::all_namespaces, "", "Every namespace", "-A"},
  }};
}

FlagGroup contexts() {
  return {"Cluster", {
    {"--all-contexts", &Options::all_contexts, "", "Read every context of the kubeconfig. If one refuses, or does not answer in 10s, it gets its own row and the exit code is 1"},
  }};
}

FlagGroup releases() {
  return {"Releases", {
    {"--stuck", &Options::stuck, "", "Only those that Helm cannot upgrade now, or whose last operation failed"},
  }};
}

FlagGroup helm() {
  return {"Cluster", {
    {"--helm", &Options::helm, "PATH", "The Helm to run (default $HELM_BIN, then helm on the PATH, then helm beside this program)"},
    {"--timeout", &Options::timeout, "DURATION", "The time limit for each Helm step (default 5m)"},
    {"--stale-after", &Options::stale_after, "DURATION", "If nothing shows whether Helm still runs, treat a pending revision as abandoned after this time (default: usually 16m, longer if that Helm has a longer timeout). If it is too short, a Helm that is still running can delete data"},
  }};
}

FlagGroup guards() {
  return {"Safety", {
    {"--allow-crd-deletion", &Options::allow_crd_deletion, "NAME", "Allow deleting this CRD and its objects; repeatable"},
    {"--allow-deletion", &Options::allow_deletion, "KIND/NAME", "Allow losing this object or its data, as in persistentvolumeclaim/data; repeatable. NAME may be *. NAMESPACE/KIND/NAME is for another namespace than the release's"},
    {"--recreate", &Options::recreate, "KIND/NAME", "Delete this object just before Helm runs, if a field of it cannot change, as in statefulset/db; repeatable. A StatefulSet's pods and claims stay. Never for an object that holds data"},
    {"--ignore-rejected-writes", &Options::ignore_rejected_writes, "", "Continue even if the API server's dry run refuses an object. Data is still protected"},
  }};
}

FlagGroup ranchers_turn() {
  return {"Safety", {
    {"--ignore-rancher", &Options::ignore_rancher, "", "Continue even if Rancher has not rolled out, or wants another version of its webhook"},
  }};
}

FlagGroup settling() {
  return {"Cluster", {
    {"--settle", &Options::settle, "DURATION", "How long each new container must run without a restart (default 10s)"},
    {"--logs", &Options::logs, "", "Print the last 20 lines of a container that has failed, masked"},
  }};
}

FlagGroup failing() {
  return {"Cluster", {
    {"--fail-fast", &Options::fail_fast, "", "Do not wait for the timeout if a new pod or a hook cannot pull its image, cannot start or keeps failing. --atomic still goes back"},
  }};
}

FlagGroup waiting() {
  return {"Cluster", {
    {"--no-wait", &Options::no_wait, "", "Do not wait for workloads to be ready"},
  }};
}

FlagGroup queueing() {
  return {"Cluster", {
    {"--queue-timeout", &Options::queue_timeout, "DURATION", "How long to wait while another program changes the release (default 30m, or longer if a wait that is announced is longer)"},
  }};
}

FlagGroup undoing() {
  return {"Releases", {
    {"--only", &Options::only, "RELEASE", "Work only on this release; repeatable"},
  }};
}

FlagGroup repairing() {
  return {"Repair", {
    {"--strategy", &Options::strategy, "rollback|finish|unlock|uninstall|forget", "rollback: go back to the last deployed revision (the default where there is one). finish: deploy the abandoned revision. unlock: only mark it as failed. uninstall: finish an uninstall. forget: let `helm install` start again, if no revision was ever deployed"},
    {"--allow-downgrade", &Options::allow_downgrade, "", "Roll Rancher, Harvester or Longhorn back although the newer version has already run"},
    {"--skip-hooks", &Options::skip_hooks, "", "With finish or uninstall: go on without the chart's hooks"},
  }};
}

FlagGroup showing() {
  return {"Safety", {
    {"--diff", &Options::diff, "", "Show how the live objects would change, with free text and Secrets masked"},
    {"--show-values", &Options::show_values, "", "In a diff, show free text too. Never a Secret's data, or text that repeats it"},
  }};
}

FlagGroup downgrading() {
  return {"Safety", {
    {"--allow-downgrade", &Options::allow_downgrade, "", "Allow a target that is, or may be, older"},
  }};
}

FlagGroup upgrading() {
  return {"Safety", {
    {"--reapply", &Options::reapply, "", "Also upgrade a release that is at its target"},
  }};
}

FlagGroup hook() {
  return {"Timing", {
    {"--grace", &Options::grace, "DURATION", "How long Rancher may try by itself, after it has rolled out (default 3m)"},
    {"--deadline", &Options::deadline, "DURATION", "When to give up waiting (default 1h)"},
    {"--wait-for-upgrade", &Options::wait_for_upgrade, "DURATION", "If no Harvester upgrade is running, wait this long for one to start"},
  }};
}

FlagGroup applying() {
  return {"Safety", {
    {"--rollback-on-failure", &Options::rollback_on_failure, "", "After a failed upgrade, go back to the deployed revision"},
  }};
}

FlagGroup consent() {
  return {"Safety", {
    {"--yes", &Options::yes, "", "Do not ask", "-y"},
  }};
}

FlagGroup dry_run() {
  return {"Safety", {
    {"--dry-run", &Options::dry_run, "", "Only show the plan"},
  }};
}

FlagGroup pruning() {
  return {"Pruning", {
    {"--older-than", &Options::older_than, "DURATION", "Also remove good charts that were not used for this long"},
    {"--all", &Options::all, "", "Remove everything"},
  }};
}

FlagGroup exit_code() {
  return {"General", {
    {"--detailed-exitcode", &Options::detailed_exitcode, "", "Exit 2 when there is something to do"},
  }};
}

FlagGroup output() {
  return {"General", {
    {"--output", &Options::output, "FORMAT", "text or json; also markdown for a dry run, script for plan, and prometheus for list", "-o"},
    {"--request-timeout", &Options::request_timeout, "DURATION", "How long to wait for a server's answer (default 30s)"},
    {"--verbose", &Options::verbose, "", "Show notes in full, and each request and Helm command", "-v"},
    {"--quiet", &Options::quiet, "", "Show no progress", "-q"},
    {"--help", &Options::help, "", "Show this help", "-h"},
  }};
}
// clang-format on

} // namespace reconcile::flags
