#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "chartcache/base/file.hpp"

namespace io {

enum class ArchiveFormat { tar, zip };

// From the first 512 bytes.
std::optional<ArchiveFormat> archive_format_of(std::string_view start);

struct ArchiveEntry {
  enum class Kind { file, folder, other };

  std::string path; // As the archive spells it.
  Kind kind = Kind::other;
  std::size_t size = 0; // 0 where a zip tells it only after the content.
};

// Reads an archive from front to back.
class ArchiveReader {
 public:
  ArchiveReader(ArchiveFormat format, ChunkReader bytes);
  // A zip on disk lists its entries at its end: a cut shows at once, and skipping costs nothing.
  explicit ArchiveReader(const Path& zip);
  ~ArchiveReader();
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;

  std::optional<ArchiveEntry> next();
  // Fills `buffer` from the current entry, short only at the entry's end.
  std::string_view read(std::string& buffer);
  // Whether an error has left no way to the next entry.
  bool is_broken() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace io
