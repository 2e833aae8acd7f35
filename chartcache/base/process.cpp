#include "chartcache/base/process.hpp"

#include <cerrno>
#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/base/signals.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;

constexpr int attachment_descriptor = 3;
constexpr std::size_t max_output = mebibytes(128);

std::vector<char*> null_terminated(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string written_to(const Descriptor& file) {
  lseek(file.number(), 0, SEEK_SET);
  return read_descriptor(file.number(), "a program's output", max_output);
}

bool is_executable(const Path& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; }

} // namespace

std::string Exit::error_text() const {
  if (!trim(errors).empty()) return std::string(trim(errors));
  return signal != 0 ? fmt::format("killed by signal {}", signal)
                     : fmt::format("exit status {}", code);
}

Process::Process(const ProcessOptions& command) {
  const auto check = [&](int code) {
    if (code == 0) return;
    throw Error(Fault::system,
                fmt::format("cannot run {}: {}", command.program.string(), errno_text(code)));
  };
  const Descriptor input = memory_file(command.input);
  const Descriptor attachment = memory_file(command.attachment.value_or(""));

  posix_spawn_file_actions_t actions{};
  check(posix_spawn_file_actions_init(&actions));
  const Owned<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> own_actions(&actions);
  const auto hand_over = [&](const Descriptor& file, int as) {
    check(posix_spawn_file_actions_adddup2(&actions, file.number(), as));
  };
  hand_over(output_, STDOUT_FILENO);
  if (!command.interactive) {
    hand_over(input, STDIN_FILENO);
    hand_over(errors_, STDERR_FILENO);
  }
  if (command.attachment) hand_over(attachment, attachment_descriptor);

  posix_spawnattr_t attributes{};
  check(posix_spawnattr_init(&attributes));
  const Owned<posix_spawnattr_t, posix_spawnattr_destroy> own_attributes(&attributes);
  check(posix_spawnattr_setflags(&attributes, command.interactive ? 0 : POSIX_SPAWN_SETSID));

  Strings words{command.program};
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  Strings variables;
  for (const auto& [name, value] : command.environment.variables) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  check(posix_spawn(&id_, command.program.c_str(), &actions, &attributes,
                    null_terminated(words).data(), null_terminated(variables).data()));
}

std::optional<Exit> Process::wait_for(Duration timeout) {
  int status = 0;
  for (const Stopwatch watch;; std::this_thread::sleep_for(2ms)) {
    const pid_t ended = waitpid(id_, &status, WNOHANG);
    if (ended == id_) break;
    if (ended < 0) throw Error(Fault::system, "cannot wait for a program: " + errno_text(errno));
    if (watch.elapsed() >= timeout) return std::nullopt;
  }
  may_signal_ = false; // The id is free for another process now.
  has_ended_ = true;
  return Exit{.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
              .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
              .output = written_to(output_),
              .errors = written_to(errors_)};
}

std::string Process::errors_from(std::size_t offset) const {
  // The child writes at the position that it shares with us, so that must not move.
  std::string text(std::size_t{64} * 1024, '\0');
  const ssize_t size =
      pread(errors_.number(), text.data(), text.size(), static_cast<off_t>(offset));
  text.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return text;
}

void Process::ask_to_stop() {
  if (std::exchange(may_signal_, false)) ::kill(id_, SIGTERM);
}

void Process::kill() {
  if (has_ended_) return;
  ::kill(id_, SIGKILL);
  wait_for(Duration::max());
}

Exit run(const ProcessOptions& command, Duration timeout, const std::function<void()>& meanwhile) {
  Process process(command);
  try {
    for (const Stopwatch watch; watch.elapsed() < timeout; meanwhile()) {
      throw_if_stop_requested();
      if (auto exit = process.wait_for(0ms)) return std::move(*exit);
    }
    throw Error(Fault::connection, fmt::format("{} did not finish within {}",
                                               command.program.string(), format_duration(timeout)));
  } catch (...) {
    process.ask_to_stop();
    if (!process.wait_for(2s)) process.kill();
    throw;
  }
}

std::optional<Path> find_program(const std::string& name, const Environment& environment) {
  const Strings folders = contains(name, "/") ? Strings{""} : split(environment.get("PATH"), ':');
  for (const auto& folder : folders) {
    // An empty part of PATH would mean the working directory, which nobody wants.
    if (folder.empty() && !contains(name, "/")) continue;
    const Path candidate = Path(folder) / name;
    if (is_executable(candidate)) return std::filesystem::absolute(candidate);
  }
  return std::nullopt;
}

} // namespace io
