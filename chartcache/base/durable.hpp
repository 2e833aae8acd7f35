#pragma once

#include <string_view>

#include "chartcache/base/file.hpp"

namespace io {

// Makes the folder and its parents, each recorded on disk.
void make_folders(const Path& folder);

// Removes the file if it exists.
void remove_file(const Path& path);

// A file that appears whole or not at all, even across a power cut.
class StagedFile {
 public:
  // `folder` must be on the same file system as the file's destination.
  explicit StagedFile(const Path& folder);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  const Path& path() const { return path_; }
  void write(std::string_view bytes);
  void publish_as(const Path& destination);

 private:
  Path path_; // Empty once published.
  Descriptor file_;
};

// A kernel lock, which ends with the process. Waits a minute at most.
class FileLock {
 public:
  enum class Mode { shared, exclusive };
  FileLock(const Path& path, Mode mode);

 private:
  Descriptor file_;
};

} // namespace io
