#pragma once

#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"

namespace reconcile {

// Hands a log's text to `sink` as UTF-8, from UTF-16 where it is so. Each chunk but the last must
// have an even size.
void read_log(const io::ChunkReader& log, const io::Sink& sink);

// Whether these first bytes are not those of a text.
bool is_binary(std::string_view start);

// Harvester's upgrade log has a file for each day, and a support bundle one for a container's
// previous run.
struct LogPart {
  std::string log;
  std::string order; // A later part sorts later.
};

LogPart part_of_log(const std::string& file);

} // namespace reconcile
