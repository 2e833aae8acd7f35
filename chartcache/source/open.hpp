#pragma once

#include <string>
#include <string_view>

#include "chartcache/io/environment.hpp"
#include "chartcache/io/progress.hpp"
#include "chartcache/io/time.hpp"
#include "chartcache/source/source.hpp"
#include "chartcache/store/layout.hpp"

namespace chartcache {

constexpr std::string_view default_repository = "https://charts.rancher.io";

struct RepositoryOptions {
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string username;
  std::string password;
  bool offline = false;
  io::Duration patience = std::chrono::seconds(30);
  io::Environment environment;
};

// The sources that `addresses` name, in order. Contacts none of them.
Sources open_sources(const io::Strings& addresses, const RepositoryOptions& options,
                     const CacheLayout& cache, io::Progress& progress);

} // namespace chartcache
