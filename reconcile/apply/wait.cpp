#include "reconcile/apply/wait.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "reconcile/apply/helm_errors.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration look_timeout = 3s;
constexpr io::Duration look_interval = 1s;
constexpr io::Duration reminder_interval = 30s;
constexpr io::Duration time_to_stop = 30s;
constexpr io::Duration longest_between_causes = 7s;
// A healthy run of the user's own line says little.
constexpr std::size_t most_reports_for_line = 2;

} // namespace

Waiter::Waiter(const Services& services, ReleaseId id, Mask mask)
    : services_(services), id_(std::move(id)), mask_(std::move(mask)),
      api_(services.cluster.api.sibling(look_timeout)), objects_(*api_),
      causes_(*api_, services, id_.name, mask_) {
  api_->ignore_stop_requests();
}

Waiter::~Waiter() { services_.progress.show(id_.name, ""); }

io::Exit Waiter::await_helm(RunningHelm& helm, OnSignal on_signal, const Objects& watched,
                            io::Duration deadline) {
  const Policy& policy = services_.policy;
  const io::Stopwatch running;
  io::Stopwatch since_look;
  std::optional<io::Stopwatch> stopping;
  HelmErrors errors(services_.progress, mask_);
  causes_.begin(services_.cluster.api.now());
  for (;;) {
    if (auto exit = helm.wait_for(50ms)) {
      if (policy.is_as_helm) errors.finish(*exit);
      if (stopping && !io::stop_requested() && !has_failed_fast_)
        exit->errors = "it did not finish within " + io::format_duration(deadline);
      return std::move(*exit);
    }
    if (policy.is_as_helm) errors.follow(helm);
    if (helm.is_about_to_clean_up()) look_before_clean_up(helm, watched);
    if (!stopping && give_up_if_due(helm, on_signal, running.elapsed() > deadline))
      stopping.emplace();
    if (stopping && stopping->elapsed() > time_to_stop) {
      throw io::Error(io::Fault::failed,
                      fmt::format("Helm (process {}) has not ended", helm.process_id()),
                      "It is left running, since killing it would leave a pending revision.");
    }
    if (stopping || since_look.elapsed() < look_interval) continue;
    look_while_helm_waits(helm, watched);
    since_look = {};
  }
}

void Waiter::look_while_helm_waits(RunningHelm& helm, const Objects& watched) {
  report(io::stop_requested() ? "Helm, which cannot be stopped safely in this step"
                              : describe(look_for_causes(watched)));
  if (should_fail_fast()) helm.ask_to_stop();
}

void Waiter::look_before_clean_up(RunningHelm& helm, const Objects& watched) {
  causes_interval_ = {};
  look_for_causes(watched);
  helm.go_on();
}

bool Waiter::give_up_if_due(RunningHelm& helm, OnSignal on_signal, bool is_late) {
  const bool can_stop = on_signal == OnSignal::forward;
  if (!is_late && !(can_stop && io::stop_requested())) return false;
  services_.progress.say(fmt::format(
      "{}: {}", id_.name, can_stop ? "asking Helm to stop" : "Helm has passed its timeout"));
  if (can_stop) helm.ask_to_stop();
  return true;
}

// True only once.
bool Waiter::should_fail_fast() {
  if (!services_.policy.fail_fast || has_failed_fast_) return false;
  has_failed_fast_ = causes_.is_hopeless();
  if (has_failed_fast_)
    services_.progress.say(id_.name + ": waiting will not help, so it stops now (--fail-fast)");
  return has_failed_fast_;
}

Findings Waiter::await_working(const Objects& workloads, io::Time changed_at) {
  const Policy& policy = services_.policy;
  Settling settling(policy.settle, changed_at);
  // Helm's wait and this one share the timeout.
  const io::Duration deadline = std::max<io::Duration>(policy.timeout - since_start_.elapsed(),
                                                       policy.settle + look_interval);
  for (const io::Stopwatch waiting; !io::stop_requested(); std::this_thread::sleep_for(500ms)) {
    std::vector<Unready> failing;
    try {
      failing = settling.look(*api_, objects_, workloads, id_.ns);
    } catch (const io::Error& error) {
      services_.progress.trace(error.what()); // Helm needs no such look.
    }
    std::erase_if(failing, [](const Unready& each) {
      return each.has_settled_pod || !is_awaited_by_helm(each.live);
    });
    if (failing.empty()) break;
    note_causes(failing, workloads);
    if (!should_fail_fast() && waiting.elapsed() < deadline) {
      report(failing.front().text());
      continue;
    }
    if (!has_failed_fast_ && std::ranges::none_of(causes_of(failing), names_cause)) break;
    throw io::Error(io::Fault::failed,
                    fmt::format("no new pod of {} works", mask_(failing.front().key.text())));
  }
  const Readiness readiness = look(workloads);
  Findings warnings = readiness.index() == 0 ? causes_of(std::get<0>(readiness)) : Findings();
  std::erase_if(warnings, std::not_fn(names_cause));
  for (auto& warning : warnings) warning.severity = Severity::warning;
  return without_told_evidence(warnings);
}

void Waiter::await_ready(const Objects& workloads, io::Time changed_at) {
  causes_.begin(changed_at);
  await(workloads, services_.policy.timeout);
  settling_.emplace(services_.policy.settle, changed_at);
  look(workloads);
}

