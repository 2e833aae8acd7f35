#include "reconcile/kube/dump/kept_log.hpp"

namespace reconcile {

void KeptLog::add_line(std::string_view line) {
  if (start_.size() < part_size) start_.append(line).push_back('\n');
  if (end_.size() > 2 * part_size) end_.erase(0, end_.find('\n', end_.size() - part_size) + 1);
  end_.append(line).push_back('\n');
}

void for_each_line(const io::ChunkReader& text,
                   const std::function<void(std::string_view)>& visit) {
  std::string line;
  const auto finish_line = [&] {
    if (line.ends_with('\r')) line.pop_back();
    visit(line);
    line.clear();
  };
  for (std::string_view rest = text(); !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('\n'));
    line += part.substr(0, KeptLog::part_size - line.size());
    rest.remove_prefix(part.size());
    if (!rest.empty()) {
      finish_line();
      rest.remove_prefix(1);
    }
    if (rest.empty()) rest = text();
  }
  if (!line.empty()) finish_line();
}

} // namespace reconcile
