#include "chartcache/base/signals.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>
#include <unistd.h>

#include "chartcache/base/error.hpp"

namespace io {
namespace {

std::atomic<bool> stop_flag{false};
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler sets it");

std::atomic<pid_t> watched_parent{0};

void request_stop(int /*signal*/) { stop_flag = true; }

} // namespace

void install_signal_handlers() {
  // Without SA_RESTART, so that a read from the terminal ends too.
  struct sigaction action{};
  action.sa_handler = request_stop;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  action.sa_handler = SIG_IGN;
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) sigaction(signal, &action, nullptr);
  // If a parent left this ignored, the exit status of our children would be lost.
  action.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &action, nullptr);
}

void stop_when_parent_ends() { watched_parent = getppid(); }

bool stop_requested() { return stop_flag || (watched_parent != 0 && watched_parent != getppid()); }

bool take_stop_request() { return stop_flag.exchange(false); }

void throw_if_stop_requested() {
  if (stop_requested()) throw Error(Fault::interrupted, "stopped by a signal");
}

void pause_for(Duration duration) {
  constexpr Duration slice{20};
  for (const Stopwatch watch; watch.elapsed() < duration;) {
    throw_if_stop_requested();
    std::this_thread::sleep_for(std::min(slice, duration - watch.elapsed()));
  }
}

} // namespace io
