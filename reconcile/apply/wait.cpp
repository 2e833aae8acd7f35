#include "reconcile/apply/wait.hpp"

#include <fmt/core.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "reconcile/doctor/snapshot_reader.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration look_timeout = 3s;
constexpr io::Duration look_interval = 1s;
constexpr io::Duration reminder_interval = 30s;
constexpr io::Duration time_to_stop = 30s;

} // namespace

Waiter::Waiter(const Services& services, ReleaseId id, Mask mask)
    : services_(services), id_(std::move(id)), mask_(std::move(mask)),
      api_(services.cluster.api.sibling(look_timeout)), objects_(*api_) {
  api_->ignore_stop_requests();
}

Waiter::~Waiter() { services_.progress.show(id_.name, ""); }

io::Exit Waiter::await_helm(RunningHelm& helm, OnSignal on_signal, const Objects& watched,
                            io::Duration deadline) {
  const io::Stopwatch running;
  io::Stopwatch since_look;
  std::optional<io::Stopwatch> stopping;
  for (;;) {
    if (auto exit = helm.wait_for(50ms)) {
      if (stopping && !io::stop_requested())
        exit->errors = "it did not finish within " + io::format_duration(deadline);
      return std::move(*exit);
    }
    const bool passes_on = on_signal == OnSignal::forward;
    if (!stopping && (running.elapsed() > deadline || (passes_on && io::stop_requested()))) {
      give_up_on(helm, on_signal);
      stopping.emplace();
    }
    if (stopping && stopping->elapsed() > time_to_stop) {
      throw io::Error(io::Fault::failed,
                      fmt::format("Helm (process {}) has not ended", helm.process_id()),
                      "It is left running, since killing it would leave a pending revision.");
    }
    if (!stopping && since_look.elapsed() >= look_interval) {
      report(io::stop_requested() ? "Helm, which cannot be stopped safely in this step"
                                  : describe(look(watched)));
      since_look = {};
    }
  }
}

void Waiter::give_up_on(RunningHelm& helm, OnSignal on_signal) {
  const bool can_stop = on_signal == OnSignal::forward;
  services_.progress.say(fmt::format(
      "{}: {}", id_.name, can_stop ? "asking Helm to stop" : "Helm has passed its timeout"));
  if (can_stop) helm.ask_to_stop();
}

void Waiter::await_ready(const Objects& workloads, io::Time changed_at) {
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
    const Readiness readiness = look(workloads);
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
  Findings findings;
  const Readiness readiness = look(objects);
  if (std::holds_alternative<io::Error>(readiness)) return findings;
  for (const auto& unready : std::get<0>(readiness)) {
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
    append(findings, causes);
  }
  for (auto& finding : findings) {
    for (std::string* text : {&finding.subject, &finding.message, &finding.evidence})
      *text = mask_(*text);
    finding.fix.rewrite(mask_);
  }
  return each_once(findings);
}

Waiter::Readiness Waiter::look(const Objects& objects) {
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
  const bool is_news = awaited != last_report_ && awaited != "Helm";
  if (!is_news && since_report_.elapsed() < reminder_interval) return;
  services_.progress.say(fmt::format("{}: waiting for {}", id_.name, mask_(awaited)));
  last_report_ = awaited;
  since_report_ = {};
}

} // namespace reconcile
