#include "chartcache/base/durable.hpp"

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/signals.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;

Error unwritable(const Path& path, int code) {
  return {Fault::system, fmt::format("cannot write {}: {}", path.string(), errno_text(code))};
}

void sync_folder(const Path& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (opened.number() >= 0 && fsync(opened.number()) != 0 && errno != EINVAL) {
    throw unwritable(folder, errno);
  }
}

} // namespace

void make_folders(const Path& folder) {
  if (folder.empty() || is_folder(folder)) return;
  make_folders(folder.parent_path());
  if (mkdir(folder.c_str(), 0755) != 0) {
    const int code = errno;
    if (!is_folder(folder)) throw unwritable(folder, code == EEXIST ? ENOTDIR : code);
  }
  sync_folder(folder.parent_path());
}

void remove_file(const Path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw unwritable(path, errno);
}

StagedFile::StagedFile(const Path& folder) {
  make_folders(folder);
  std::string name = folder / "staged-XXXXXX";
  file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (file_.number() < 0) throw unwritable(folder, errno);
  path_ = name;
}

StagedFile::~StagedFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void StagedFile::write(std::string_view bytes) {
  if (const int code = write_all(file_.number(), bytes); code != 0) {
    throw unwritable(path_.parent_path(), code);
  }
}

void StagedFile::publish_as(const Path& destination) {
  make_folders(destination.parent_path());
  if (fchmod(file_.number(), 0644) != 0 || fsync(file_.number()) != 0 ||
      rename(path_.c_str(), destination.c_str()) != 0) {
    throw unwritable(destination, errno);
  }
  path_.clear();
  sync_folder(destination.parent_path());
}

FileLock::FileLock(const Path& path, Mode mode) {
  make_folders(path.parent_path());
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (file_.number() < 0) throw unwritable(path, errno);
  const int operation = (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB;
  for (const Stopwatch watch; flock(file_.number(), operation) != 0; pause_for(20ms)) {
    if (errno != EWOULDBLOCK) throw unwritable(path, errno);
    if (watch.elapsed() > 1min) {
      throw Error(Fault::busy, "another process has held " + path.string() + " for a minute",
                  "Try again when it has finished.");
    }
  }
}

} // namespace io
