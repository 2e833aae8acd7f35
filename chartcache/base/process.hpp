#pragma once

#include <optional>
#include <string>

#include <functional>
#include <sys/types.h>

#include "chartcache/base/environment.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/time.hpp"

namespace io {

struct ProcessOptions {
  Path program;
  Strings arguments;
  Environment environment;
  std::string input;
  // Content that the child can open at `attachment_path`. It touches no disk.
  std::optional<std::string> attachment;
  // Shares our standard input, standard error and terminal, so that it can ask the user.
  bool interactive = false;

  static constexpr const char* attachment_path = "/proc/self/fd/3";
};

struct Exit {
  int code = 0;
  int signal = 0; // The signal that killed it, if one did.
  std::string output;
  std::string errors;

  bool succeeded() const { return code == 0 && signal == 0; }
  // What it printed as an error, or else how it ended.
  std::string error_text() const;
};

// A running child. Unless interactive, it has a session of its own and writes to files in memory,
// so neither a hang-up nor our own death can cut it off. Only the caller kills it: if nobody waits
// for it, it keeps running.
class Process {
 public:
  explicit Process(const ProcessOptions& command);

  // Its exit, if that comes within `timeout`.
  std::optional<Exit> wait_for(Duration timeout);
  // What it has written to its standard error so far, from this byte on.
  std::string errors_from(std::size_t offset) const;
  // Sends SIGTERM, once.
  void ask_to_stop();
  // Sends SIGKILL, and waits.
  void kill();
  pid_t id() const { return id_; }

 private:
  pid_t id_ = -1;
  bool may_signal_ = true;
  bool has_ended_ = false;
  Descriptor output_ = memory_file();
  Descriptor errors_ = memory_file();
};

// For a command that changes nothing: past `timeout`, or on a request to stop, it is ended and
// this throws. `meanwhile` is called again and again while it runs, and should take a moment.
Exit run(
    const ProcessOptions& command, Duration timeout,
    const std::function<void()>& meanwhile = [] { pause_for(Duration(2)); });

// As a shell would find it.
std::optional<Path> find_program(const std::string& name, const Environment& environment);

} // namespace io
