#include "chartcache/base/diff.hpp"

#include "chartcache/base/git.hpp"
#include "chartcache/base/owned.hpp"

namespace io {

std::string unified_diff(std::string_view before, std::string_view after) {
  start_git();
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): libgit2 fills it in next.
  git_diff_options options{};
  check_git(git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION));
  options.flags |= GIT_DIFF_FORCE_TEXT;
  git_patch* made = nullptr;
  check_git(git_patch_from_buffers(&made, before.data(), before.size(), nullptr, after.data(),
                                   after.size(), nullptr, &options));
  const Owned<git_patch, git_patch_free> patch(made);

  git_buf buffer{};
  const Owned<git_buf, git_buf_dispose> owner(&buffer);
  check_git(git_patch_to_buf(&buffer, patch.get()));
  const std::string_view text(buffer.ptr, buffer.size);
  const auto first_hunk = text.find("\n@@ ");
  return first_hunk == std::string_view::npos ? "" : std::string(text.substr(first_hunk + 1));
}

} // namespace io
