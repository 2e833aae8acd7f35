#include "reconcile/model/helm_line.hpp"

#include <algorithm>
#include <ranges>

namespace reconcile {

std::string HelmLine::value_of(std::string_view name) const {
  for (const auto& flag : std::views::reverse(flags)) {
    if (flag.name == name) return flag.value.value_or("true");
  }
  return {};
}

bool HelmLine::is_on(std::string_view name) const {
  const std::string value = io::lowercase(value_of(name));
  return !value.empty() && value != "false" && value != "f" && value != "0";
}

bool HelmLine::waits() const {
  return rolls_back_on_failure() || (is_on("--wait") && value_of("--wait") != "hookOnly");
}

HelmLine HelmLine::without(std::initializer_list<std::string_view> names) const {
  HelmLine line = *this;
  std::erase_if(line.flags,
                [&](const HelmFlag& flag) { return std::ranges::count(names, flag.name) > 0; });
  return line;
}

HelmLine HelmLine::for_rehearsal() const {
  return without({"--wait", "--atomic", "--rollback-on-failure", "--debug"});
}

io::Strings HelmLine::words() const {
  io::Strings words;
  for (const auto& flag : flags) words.push_back(flag.word());
  if (!chart.empty()) words.push_back(chart);
  return words;
}

} // namespace reconcile
