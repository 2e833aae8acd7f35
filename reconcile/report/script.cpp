#include "reconcile/report/script.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/helm/values.hpp"
#include "reconcile/plan/guards.hpp"
#include "reconcile/report/script_library.hpp"

namespace reconcile {
namespace {

using io::shell_command;
using io::shell_quote;

std::string comment(const std::string& text) { return "# " + io::printable_line(text) + "\n"; }

std::string line(const io::Strings& words) { return shell_command(words) + "\n"; }

std::string expectation(const ReleaseId& id, int number, RevisionStatus status,
                        const std::string& version) {
  return line(
      {"expect", id.ns, id.name, fmt::format("{} {} {}", number, name_of(status), version)});
}

std::string expect_unchanged(const ReleasePlan& release) {
  const Revision& newest = *release.facts.release.newest();
  return expectation(release.id(), newest.number, newest.status, newest.version);
}

std::string archive_name(const ReleaseId& id) { return id.ns + "_" + id.name + ".tgz"; }

std::string get_chart(const ReleaseId& id, const ChartFacts& chart, const ScriptSetting& setting) {
  if (chart.url.empty()) return line({"use_cached", archive_name(id), chart.sha256, chart.path});
  io::Strings words{"pull", archive_name(id), chart.sha256, chart.url};
  if (!setting.ca_file.empty()) words.insert(words.end(), {"--ca-file", setting.ca_file});
  return line(words);
}

std::string resource_name(const ObjectKey& key) { return key.resource() + "/" + key.name; }

// Spells one release's steps, keeping count of the revisions that they make.
class ReleaseScript {
 public:
  ReleaseScript(const ReleasePlan& release, Mark mark, const ScriptSetting& setting)
      : release_(release), id_(release.id()), base_(*release.facts.release.base()),
        setting_(setting), mark_(std::move(mark)) {
    mark_.revision = release.facts.release.newest()->number;
    mark_.previous = release.facts.release.revision_to_return_to();
  }

  std::string write() {
    std::string text = "\n" + comment("== " + id_.text()) + expect_unchanged(release_);
    for (const auto& step : release_.steps) {
      if (step.action != Action::pull) text += comment(step.description) + spell(step);
    }
    return text;
  }

 private:
  std::string spell(const Step& step) {
    switch (step.action) {
      case Action::get_values: return get_values(step.revision);
      case Action::save_settings: return line({"save_fleet_settings", id_.ns});
      case Action::remove: return remove(step.objects);
      case Action::mark_run: return mark_run(step.revision);
      case Action::rollback: return roll_back(step);
      case Action::upgrade: return upgrade(step);
      case Action::restore_settings: return line({"restore_fleet_settings", id_.ns});
      case Action::verify: return verify();
      case Action::pull:
      case Action::create_namespace:
      case Action::create_crds:
      case Action::remove_hook:
      case Action::recreate:
      case Action::forget:
      case Action::uninstall:
      case Action::hold_job:
      case Action::resume_job:
      case Action::copy_record:
      case Action::close_copy:
      case Action::remove_copy:
      case Action::ask_owner:
      case Action::mark_failed:
      case Action::mark_superseded: break;
    }
    throw io::Error(io::Fault::refused, "a script cannot do this step: " + step.description,
                    "Use the `apply` command.");
  }

  std::string mark_run(int revision) const {
    const Release& release = release_.facts.release;
    io::Strings words{"kubectl",
                      "label",
                      "--overwrite",
                      "--namespace",
                      id_.ns,
                      setting_.storage == Storage::secret ? "secret" : "configmap",
                      record_name(id_.name, revision)};
    const io::Value labels = RepairMark{mark_.target_set, mark_.run, release.seen_at}.labels();
    for (const auto& [key, value] : labels.members()) words.push_back(key + "=" + value.text());
    return line(words);
  }

  std::string get_values(int revision) {
    if (revision == 0) return comment("The listing does not say which that is, so Helm finds it.");
    has_values_ = true;
    return fmt::format("values=$({})\n",
                       shell_command({"helm", "get", "values", id_.name, "--namespace", id_.ns,
                                      "--revision", std::to_string(revision), "--output", "json"}));
  }

