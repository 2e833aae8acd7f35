#include "chartcache/io/diff.hpp"

#include <git2.h>

#include "chartcache/io/error.hpp"
#include "chartcache/io/owned.hpp"

namespace io {
namespace {

void check(int result) {
  if (result >= 0) return;
  const git_error* error = git_error_last();
  throw Error(Fault::system,
              std::string("cannot make a diff: ") + (error == nullptr ? "" : error->message));
}

} // namespace

std::string unified_diff(std::string_view before, std::string_view after) {
  // Not at start-up, since it reads the whole CA bundle.
  static const int initialised = git_libgit2_init();
  check(initialised);

  git_diff_options options{};
  check(git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION));
  options.flags |= GIT_DIFF_FORCE_TEXT;
  git_patch* made = nullptr;
  check(git_patch_from_buffers(&made, before.data(), before.size(), nullptr, after.data(),
                               after.size(), nullptr, &options));
  const Owned<git_patch, git_patch_free> patch(made);

  git_buf buffer{};
  const Owned<git_buf, git_buf_dispose> owner(&buffer);
  check(git_patch_to_buf(&buffer, patch.get()));
  const std::string_view text(buffer.ptr, buffer.size);
  const auto first_hunk = text.find("\n@@ ");
  return first_hunk == std::string_view::npos ? "" : std::string(text.substr(first_hunk + 1));
}

} // namespace io
