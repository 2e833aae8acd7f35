#pragma once

#include <memory>
#include <string>

#include "chartcache/base/git.hpp"
#include "chartcache/net/http.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

// A git repository with an index.yaml at its top. Some delete prereleases from their branches, so
// a version that the tip lacks is looked for in history. An empty `ref` means HEAD.
namespace chartcache {

// Whether the folder is a git repository whose HEAD has an index.
bool is_git_chart_repository(const io::Path& folder);

std::unique_ptr<Source> local_git_source(const io::Path& folder, const std::string& ref);

// Keeps a clone in the cache, and updates it unless `offline`.
std::unique_ptr<Source> remote_git_source(io::HttpPeer peer, const std::string& ref,
                                          const CacheLayout& cache, bool offline,
                                          io::Progress& progress);

// Where the remote's default branch is kept.
constexpr const char* remote_head = "refs/remotes/origin/HEAD";

// Brings every branch and tag of the remote at `peer.url` into a bare repository. The bytes travel
// by our own HTTP client, so proxies, certificates, credentials and deadlines work as they do for
// any repository. Answers are spooled in `staging`.
void fetch_remote(git_repository* repository, const io::HttpPeer& peer, const io::Path& staging,
                  io::Progress& progress);

} // namespace chartcache
