#include "reconcile/gateway/keeper.hpp"

#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "reconcile/gateway/run_gateway.hpp"
#include "reconcile/kube/heartbeat.hpp"
#include "reconcile/kube/http_api.hpp"

namespace reconcile {
namespace {

constexpr io::Duration own_request_timeout = std::chrono::seconds(30);
constexpr io::Duration longest_hold = std::chrono::seconds(8);

class Keeper {
 public:
  Keeper(const io::Value& settings, io::Progress& progress)
      : settings_(settings), plan_(run_plan_from(settings["plan"])), progress_(progress),
        api_(connection_to(settings["cluster"], settings["user"]),
             io::Environment::of_this_process(), own_request_timeout, progress, settings["login"]),
        heartbeat_(api_, plan_.limits.lease, settings["holder"].text(),
                   HelmRun{plan_.records.id.text(), plan_.limits.revision}) {
    api_.ignore_stop_requests();
  }

  io::Exit run(const io::Strings& command) {
    if (has_lease()) heartbeat_.start();
    io::Exit exit = run_helm(command);
    try {
      if (has_lease()) note_end(exit);
    } catch (const io::Error& error) {
      progress_.trace(error.what()); // The Lease lapses by itself.
    }
    return exit;
  }

 private:
  bool has_lease() const { return !plan_.limits.lease.name.empty(); }
  bool has_lost_lease() const {
    return has_lease() &&
           (heartbeat_.is_lost() || heartbeat_.since_renewal() > longest_keeper_pause);
  }

  // The run looks at what Helm is about to delete, and then empties the file.
  void let_run_look() const {
    const auto is_there = [&] { return getppid() == settings_["parent"].integer(); };
    const std::string& path = settings_["hold"].text();
    if (is_there()) std::ofstream(path) << '?';
    for (const io::Stopwatch held;
         is_there() && held.elapsed() < longest_hold && std::ifstream(path).peek() == '?';)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  io::Exit run_helm(const io::Strings& command) {
    const auto writer = api_.behind([this]() -> std::optional<io::Duration> {
      if (!has_lease()) return own_request_timeout;
      return has_lost_lease() ? std::nullopt : std::optional(heartbeat_.time_to_write());
    });
    writer->ignore_stop_requests();
    RunGateway gateway(api_, *writer, plan_, [this] { let_run_look(); });
    io::Process helm(gateway.door().admit({.program = command.front(),
                                           .arguments = {command.begin() + 1, command.end()},
                                           .environment = io::Environment::of_this_process(),
                                           .interactive = true}));
    io::Exit exit;
    try {
      exit = serve(gateway.door(), helm);
    } catch (const io::Error& error) {
      helm.kill();
      exit = {.code = 1,
              .errors = fmt::format("Error: Helm was stopped, because {}\n", error.what())};
    }
    if (getppid() == settings_["parent"].integer()) {
      const GatewayReport report = gateway.report();
      std::ofstream(settings_["report"].text())
          << io::to_json(io::Value::map({{"kept", io::Value::list_of(report.kept_data)},
                                         {"refused", report.has_refused_deletion},
                                         {"idle", report.has_written_nothing},
                                         {"late", report.came_too_late}}));
    }
    return exit;
  }

  io::Exit serve(Door& door, io::Process& helm) const {
    for (;; door.serve_for(std::chrono::milliseconds(3))) {
      if (auto exit = helm.wait_for({})) return std::move(*exit);
      if (io::stop_requested()) helm.ask_to_stop();
      if (!has_lost_lease()) continue;
      throw io::Error(io::Fault::busy,
                      fmt::format("the lock (Lease {}) {}", plan_.limits.lease.text(),
                                  heartbeat_.is_lost() ? "was lost" : "could not be renewed"));
    }
  }

  // So that the next run need not wait for the Lease to lapse.
  void note_end(const io::Exit& exit) {
    if (!exit.succeeded()) heartbeat_.stop(); // So that it reads the server's time anew.
    heartbeat_.end_with([&](Lease& lease, const Api& api) {
      if (lease.holder != settings_["holder"].text()) return false;
      if (exit.succeeded()) lease.helm.reset();
      if (lease.helm) lease.helm->until = api.now();
      if (getppid() != settings_["parent"].integer()) lease.holder.clear();
      return true;
    });
  }

  const io::Value& settings_;
  RunPlan plan_;
  io::Progress& progress_;
  HttpApi api_;
  Heartbeat heartbeat_;
};

class KeptHelm final : public RunningHelm {
 public:
  KeptHelm(io::ProcessOptions helm, Api& api, const RunPlan& plan)
      : process_(under_keeper(std::move(helm), api, plan)) {}

