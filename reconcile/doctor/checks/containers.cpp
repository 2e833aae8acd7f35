#include "reconcile/doctor/checks/pods.hpp"

#include <algorithm>
#include <fmt/core.h>

#include "reconcile/doctor/checks/object.hpp"
#include "reconcile/model/excerpt.hpp"

namespace reconcile {
namespace {

using io::Value;

// Which probe has made the kubelet stop the container, if one has. A program that is told to stop
// ends with one of these statuses. With another status, the program failed first.
std::optional<std::string> killing_probe(const std::string& name, const Value& last,
                                         const std::vector<Value>& warnings) {
  constexpr int by_sigkill = 137;
  constexpr int by_sigterm = 143;
  const auto status = last["exitCode"].integer(-1);
  if (status != 0 && status != by_sigkill && status != by_sigterm) return std::nullopt;
  for (const auto& warning : warnings) {
    if (!warning["involvedObject"]["fieldPath"].text().ends_with("{" + name + "}")) continue;
    for (const std::string probe : {"Liveness", "Startup"}) {
      if (warning["message"].text().starts_with(probe + " probe failed"))
        return io::lowercase(probe);
    }
  }
  return std::nullopt;
}

std::optional<Finding> diagnose_crash(const Value& pod, const Value& container, bool is_overdue,
                                      const ClusterSnapshot& snapshot) {
  const Value& waiting = container["state"]["waiting"];
  const Value& ended = container["state"]["terminated"];
  const Value& last = ended.is_map() ? ended : container["lastState"]["terminated"];
  // A reboot leaves the reason Unknown, and a Job is meant to try again.
  const bool has_crashed = last["exitCode"].integer() != 0 && last["reason"].text() != "Unknown" &&
                           !container["ready"].is_true();
  const bool backs_off =
      waiting["reason"].text() == "CrashLoopBackOff" || keeps_restarting(container, snapshot.now);
  const bool is_jobs = pod["spec"]["restartPolicy"].text() == "OnFailure";
  if (is_overdue ? !has_crashed && !backs_off : !backs_off || is_jobs) return std::nullopt;

  const std::string& name = container["name"].text();
  const bool out_of_memory = last["reason"].text() == "OOMKilled";
  io::Strings flags{"-c", name};
  if (!ended.is_map()) flags.emplace_back("--previous");
  Finding finding{
      .id = "crash-loop",
      .message =
          fmt::format("The container {} {}.", name, out_of_memory ? "runs out of memory" : "fails"),
      .evidence = last.is_map() ? fmt::format("it ended with status {} ({})",
                                              last["exitCode"].integer(), reason_and_message(last))
                                : reason_and_message(waiting),
      .fix = {out_of_memory ? "Raise its memory limit. Its log:" : "Read its log:",
              kubectl_on(pod, {"logs"}, flags)}};
  const auto probe = killing_probe(name, last, snapshot.warnings_about("Pod", path_of(pod)));
  if (probe && !out_of_memory) {
    finding.id = "probe-failed";
    finding.message =
        fmt::format("The container {} fails its {} probe, so the kubelet kills it.", name, *probe);
    finding.fix = {"Check the probe's port and path, and whether the program needs more time to "
                   "start. Its log:",
                   kubectl_on(pod, {"logs"}, flags)};
  }
  return finding;
}

} // namespace

std::optional<Finding> diagnose_container(const Value& pod, const Value& container, bool is_overdue,
                                          const ClusterSnapshot& snapshot) {
  const Value& waiting = container["state"]["waiting"];
  const std::string& reason = waiting["reason"].text();
  if (io::contains(reason, "Image")) {
    return Finding{.id = "image-pull",
                   .message = fmt::format("The image {} cannot be pulled.",
                                          excerpt(container["image"].text())),
                   .evidence = reason_and_message(waiting),
                   .fix = "Check the tag, the mirror and the pull secret. In an air gap, load the "
                          "image on the node."};
  }
  if (reason.starts_with("CreateContainer") || reason == "RunContainerError") {
    return Finding{.id = "container-config",
                   .message = "A container cannot be created.",
                   .evidence = reason_and_message(waiting),
                   .fix = "Create or correct what the kubelet names."};
  }
  return diagnose_crash(pod, container, is_overdue, snapshot);
}

std::optional<Finding> diagnose_initialization(const Value& pod, const ClusterSnapshot& snapshot) {
  if (condition_of(pod, "Initialized")["status"].text() != "False") return std::nullopt;
  // Any that run before the last one are sidecars.
  const auto& all = pod["status"]["initContainerStatuses"].items();
  const auto last = std::find_if(all.rbegin(), all.rend(),
                                 [](const Value& each) { return each["state"].has("running"); });
  if (last == all.rend()) return std::nullopt;
  const std::string& name = (*last)["name"].text();
  const auto since = io::parse_time((*last)["state"]["running"]["startedAt"].text());
  return Finding{
      .id = "init-not-finished",
      .message =
          fmt::format("The init container {} does not finish, so the others do not start.", name),
      .evidence = since ? "it has run for " + io::format_age(snapshot.now - *since) : "",
      .fix = {"Its log should say what it waits for:", kubectl_on(pod, {"logs"}, {"-c", name})}};
}

bool keeps_restarting(const Value& container, io::Time now) {
  using std::chrono::minutes;
  const Value& ended = container["state"]["terminated"];
  const Value& last = ended.is_map() ? ended : container["lastState"]["terminated"];
  const auto started = io::parse_time(last["startedAt"].text());
  const auto finished = io::parse_time(last["finishedAt"].text());
  // A reboot leaves the reason Unknown. The kubelet forgives a container after ten minutes of
  // running.
  if (container["restartCount"].integer() < 2 || !started || !finished ||
      last["reason"].text() == "Unknown")
    return false;
  const io::Duration last_run = *finished - *started;
  const auto running_since = io::parse_time(container["state"]["running"]["startedAt"].text());
  return last_run < minutes(10) && (!running_since || now - *running_since < last_run + minutes(1));
}

} // namespace reconcile
