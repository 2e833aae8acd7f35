#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace io {

using Path = std::filesystem::path;

// Takes bytes as they arrive.
using Sink = std::function<void(std::string_view)>;

// Gives bytes when asked: each chunk valid until the next call, and an empty one at the end.
using ChunkReader = std::function<std::string_view()>;

// `bytes` must outlive the result.
inline ChunkReader in_one_chunk(std::string_view bytes) {
  return [bytes]() mutable { return std::exchange(bytes, {}); };
}

constexpr std::size_t mebibytes(std::size_t count) { return count << 20U; }

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  // By which another process of ours can open the same file.
  std::string path() const;

 private:
  int number_;
};

// These answer false where the path cannot be looked at.
bool is_file(const Path& path);
bool is_folder(const Path& path);

Path absolute_path(const Path& path);

// Sorted; empty if the folder does not exist.
std::vector<Path> list_folder(const Path& folder);

// All chunks but the last have one even size, however slowly the bytes come.
ChunkReader file_chunks(const Path& path);
// The same, where "-" is standard input.
ChunkReader input_chunks(const std::string& name);
std::string name_of_input(const std::string& name);

std::string read_file(const Path& path, std::size_t limit);
std::string read_descriptor(int descriptor, const std::string& name, std::size_t limit);

// A small text file in any of the usual encodings; "-" is standard input.
std::string read_text(const std::string& name);

// Returns 0, or the errno value that stopped it.
int write_all(int descriptor, std::string_view bytes);

// A file that exists only in memory, holding `content`, positioned at its start.
Descriptor memory_file(std::string_view content = {});

} // namespace io
