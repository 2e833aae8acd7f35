#include "reconcile/cli/helm_flow.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "reconcile/apply/causes.hpp"
#include "reconcile/report/text.hpp"

namespace reconcile {
namespace {

// The first that names one, and else the first of any kind.
std::optional<Finding> take_cause(Findings& findings) {
  const auto is_cause = [](const Finding& each) {
    return each.severity == Severity::blocker || each.id == "helm-error";
  };
  auto found = std::ranges::find_if(
      findings, [&](const Finding& each) { return is_cause(each) && names_cause(each); });
  if (found == findings.end()) found = std::ranges::find_if(findings, is_cause);
  if (found == findings.end()) return std::nullopt;
  Finding cause = *found;
  findings.erase(found);
  // Those without evidence have been told while Helm was waiting.
  std::erase_if(findings, [&](const Finding& each) {
    return is_cause(each) && each.evidence.empty() && each.id != "rollback-failed";
  });
  return cause;
}

} // namespace

Result ending_of(const RunResult& outcome, const ReleaseId& id, const CommandPrinter& write) {
  Findings findings = outcome.findings;
  if (!outcome.error ||
      (outcome.helm && outcome.helm->succeeded() && outcome.error->fault() != io::Fault::failed)) {
    if (outcome.error) {
      findings.push_back({.id = "check-not-run",
                          .severity = Severity::warning,
                          .subject = id.text(),
                          .message = "Helm has succeeded, but its result could not be confirmed.",
                          .evidence = outcome.error->what()});
    }
    return {.diagnostics = findings_text(findings, write), .changed = outcome.changed};
  }

  const bool has_gone_back =
      std::ranges::count(findings, FindingId("rolled-back"), &Finding::id) > 0;
  std::string message = outcome.error->what();
  Fix next{outcome.error->remedy()};
  if (const auto cause = take_cause(findings)) {
    if (cause->subject != id.text())
      message += fmt::format(": {}: {}", cause->subject, cause->message);
    else if (cause->id == "workload-not-ready")
      message += ": " + cause->message;
    message += fmt::format(" [{}]", cause->id.name());
    if (!cause->evidence.empty()) message += "\n" + cause->evidence;
    next = next + (has_gone_back ? of_removed_pod(*cause) : *cause).fix;
  }
  // What is live now matters more than the cause.
  if (const auto stuck = std::ranges::find(findings, FindingId("rollback-failed"), &Finding::id);
      stuck != findings.end())
    next = std::exchange(stuck->fix, {});
  if (!next.has_command()) {
    next = next + Fix{"When the cause is gone, run the same command again."} +
           (outcome.can_be_undone && !has_gone_back
                ? Fix{"To go back instead:",
                      own_command({"undo", "--namespace", id.ns, "--only", id.name})}
                : Fix{"To see the release as it is now:",
                      own_command({"list", "--namespace", id.ns})});
  }
  // Helm has run, so another writer is no reason to run it again.
  const io::Fault fault = outcome.error->fault();
  return {.diagnostics = findings_text(findings, write),
          .error = io::Error(fault == io::Fault::busy ? io::Fault::failed : fault, message,
                             next.text(write)),
          .changed = outcome.changed};
}

} // namespace reconcile
