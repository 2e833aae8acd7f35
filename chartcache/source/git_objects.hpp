#pragma once

#include <functional>
#include <optional>
#include <string>

#include "chartcache/base/file.hpp"
#include "chartcache/base/git.hpp"
#include "chartcache/base/owned.hpp"

namespace chartcache {

// Reads a git repository's objects, and never its work tree. Commits are named by their hex ids.
class GitObjects {
 public:
  // A checkout or a bare repository; it may be shallow.
  static GitObjects open(const io::Path& folder);
  static GitObjects create_bare(const io::Path& folder);

  git_repository* handle() const { return repository_.get(); }

  std::optional<std::string> resolve(const std::string& revision) const;

  // The id of the file at `path`, which is the same for the same content.
  std::optional<std::string> find(const std::string& commit, const std::string& path) const;
  std::string read(const std::string& file_id, std::size_t limit) const;

  enum class Scope { ancestors, every_branch };

  // Calls `visit` until it returns false: for the ancestors of `tip`, newest first, and then, if so
  // asked, for the rest of every branch and tag.
  void walk(const std::string& tip, Scope extent,
            const std::function<bool(const std::string&)>& visit) const;

 private:
  explicit GitObjects(git_repository* repository) : repository_(repository) {}

  io::Owned<git_repository, git_repository_free> repository_;
};

} // namespace chartcache
