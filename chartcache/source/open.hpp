#pragma once

#include <string>
#include <string_view>

#include "chartcache/io/environment.hpp"
#include "chartcache/io/http.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

constexpr std::string_view default_repository = "https://charts.rancher.io";
constexpr std::string_view cluster_source_name = "cluster";

struct RepositoryOptions {
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string username;
  std::string password;
  bool plain_http = false; // For OCI registries.
  bool offline = false;
  io::Duration patience = std::chrono::seconds(30);
  io::Environment environment;
  // Makes the source named "cluster", which is the caller's: this library knows no clusters.
  // It is told how soon it must begin to answer, if another source is waiting behind it.
  std::function<std::unique_ptr<Source>(std::optional<io::Duration> reach)> open_cluster;
};

io::HttpPeer peer_at(const std::string& address, const RepositoryOptions& options);

// A local source's path, with or without file://.
io::Path local_path_of(std::string address);

// The sources that `addresses` name, in order. Contacts none of them.
Sources open_sources(io::Strings addresses, const RepositoryOptions& options,
                     const CacheLayout& cache, io::Progress& progress);

} // namespace chartcache
