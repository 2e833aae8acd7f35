#include "reconcile/apply/wait.hpp"

#include <fmt/core.h>

#include "chartcache/io/signals.hpp"
#include "reconcile/diagnose/scene_reader.hpp"

namespace reconcile {
namespace {

using namespace std::chrono_literals;

constexpr io::Duration look_patience = 3s;
constexpr io::Duration look_interval = 1s;
constexpr io::Duration reminder_interval = 30s;
constexpr io::Duration time_to_stop = 30s;

std::string describe(const std::optional<std::vector<Unready>>& unready) {
  if (!unready) return "the API server, which does not answer";
  return unready->empty() ? "Helm" : unready->front().text();
}

} // namespace

Waiter::Waiter(const Tools& tools, ReleaseId id, Mask mask)
    : tools_(tools), id_(std::move(id)), mask_(std::move(mask)),
      api_(tools.cluster.api.sibling(look_patience)), objects_(*api_) {
  api_->outlast_signals();
}

Waiter::~Waiter() { tools_.progress.show(id_.name, ""); }

io::Exit Waiter::await_helm(io::Process& helm, OnSignal on_signal, const Objects& watched) {
  // Helm's --timeout runs once for the workloads and again for a hook, and bounds no API call.
  const io::Duration deadline = (2 * tools_.policy.timeout) + tools_.policy.request_timeout;
  const io::Stopwatch running;
  io::Stopwatch since_look;
  std::optional<io::Stopwatch> stopping;
  for (;;) {
    if (auto exit = helm.wait_for(50ms)) {
      if (stopping) exit->errors = "it did not finish within " + io::format_duration(deadline);
      return std::move(*exit);
    }
    const bool passes_on = on_signal == OnSignal::pass_it_on;
    if (!stopping && (running.elapsed() > deadline || (passes_on && io::stop_requested()))) {
      give_up_on(helm, on_signal);
      stopping.emplace();
    }
    if (stopping && stopping->elapsed() > time_to_stop) {
      throw io::Error(io::Fault::failed, fmt::format("Helm (process {}) has not ended", helm.id()),
                      "It is left running, since killing it would leave a pending revision.");
    }
    if (!stopping && since_look.elapsed() >= look_interval) {
      report(io::stop_requested() ? "the rollback, which cannot be stopped safely"
                                  : describe(look(watched)));
      since_look = {};
    }
  }
}

void Waiter::give_up_on(io::Process& helm, OnSignal on_signal) {
  const bool can_stop = on_signal == OnSignal::pass_it_on;
  tools_.progress.say(fmt::format("{}: {}", id_.name,
                                  can_stop ? "asking Helm to stop" : "the rollback is overdue"));
  if (can_stop) helm.ask_to_stop();
}

void Waiter::await_workloads(const Objects& workloads) {
  for (const io::Stopwatch waiting;; io::pause_for(250ms)) {
    const auto unready = look(workloads);
    if (unready && unready->empty()) return;
    if (waiting.elapsed() >= tools_.policy.timeout) {
      throw io::Error(io::Fault::failed, fmt::format("still waiting after {} for {}",
                                                     io::format_duration(tools_.policy.timeout),
                                                     mask_(describe(unready))));
    }
    report(describe(unready));
  }
}

Findings Waiter::explain(const Objects& objects) {
  Findings findings;
  for (const auto& unready : look(objects).value_or(std::vector<Unready>())) {
    Findings causes;
    try {
      causes = explain_workload(*api_, unready.live, mask_);
    } catch (const io::Error& error) {
      tools_.progress.trace(error.what());
    }
    if (causes.empty()) {
      causes.push_back(
          {.id = "workload-not-ready", .subject = id_.text(), .message = unready.text()});
    }
    append(findings, causes);
  }
  for (auto& finding : findings) {
    for (std::string* text :
         {&finding.subject, &finding.message, &finding.evidence, &finding.fix}) {
      *text = mask_(*text);
    }
  }
  return findings;
}

std::optional<std::vector<Unready>> Waiter::look(const Objects& objects) {
  try {
    return find_unready(objects_, objects, id_.ns);
  } catch (const io::Error& error) {
    tools_.progress.trace(error.what());
    return std::nullopt;
  }
}

void Waiter::report(const std::string& awaited) {
  tools_.progress.show(id_.name, io::format_age(since_start_.elapsed()));
  const bool is_news = awaited != last_report_ && awaited != "Helm";
  if (!is_news && since_report_.elapsed() < reminder_interval) return;
  tools_.progress.say(fmt::format("{}: waiting for {}", id_.name, mask_(awaited)));
  last_report_ = awaited;
  since_report_ = {};
}

} // namespace reconcile
