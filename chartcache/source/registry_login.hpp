#pragma once

#include <map>
#include <string>
#include <string_view>

#include "chartcache/base/environment.hpp"
#include "chartcache/net/url.hpp"

namespace chartcache {

struct Login {
  std::string authorization;  // The header, from a username and a password.
  std::string identity_token; // OAuth2's refresh token. It outranks the password.

  bool is_empty() const { return authorization.empty() && identity_token.empty(); }
};

// The name under which the login for a registry (HOST[:PORT]) is saved.
std::string login_key(const std::string& registry);

// What `helm registry login` or `docker login` left for a registry, in their files or with a
// credential helper.
Login saved_login(const std::string& registry, const io::Environment& environment);

// Whether the token service that a registry names may have the login. Over plain HTTP, anyone on
// the way could have named it.
bool may_get_login(const io::Url& token_service, const io::Url& registry);

// A WWW-Authenticate header.
struct Challenge {
  std::string scheme; // In lower case.
  std::map<std::string, std::string> parameters;

  static Challenge parse(std::string_view header);
  // Empty if it is not there.
  std::string parameter(const std::string& name) const;
};

} // namespace chartcache
