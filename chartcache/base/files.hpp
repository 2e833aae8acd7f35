#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"

namespace io {

// Well above a real support bundle. Bytes that were never packed do not count.
struct UnpackLimits {
  std::size_t file_size = mebibytes(1024);
  std::size_t total_size = mebibytes(16384);
  std::size_t entries = 200'000;
  std::size_t layers = 5; // Zip, tar and gzip are one each.
};

// A `path` leads from the input to a file, through archives as through folders:
// "bundle/nodes/a.zip/a/logs/kubelet.log.gz". It is empty if the input is itself the file.
struct FileVisitor {
  // Asked before any byte of a file is read. An archive that is not wanted is not opened.
  std::function<bool(const std::string& path)> wants = [](const std::string&) { return true; };
  // Gets a file, free of gzip. It may stop early. All chunks but the last have one even size.
  std::function<void(const std::string& path, const ChunkReader& content)> read;
  // If set, this is told of each inner file that cannot be read, and the visit goes on.
  std::function<void(const Error&)> on_damage;
};

// Visits each regular file of `input`: a folder, a zip, a tar, one file, or "-" for standard input.
// Content, not the name, tells what is packed. Nothing is written to disk, and no link to a folder
// is followed. An error names its file.
void visit_files(const std::string& input, const FileVisitor& visitor,
                 const UnpackLimits& limits = {});

// The same for bytes that come from elsewhere, in chunks of one even size of at least 512 bytes.
void visit_files(const std::string& name, const ChunkReader& content, const FileVisitor& visitor,
                 const UnpackLimits& limits = {});

// What to call a visited file in a message.
std::string name_of_file(const std::string& input, const std::string& path);

} // namespace io
