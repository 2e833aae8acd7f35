#pragma once

#include "chartcache/base/file.hpp"

namespace reconcile {

// Hands a log's text to `sink` as UTF-8, from gzip and UTF-16 where it is so. Each chunk but the
// last must have an even size of at least 8 bytes.
void read_log(const io::ChunkReader& log, const io::Sink& sink);

} // namespace reconcile
