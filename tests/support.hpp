#pragma once

#include <cstdlib>
#include <fstream>
#include <string>

#include <gtest/gtest.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/text.hpp"

// Passes if `work` throws an Error whose message or remedy holds `part`.
template <class Work>
testing::AssertionResult fails_with(const std::string& part, const Work& work) {
  try {
    work();
  } catch (const io::Error& error) {
    const std::string said = std::string(error.what()) + " " + error.remedy();
    if (io::contains(said, part)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "wanted \"" << part << "\" in: " << said;
  }
  return testing::AssertionFailure() << "no error, where one should say: " << part;
}

class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "helm-reconcile-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("no scratch folder");
    path_ = pattern;
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const io::Path& path() const { return path_; }

  io::Path write(const std::string& name, const std::string& content) const {
    const io::Path file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << content;
    return file;
  }

 private:
  io::Path path_;
};
