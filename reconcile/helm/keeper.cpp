#include "reconcile/helm/keeper.hpp"

#include <csignal>

#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/net/gated_relay.hpp"
#include "reconcile/kube/heartbeat.hpp"
#include "reconcile/kube/http_api.hpp"

namespace reconcile {
namespace {

constexpr io::Duration connect_timeout = std::chrono::seconds(5);

class Keeper {
 public:
  Keeper(const io::Value& settings, io::Progress& progress)
      : environment_(io::Environment::of_this_process()),
        connection_(connection_to(settings["cluster"], settings["user"])),
        lease_{settings["leaseNamespace"].text(), settings["leaseName"].text()},
        holder_(settings["holder"].text()), parent_(settings["parent"].integer()),
        progress_(progress),
        heartbeat_(HttpApi(connection_, environment_, connect_timeout, progress), lease_, holder_,
                   HelmRun{settings["release"].text(),
                           static_cast<int>(settings["revision"].integer())}) {}

  io::Exit run(const io::Strings& command) {
    heartbeat_.start();
    io::Exit exit = run_helm(command);
    try {
      note_end(exit);
    } catch (const io::Error& error) {
      progress_.trace(error.what()); // The Lease lapses by itself.
    }
    return exit;
  }

 private:
  io::Exit run_helm(const io::Strings& command) {
    const io::GatedRelay relay({.url = connection_.server,
                                .proxy = connection_.cluster["proxy-url"].text(),
                                .environment = environment_,
                                .stall_timeout = connect_timeout},
                               [this] { return heartbeat_.time_to_write(); });
    Connection relayed = connection_;
    relayed.cluster.edit("proxy-url") = relay.proxy_url();
    io::Process helm({.program = command.front(),
                      .arguments = {command.begin() + 1, command.end()},
                      .environment = environment_,
                      .attachment = relayed.as_kubeconfig(),
                      .interactive = true});
    for (;;) {
      if (auto exit = helm.wait_for(std::chrono::milliseconds(20))) return std::move(*exit);
      if (io::stop_requested()) helm.ask_to_stop();
      if (heartbeat_.is_lost() || heartbeat_.since_renewal() > longest_keeper_pause) break;
    }
    helm.kill();
    return {.code = 1,
            .errors = fmt::format("Error: Helm was stopped, because the lock (Lease {}) {}\n",
                                  lease_.text(),
                                  heartbeat_.is_lost() ? "was lost" : "could not be renewed")};
  }

  // So that the next run need not wait for the Lease to lapse.
  void note_end(const io::Exit& exit) {
    Api& api = heartbeat_.stop();
    change_lease(api, lease_, [&](Lease& lease) {
      if (lease.holder != holder_) return false;
      if (exit.succeeded()) lease.helm.reset();
      if (lease.helm) lease.helm->until = api.now();
      if (getppid() != parent_) lease.holder.clear();
      return true;
    });
  }

  io::Environment environment_;
  Connection connection_;
  LeaseId lease_;
  std::string holder_;
  std::int64_t parent_;
  io::Progress& progress_;
  Heartbeat heartbeat_;
};

} // namespace

io::ProcessOptions under_keeper(io::ProcessOptions helm, const Connection& connection,
                                const KeeperTask& task) {
  helm.arguments.insert(helm.arguments.begin(), {keeper_argument, helm.program.string()});
  // Under an emulator, the kernel cannot start this program's own file.
  const std::string named = io::Environment::of_this_process().get("HELM_RECONCILE_SELF");
  helm.program = named.empty() ? "/proc/self/exe" : named;
  helm.attachment = io::to_json(io::Value::map({{"cluster", connection.cluster},
                                                {"user", connection.user},
                                                {"leaseNamespace", task.lease.ns},
                                                {"leaseName", task.lease.name},
                                                {"holder", our_identity()},
                                                {"parent", getpid()},
                                                {"release", task.helm.release},
                                                {"revision", task.helm.revision}}));
  return helm;
}

int run_as_keeper(const io::Strings& command, io::Progress& progress) {
  io::Exit exit;
  try {
    exit = Keeper(io::parse_json(io::read_text(io::ProcessOptions::attachment_path)), progress)
               .run(command);
  } catch (const io::Error& error) {
    exit = {.code = 1, .errors = fmt::format("Error: {}\n", error.what())};
  }
  io::write_all(STDOUT_FILENO, exit.output);
  io::write_all(STDERR_FILENO, exit.errors);
  if (exit.signal != 0 && std::signal(exit.signal, SIG_DFL) != SIG_IGN) kill(getpid(), exit.signal);
  return exit.signal != 0 ? 1 : exit.code;
}

} // namespace reconcile
