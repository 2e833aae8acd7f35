#include "reconcile/report/console.hpp"

#include <array>
#include <cerrno>
#include <string>
#include <string_view>

#include <fmt/core.h>
#include <unistd.h>

#include "chartcache/base/file.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"

namespace reconcile {
namespace {

struct Rule {
  std::string_view opening;
  std::string_view style;
};

constexpr std::array<Rule, 11> rules{{{"Error:", "1;31"},
                                      {"Blocker:", "1;31"},
                                      {"Warning:", "1;33"},
                                      {"Note:", "1"},
                                      {"Next:", "1"},
                                      {"RELEASE ", "1"},
                                      {"--- ", "1"},
                                      {"+++ ", "1"},
                                      {"@@", "36"},
                                      {"-", "31"},
                                      {"+", "32"}}};

std::string coloured_line(const std::string& line) {
  for (const auto& [opening, style] : rules) {
    if (line.starts_with(opening)) return fmt::format("\033[{}m{}\033[0m", style, line);
  }
  return line;
}

// Colours finished text by how its lines begin. It comes after the text was made safe, so the only
// escape sequences that reach a terminal are these.
std::string coloured(std::string_view text) {
  io::Strings lines = io::split(text, '\n');
  for (auto& line : lines) line = coloured_line(line);
  return io::join(lines, "\n");
}

constexpr std::string_view erase_line = "\r\033[K";
constexpr std::size_t status_width = 79;

bool is_terminal(int descriptor) { return isatty(descriptor) != 0; }

} // namespace

Console::Console(const io::Environment& environment)
    : colour_allowed_(environment.get("NO_COLOR").empty() && environment.get("TERM") != "dumb"),
      has_status_line_(is_terminal(STDERR_FILENO) && environment.get("TERM") != "dumb") {}

Console::~Console() {
  if (!tasks_.empty()) io::write_all(STDERR_FILENO, erase_line);
}

void Console::print(std::string_view text) {
  emit(STDOUT_FILENO, prepare_text(text, STDOUT_FILENO));
}

void Console::print_verbatim(std::string_view text) { emit(STDOUT_FILENO, text); }

void Console::print_error(std::string_view text) {
  emit(STDERR_FILENO, prepare_text(text, STDERR_FILENO));
}

std::string Console::prepare_text(std::string_view text, int descriptor) const {
  const std::string safe = io::printable(text);
  if (!stamps_) return colour_allowed_ && is_terminal(descriptor) ? coloured(safe) : safe;
  std::string stamped;
  for (const auto& line : io::split(safe, '\n')) {
    if (!line.empty()) stamped += io::format_time(io::local_clock()) + " " + line + "\n";
  }
  return stamped;
}

bool Console::can_ask() { return is_terminal(STDIN_FILENO); }

bool Console::confirm(std::string_view question) {
  print_error(std::string(question) + " [y/N] ");
  std::string answer;
  for (char c = 0; !io::stop_requested() && read(STDIN_FILENO, &c, 1) == 1; answer += c) {
    if (c != '\n') continue;
    const std::string word = io::lowercase(io::trim(answer));
    return word == "y" || word == "yes";
  }
  print_error("\n");
  return false;
}

void Console::say(std::string_view message) {
  if (verbosity_ != Verbosity::quiet) print_error(io::printable_line(message) + "\n");
}

void Console::trace(std::string_view message) {
  if (verbosity_ == Verbosity::verbose) say(message);
}

void Console::show(std::string_view task, std::string_view state) {
  if (!has_status_line_ || verbosity_ == Verbosity::quiet) return;
  const std::scoped_lock guard(mutex_);
  const auto shown = tasks_.find(task);
  if ((shown == tasks_.end() ? "" : shown->second) == state) return;
  if (state.empty()) {
    tasks_.erase(shown);
  } else {
    tasks_[std::string(task)] = state;
  }
  draw_status();
}

void Console::emit(int descriptor, std::string_view text) {
  const std::scoped_lock guard(mutex_);
  if (!tasks_.empty()) io::write_all(STDERR_FILENO, erase_line);
  // A lost terminal or a closed pipe must not stop the work; a full disk must be reported.
  const int code = io::write_all(descriptor, text);
  if (descriptor == STDOUT_FILENO && code != 0 && code != EPIPE && code != EIO)
    output_error_ = code;
  if (!tasks_.empty()) draw_status();
}

void Console::draw_status() {
  io::Strings parts;
  for (const auto& [task, state] : tasks_) parts.push_back(io::join({task, state}, " "));
  const std::string line = io::printable_line(io::join(parts, ", ")).substr(0, status_width);
  io::write_all(STDERR_FILENO, std::string(erase_line) + line);
}

} // namespace reconcile
