#pragma once

#include <string>

#include "chartcache/net/http.hpp"
#include "chartcache/source/registry_login.hpp"

namespace chartcache {

constexpr std::size_t max_registry_answer = io::mebibytes(4);

// One conversation with a registry, which logs in when the registry first asks for it.
class RegistrySession {
 public:
  RegistrySession(const io::HttpPeer& peer, io::Progress& progress)
      : peer_(peer), progress_(progress) {}

  io::HttpResponse get(const io::HttpRequest& request);

 private:
  io::HttpResponse send(io::HttpPeer peer, const std::string& authorization,
                        const io::HttpRequest& request) const;
  Login find_login() const;
  std::string fetch_token(const Challenge& challenge) const;

  const io::HttpPeer& peer_;
  io::Progress& progress_;
  std::string authorization_;
};

} // namespace chartcache
