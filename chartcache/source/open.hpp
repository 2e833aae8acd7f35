#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "chartcache/base/environment.hpp"
#include "chartcache/net/http.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

struct RepositoryOptions {
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string username;
  std::string password;
  bool plain_http = false; // For OCI registries.
  bool offline = false;
  io::Duration stall_timeout = std::chrono::seconds(30);
  io::Environment environment;
  io::Strings default_addresses; // For when none is given. They never get the credentials.
  // Opens a kind of source that only the caller knows, and gives null for any other address. The
  // timeout is set if another source is waiting behind this one.
  std::function<std::unique_ptr<Source>(const std::string& address,
                                        std::optional<io::Duration> first_byte_timeout)>
      open_custom;
};

io::HttpPeer peer_at(const std::string& address, const RepositoryOptions& options);

// A local source's path, with or without file://.
io::Path local_path_of(std::string address);

// The sources that `addresses` name, in order. Contacts none of them.
Sources open_sources(io::Strings addresses, const RepositoryOptions& options,
                     const CacheLayout& cache, io::Progress& progress);

} // namespace chartcache
