#pragma once

#include <map>
#include <string>
#include <string_view>

#include "chartcache/base/environment.hpp"

namespace chartcache {

// The Authorization header that `helm registry login` or `docker login` left for a registry
// (HOST[:PORT]), in their files or with a credential helper. Empty if there is none.
std::string saved_login(const std::string& registry, const io::Environment& environment);

// A WWW-Authenticate header.
struct Challenge {
  std::string scheme; // In lower case.
  std::map<std::string, std::string> parameters;

  static Challenge parse(std::string_view header);
};

} // namespace chartcache