  std::string expect_no_operation() const {
    return line({"expect_no_operation", id_.ns, id_.name});
  }

  std::string remove(const Objects& objects) const {
    std::string text = expect_no_operation();
    for (const auto& [key, object] : objects) {
      text += line({"kubectl", "delete", "--ignore-not-found", "--wait=false", "--namespace",
                    key.ns.empty() ? id_.ns : key.ns, "--", resource_name(key)});
    }
    return text;
  }

  std::string roll_back(const Step& step) {
    mark_.previous = ++mark_.revision;
    return expect_no_operation() + "undisturbed sheltered helm " +
           line(arguments_of(HelmCall::of(step, id_, setting_.timeout)));
  }

  std::string upgrade(const Step& step) {
    ++mark_.revision;
    // A listing shows no values, so there is no telling whether they would come through a pipe.
    const Revision& source = *release_.facts.release.last_good();
    const bool piped = has_values_ && !release_.facts.release.is_from_listing &&
                       survives_get_values(source.values);
    if (!piped && &source != &base_) {
      throw io::Error(io::Fault::refused,
                      fmt::format("a script cannot copy the values of {} exactly", id_.text()),
                      "Use the `apply` command.");
    }
    HelmCall call = HelmCall::of(step, id_, setting_.timeout);
    call.mark = mark_;
    call.wait = setting_.wait;
    call.values = piped ? ValuesFrom::standard_input : ValuesFrom::helm_itself;
    const std::string command =
        fmt::format("undisturbed {}helm {} \"$work/{}\"", piped ? "with_values " : "",
                    shell_command(arguments_of(call)), archive_name(id_));
    if (!release_.facts.release.is_from_listing) return command + "\n";
    // Nor does it show the apply method, which only Helm 4 reports.
    return fmt::format("about=$({})\n"
                       "case $about in *'\"applyMethod\":\"ssa\"'*) force=1 ;; *) force= ;; esac\n"
                       "{} ${{force:+--force-conflicts}}\n",
                       shell_command({"helm", "get", "metadata", id_.name, "--namespace", id_.ns,
                                      "--output", "json"}),
                       command);
  }

  std::string verify() const {
    const ReleaseFacts& facts = release_.facts;
    std::string text = expectation(id_, mark_.revision, RevisionStatus::deployed,
                                   facts.chart ? facts.chart->metadata.version : base_.version);
    if (has_values_) text += line({"expect_values", id_.ns, id_.name});
    if (!facts.inspection || !setting_.wait) return text;
    for (const auto& [key, object] : facts.inspection->wanted.objects) {
      const bool rolls = key.is_workload() &&
                         object["spec"]["updateStrategy"]["type"].text() != "OnDelete" &&
                         !object["spec"]["paused"].is_true();
      if (!rolls) continue;
      text += line({"kubectl", "rollout", "status", resource_name(key), "--namespace",
                    key.ns.empty() ? id_.ns : key.ns, "--timeout",
                    io::format_duration(setting_.timeout)});
    }
    return text;
  }

