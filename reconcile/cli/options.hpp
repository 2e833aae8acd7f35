#pragma once

#include <string>

#include "chartcache/base/text.hpp"
#include "reconcile/helm/program.hpp"

namespace reconcile {

// The command line as it was typed. Context turns it into what the work needs.
struct Options {
  std::string program;
  std::string command;
  io::Strings operands;

  std::string file;
  io::Strings targets;
  io::Strings only;
  bool all_system_charts = false;
  std::string from_list;
  std::string from_dump;

  io::Strings repos;
  bool offline = false;
  std::string cache_dir;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string username;
  bool password_stdin = false;
  bool plain_http = false;

  std::string kubeconfig;
  std::string kube_context;
  std::string helm;
  std::string ns;
  bool takes_namespace = false; // Whether the command has -n.
  bool all_namespaces = false;
  bool all_contexts = false;
  bool stuck = false;

  std::string timeout;
  std::string request_timeout;
  std::string stale_after;
  std::string queue_timeout;
  std::string settle;
  bool no_wait = false;
  bool fail_fast = false;
  bool logs = false;
  bool allow_downgrade = false;
  io::Strings allow_crd_deletion;
  io::Strings allow_deletion;
  io::Strings recreate;
  bool ignore_rancher = false;
  bool ignore_rejected_writes = false;
  bool reapply = false;
  bool rollback_on_failure = false;
  std::string strategy;
  bool skip_hooks = false;
  bool yes = false;
  bool dry_run = false;

  std::string grace;
  std::string deadline;
  std::string wait_for_upgrade;

  std::string older_than;
  bool all = false;

  std::string output;
  bool diff = false;
  bool show_values = false;
  bool detailed_exitcode = false;
  bool verbose = false;
  bool quiet = false;
  bool help = false;

  // Of `upgrade`, which needs Helm in order to read its command line.
  std::optional<ChosenHelm> chosen_helm;
  std::optional<HelmLine> helm_line;
};

} // namespace reconcile
