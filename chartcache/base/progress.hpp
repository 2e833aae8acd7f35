#pragma once

#include <string_view>

namespace io {

// Where running work tells the user about itself. Called from several threads; never throws.
class Progress {
 public:
  virtual ~Progress() = default;

  // Something happened that the user will want to know.
  virtual void say(std::string_view message) = 0;
  // The same, for a user who asked for detail.
  virtual void trace(std::string_view message) = 0;
  // Lines of another program's, which the user would get without us. Even a quiet run shows them.
  virtual void pass_on(std::string_view lines) { say(lines); }
  // The current state of one task, which the next replaces. An empty state ends the task.
  virtual void show(std::string_view task, std::string_view state) = 0;
};

} // namespace io
