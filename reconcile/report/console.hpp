#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "chartcache/base/environment.hpp"
#include "chartcache/base/progress.hpp"

namespace reconcile {

enum class Verbosity { quiet, normal, verbose };

// The process's own output. Results go to standard output, progress and errors to standard error.
// Text is made safe for a terminal here, so that no caller can forget it.
class Console final : public io::Progress {
 public:
  explicit Console(const io::Environment& environment);
  ~Console() override;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void set_verbosity(Verbosity verbosity) { verbosity_ = verbosity; }

  // From now on each line of text starts with the time, for a Job's log.
  void stamp_lines() { stamps_ = true; }

  void print(std::string_view text);
  // For JSON and scripts, which quote by their own rules.
  void print_verbatim(std::string_view text);
  void print_error(std::string_view text);
  // The errno value of a result that could not be written; 0 if all were, or the reader left.
  int output_error() const { return output_error_; }

  static bool can_ask();
  // True only for a typed "y" or "yes".
  bool confirm(std::string_view question);

  void say(std::string_view message) override;
  void trace(std::string_view message) override;
  void pass_on(std::string_view lines) override { print_error(lines); }
  void show(std::string_view task, std::string_view state) override;

 private:
  void emit(int descriptor, std::string_view text);
  std::string prepare_text(std::string_view text, int descriptor) const;
  void draw_status();

  std::mutex mutex_;
  Verbosity verbosity_ = Verbosity::normal;
  bool stamps_ = false;
  bool colour_allowed_;
  bool has_status_line_;
  std::map<std::string, std::string, std::less<>> tasks_;
  int output_error_ = 0;
};

} // namespace reconcile
