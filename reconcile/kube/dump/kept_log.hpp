#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"

namespace reconcile {

// The first and the last lines of a log of any length.
class KeptLog {
 public:
  static constexpr std::size_t part_size = io::mebibytes(1) / 4;

  void add_line(std::string_view line);

  const std::string& start() const { return start_; }
  // At least `part_size` of it, less a cut line.
  const std::string& end() const { return end_; }
  std::size_t size() const { return start_.size() + end_.size(); }

 private:
  std::string start_;
  std::string end_;
};

// Without their line ends. What a line has beyond KeptLog::part_size is dropped.
void for_each_line(const io::ChunkReader& text, const std::function<void(std::string_view)>& visit);

} // namespace reconcile
