#include "reconcile/report/colour.hpp"

#include <array>

#include <fmt/core.h>

#include "chartcache/base/text.hpp"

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

} // namespace

std::string coloured(std::string_view text) {
  io::Strings lines = io::split(text, '\n');
  for (auto& line : lines) line = coloured_line(line);
  return io::join(lines, "\n");
}

} // namespace reconcile
