#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s; // NOLINT(readability-identifier-naming): zlib's name.

namespace io {

constexpr bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// Unpacks piece by piece, and checks the checksum at the end.
class GzipReader {
 public:
  // `packed` must outlive the reader. More than `limit` unpacked bytes is an error.
  GzipReader(std::string_view packed, std::size_t limit);
  ~GzipReader();
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;

  // Valid until the next call; empty at the end.
  std::string_view next();

 private:
  std::unique_ptr<z_stream_s> stream_;
  std::string buffer_;
  std::size_t limit_;
  std::size_t unpacked_ = 0;
  bool finished_ = false;
};

std::string gunzip(std::string_view packed, std::size_t limit);
std::string gzip(std::string_view bytes);

} // namespace io
