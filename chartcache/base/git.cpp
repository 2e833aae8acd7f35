#include "chartcache/base/git.hpp"

namespace io {

void check_git(int result, Fault fault) {
  if (result >= 0) return;
  const git_error* error = git_error_last();
  throw Error(fault, error == nullptr ? "libgit2 failed without a reason" : error->message);
}

void start_git() {
  static const int started = [] {
    const int result = git_libgit2_init();
    // Root may read a user's clone: only objects are read, and nothing in it is ever run.
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
    return result;
  }();
  check_git(started, Fault::system);
}

} // namespace io
