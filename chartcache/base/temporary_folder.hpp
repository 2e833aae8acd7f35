#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"

namespace io {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "helm-reconcile-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw Error(Fault::system, "cannot make a temporary folder: " + errno_text(errno),
                  "Set TMPDIR to a folder that can be written to.");
    }
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

} // namespace io
