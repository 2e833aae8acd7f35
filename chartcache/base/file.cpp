#include "chartcache/base/file.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"

namespace io {
namespace {

constexpr std::size_t max_text_size = mebibytes(8);
constexpr std::size_t chunk_size = 65536;

Error unreadable(const std::string& name, int code) {
  const bool denied = code == EACCES || code == EPERM;
  return {denied ? Fault::access : Fault::input,
          fmt::format("cannot read {}: {}", name, errno_text(code)),
          denied ? "Run as a user who may read it, for example with sudo." : "Check the path."};
}

// Fills `buffer`, short only at the end of the file.
std::string_view fill(std::string& buffer, int descriptor, const std::string& name) {
  std::size_t size = 0;
  while (size < buffer.size()) {
    const ssize_t count = read(descriptor, &buffer[size], buffer.size() - size);
    if (count == 0) break;
    if (count > 0) {
      size += static_cast<std::size_t>(count);
    } else if (errno == EINTR) {
      throw_if_stop_requested();
    } else {
      throw unreadable(name, errno);
    }
  }
  return {buffer.data(), size};
}

ChunkReader chunks_of(int descriptor, const std::string& name) {
  // A terminal reports the end of input only once.
  return [descriptor, name, buffer = std::string(chunk_size, '\0'), ended = false]() mutable {
    const std::string_view chunk = ended ? "" : fill(buffer, descriptor, name);
    ended = chunk.size() < chunk_size;
    return chunk;
  };
}

std::string read_all(const ChunkReader& chunks, const std::string& name, std::size_t limit) {
  std::string content;
  for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) {
    if (content.size() + chunk.size() > limit) {
      throw Error(Fault::input, fmt::format("{} is larger than {}", name, format_size(limit)),
                  "Check that it is the right file.");
    }
    content += chunk;
  }
  return content;
}

} // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string Descriptor::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), number_); }

bool is_file(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Path absolute_path(const Path& path) {
  const Path whole = std::filesystem::absolute(path);
  std::error_code error;
  const Path resolved = std::filesystem::weakly_canonical(whole, error);
  return error ? whole : resolved;
}

std::vector<Path> list_folder(const Path& folder) {
  std::vector<Path> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    paths.push_back(entry.path());
  }
  if (error && error.value() != ENOENT) throw unreadable(folder, error.value());
  std::ranges::sort(paths);
  return paths;
}

ChunkReader file_chunks(const Path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number() < 0) throw unreadable(path, errno);
  ChunkReader chunks = chunks_of(file.number(), path);
  return [owner = std::make_shared<Descriptor>(std::move(file)), next = std::move(chunks)] {
    return next();
  };
}

ChunkReader input_chunks(const std::string& name) {
  return name == "-" ? chunks_of(STDIN_FILENO, name_of_input(name)) : file_chunks(name);
}

std::string name_of_input(const std::string& name) { return name == "-" ? "standard input" : name; }

std::string read_file(const Path& path, std::size_t limit) {
  return read_all(file_chunks(path), path, limit);
}

std::string read_descriptor(int descriptor, const std::string& name, std::size_t limit) {
  return read_all(chunks_of(descriptor, name), name, limit);
}

std::string read_text(const std::string& name) {
  return decode_text(read_all(input_chunks(name), name_of_input(name), max_text_size));
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

Descriptor memory_file(std::string_view content) {
  Descriptor file(memfd_create("helm-reconcile", MFD_CLOEXEC));
  const auto failure = [](int code) {
    return Error(Fault::system, "cannot make a file in memory: " + errno_text(code));
  };
  if (file.number() < 0) throw failure(errno);
  if (const int code = write_all(file.number(), content); code != 0) throw failure(code);
  fchmod(file.number(), S_IRUSR | S_IWUSR);
  lseek(file.number(), 0, SEEK_SET);
  return file;
}

} // namespace io