  const ReleasePlan& release_;
  const ReleaseId& id_;
  const Revision& base_;
  const ScriptSetting& setting_;
  Mark mark_;
  bool has_values_ = false;
};

std::string choose_cluster(const ScriptSetting& setting) {
  const std::string helm =
      setting.helm_program.empty() ? "\"${HELM_BIN:-helm}\"" : shell_quote(setting.helm_program);
  std::string text = "unset HELM_DEBUG HELM_NAMESPACE\n";
  if (!setting.connection) {
    return text + fmt::format("helm() {{ command {} \"$@\"; }}\n", helm) +
           "kubectl() { command kubectl --context \"${HELM_KUBECONTEXT:-}\" \"$@\"; }\n"
           "[ -z \"${HELM_KUBEAPISERVER:-}\" ] || { echo 'Unset HELM_KUBEAPISERVER: kubectl "
           "ignores it.' >&2; exit 1; }\n";
  }

  const Connection& connection = *setting.connection;
  const auto context_flag = [&](const std::string& flag) {
    return connection.context.empty() ? "" : " " + shell_quote(flag + "=" + connection.context);
  };
  text += "unset HELM_KUBEAPISERVER HELM_KUBEASGROUPS HELM_KUBEASUSER HELM_KUBECAFILE "
          "HELM_KUBECONTEXT\n"
          "unset HELM_KUBEINSECURE_SKIP_TLS_VERIFY HELM_KUBETLS_SERVER_NAME HELM_KUBETOKEN\n"
          "PATH=$PATH:/var/lib/rancher/rke2/bin\n";
  // With an empty kubeconfig, both use the pod's service account.
  text += fmt::format(
      "export KUBECONFIG={} HELM_DRIVER={}\n",
      shell_quote(connection.context.empty() ? "/dev/null" : io::join(connection.files, ":")),
      setting.storage == Storage::secret ? "secret" : "configmap");
  text += fmt::format("helm() {{ command {}{} \"$@\"; }}\n", helm, context_flag("--kube-context"));
  return text +
         fmt::format("kubectl() {{ command kubectl{} \"$@\"; }}\n", context_flag("--context"));
}

std::string library_for(const Plan& plan) {
  const auto has = [&](Action action) {
    return std::ranges::any_of(
        plan.releases, [&](const ReleasePlan& each) { return has_step(each.steps, action); });
  };
  std::string text(script_library::basics);
  if (has(Action::get_values)) text += script_library::values;
  if (has(Action::rollback) || has(Action::remove)) text += script_library::operations;
  text += script_library::clean_up;
  if (has(Action::pull) || has(Action::restore_settings)) text += "work=$(mktemp -d)\n";
  if (has(Action::restore_settings)) text += script_library::fleet_settings;
  if (has(Action::pull)) text += script_library::charts;
  return text;
}

std::string preconditions(const Plan& plan, const ScriptSetting& setting) {
  std::string text =
      "\n" + comment("== Stop here if the cluster has changed since the plan was made");
  if (setting.connection && !setting.connection->context.empty()) {
    // What stands before an @ is a user and a password.
    const std::string& server = setting.connection->cluster["server"].text();
    text += fmt::format("server=$(kubectl config view --minify --output 'jsonpath={{..server}}')\n"
                        "server=${{server##*@}}\n"
                        "[ \"$server\" = {} ] || stop \"the context now points to $server.\"\n",
                        shell_quote(server.substr(server.rfind('@') + 1)));
  }
  for (const auto& release : plan.releases) {
    if (!release.steps.empty()) text += expect_unchanged(release);
  }
  for (const auto& release : plan.releases) {
    if (release.facts.chart) text += get_chart(release.id(), *release.facts.chart, setting);
  }
  return text;
}

} // namespace

std::string write_script(const Plan& plan, const ScriptSetting& setting) {
  std::string text = "#!/bin/sh\n";
  if (!plan.has_steps()) return text + comment("helm-reconcile found nothing to do.");
  text += comment(setting.connection
                      ? "Planned by helm-reconcile for " + setting.connection->description() + "."
                      : "Planned by helm-reconcile from a listing, without the guards that need a "
                        "cluster. It acts on the cluster that helm points to.");
  text += "set -eu\nwork='' unrestored=''\n" + choose_cluster(setting) + library_for(plan) +
          preconditions(plan, setting);
  for (std::size_t i = 0; i < plan.releases.size(); ++i) {
    if (!plan.releases[i].steps.empty())
      text += ReleaseScript(plan.releases[i], setting.marks[i], setting).write();
  }
  // Quoting keeps them from the shell, but not from the terminal that shows the script.
  if (io::printable(text) != text) {
    throw io::Error(io::Fault::refused,
                    "a name or a path in the script would hold a control character",
                    "Rename it, or use `apply`, which needs no script.");
  }
  return text + "\necho 'Every release is at its target.'\n";
}

} // namespace reconcile