void Waiter::await_settled(const Objects& workloads) {
  if (services_.policy.settle > 0s)
    await(workloads, services_.policy.settle + services_.policy.timeout);
}

void Waiter::await(const Objects& workloads, io::Duration deadline) {
  for (const io::Stopwatch waiting;; io::pause_for(250ms)) {
    const Readiness readiness = look_for_causes(workloads);
    const auto* error = std::get_if<io::Error>(&readiness);
    if (error == nullptr && std::get<0>(readiness).empty()) return;
    if (error != nullptr && error->fault() == io::Fault::access) {
      throw io::Error(error->fault(),
                      fmt::format("cannot check that it is ready: {}", error->what()),
                      error->remedy());
    }
    if (waiting.elapsed() >= deadline) {
      throw io::Error(io::Fault::failed,
                      fmt::format("still waiting after {} for {}", io::format_duration(deadline),
                                  mask_(describe(readiness))));
    }
    report(describe(readiness));
  }
}

void Waiter::await_gone(const Objects& objects) {
  const io::Stopwatch waiting;
  for (const auto& [key, deleted] : objects) {
    for (;; io::pause_for(100ms)) {
      const auto live = services_.cluster.objects.find(key, deleted, id_.ns);
      if (!live || (*live)["metadata"]["uid"] != deleted["metadata"]["uid"]) break;
      if (waiting.elapsed() >= services_.policy.timeout) {
        throw io::Error(io::Fault::failed,
                        fmt::format("{} is still there after {}; its finalizers are {}", key.text(),
                                    io::format_duration(services_.policy.timeout),
                                    io::to_json((*live)["metadata"]["finalizers"])));
      }
      report("the deletion of " + key.text());
    }
  }
}

Findings Waiter::explain(const Objects& objects) {
  const Readiness readiness = look(objects);
  const Findings now = readiness.index() == 0 ? causes_of(std::get<0>(readiness)) : Findings();
  const Findings earlier = causes_.seen();
  const bool knows_more = now.empty() || (std::ranges::none_of(now, names_cause) &&
                                          std::ranges::any_of(earlier, names_cause));
  return without_told_evidence(knows_more ? earlier : now);
}

Findings Waiter::without_told_evidence(Findings causes) const {
  for (auto& cause : causes) {
    if (services_.policy.is_as_helm && causes_.has_told(cause)) cause.evidence.clear();
  }
  return causes;
}

Findings Waiter::causes_of(const std::vector<Unready>& all) {
  Findings findings;
  for (const auto& unready : all) {
    Findings causes;
    try {
      causes = explain_workload(*api_, unready.live, mask_);
    } catch (const io::Error& error) {
      services_.progress.trace(error.what());
    }
    if (causes.empty()) {
      causes.push_back(
          {.id = "workload-not-ready", .subject = id_.text(), .message = unready.text()});
    }
    for (const auto& cause : causes) findings.push_back(masked(cause, mask_));
  }
  return each_once(findings);
}

Waiter::Readiness Waiter::look_for_causes(const Objects& objects) {
  Readiness readiness = look(objects);
  if (readiness.index() == 0) note_causes(std::get<0>(readiness), objects);
  return readiness;
}

// It lists a namespace's pods, so it is done less often where that is slow.
void Waiter::note_causes(const std::vector<Unready>& unready, const Objects& objects) {
  if (since_causes_.elapsed() < causes_interval_) return;
  since_causes_ = {};
  try {
    causes_.look(unready, objects);
  } catch (const io::Error& error) {
    services_.progress.trace(error.what());
  }
  causes_interval_ = std::clamp(5 * since_causes_.elapsed(), look_interval, longest_between_causes);
}

Waiter::Readiness Waiter::look(const Objects& objects) {
  const auto once = api_->read_once();
  try {
    auto unready = find_unready(objects_, objects, id_.ns);
    return unready.empty() ? find_unsettled(objects) : unready;
  } catch (const io::Error& error) {
    services_.progress.trace(error.what());
    return error;
  }
}

std::vector<Unready> Waiter::find_unsettled(const Objects& workloads) {
  std::vector<Unready> unsettled;
  if (!settling_) return unsettled;
  if (const auto denial =
          try_reading([&] { unsettled = settling_->look(*api_, objects_, workloads, id_.ns); })) {
    services_.progress.say(fmt::format("{}: not checked, {}: whether its containers restart",
                                       id_.name, denial->why_not_checked));
    settling_.reset();
  }
  return unsettled;
}

std::string Waiter::describe(const Readiness& readiness) {
  if (const auto* error = std::get_if<io::Error>(&readiness)) {
    return error->fault() == io::Fault::access ? "Helm; this account may not read the workloads"
                                               : "the API server, which does not answer";
  }
  return std::get<0>(readiness).empty() ? "Helm" : std::get<0>(readiness).front().text();
}

void Waiter::report(const std::string& awaited) {
  services_.progress.show(id_.name, io::format_age(since_start_.elapsed()));
  const bool is_news = awaited != "Helm" && !reports_.contains(awaited);
  const bool is_due = since_report_.elapsed() >= reminder_interval;
  const bool is_told = services_.policy.is_as_helm ? is_news && (reports_.empty() || is_due) &&
                                                         reports_.size() < most_reports_for_line
                                                   : is_news || is_due;
  if (!is_told) return;
  services_.progress.say(fmt::format("{}: waiting for {}", id_.name, mask_(awaited)));
  reports_.insert(awaited);
  since_report_ = {};
}

} // namespace reconcile