  std::optional<io::Exit> wait_for(io::Duration timeout) override {
    auto exit = process_.wait_for(timeout);
    // If only the keeper was killed, Helm is cut off and would wait in vain.
    if (exit && exit->signal != 0) killpg(process_.id(), SIGKILL);
    return exit;
  }
  void ask_to_stop() override { process_.ask_to_stop(); }
  int process_id() const override { return process_.id(); }

  GatewayReport report() const override {
    const std::string text = io::read_text(report_.path());
    const io::Value told = text.empty() ? io::Value() : io::parse_json(text);
    GatewayReport report{.has_refused_deletion = told["refused"].is_true(),
                         .has_written_nothing = told["idle"].is_true(),
                         .came_too_late = told["late"].is_true()};
    for (const auto& sentence : told["kept"].items()) report.kept_data.push_back(sentence.text());
    return report;
  }

  std::string errors_from(std::size_t offset) const override {
    return process_.errors_from(offset);
  }
  bool is_about_to_clean_up() const override { return lseek(hold_.number(), 0, SEEK_END) > 0; }
  void go_on() override { const std::ofstream emptied(hold_.path()); }

 private:
  io::ProcessOptions under_keeper(io::ProcessOptions helm, Api& api, const RunPlan& plan) const {
    helm.arguments.insert(helm.arguments.begin(), {keeper_argument, helm.program.string()});
    // Under an emulator, the kernel cannot start this program's own file.
    const std::string named = io::Environment::of_this_process().get("HELM_RECONCILE_SELF");
    helm.program = named.empty() ? "/proc/self/exe" : named;
    helm.attachment = io::to_json(io::Value::map({{"cluster", api.connection().cluster},
                                                  {"user", api.connection().user},
                                                  {"login", api.login()},
                                                  {"holder", our_identity()},
                                                  {"parent", getpid()},
                                                  {"report", report_.path()},
                                                  {"hold", hold_.path()},
                                                  {"plan", to_value(plan)}}));
    return helm;
  }

  io::Descriptor report_ = io::memory_file();
  io::Descriptor hold_ = io::memory_file();
  io::Process process_;
};

} // namespace

std::unique_ptr<RunningHelm> start_under_keeper(io::ProcessOptions helm, Api& api,
                                                const RunPlan& plan) {
  return std::make_unique<KeptHelm>(std::move(helm), api, plan);
}

int run_as_keeper(const io::Strings& command, io::Progress& progress) {
  io::Exit exit;
  try {
    const io::Value settings =
        io::parse_json(io::read_file(io::ProcessOptions::attachment_path, io::mebibytes(256)));
    exit = Keeper(settings, progress).run(command);
  } catch (const io::Error& error) {
    exit = {.code = 1, .errors = fmt::format("Error: {}\n", error.what())};
  }
  io::write_all(STDOUT_FILENO, exit.output);
  io::write_all(STDERR_FILENO, exit.errors);
  if (exit.signal != 0 && std::signal(exit.signal, SIG_DFL) != SIG_IGN) kill(getpid(), exit.signal);
  return exit.signal != 0 ? 1 : exit.code;
}

} // namespace reconcile
