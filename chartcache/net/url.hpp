#pragma once

#include <string>
#include <string_view>

namespace io {

// An http or https address.
struct Url {
  std::string scheme;
  std::string host; // An IPv6 address keeps its brackets.
  std::string port; // Always given.
  std::string path; // Percent-encoded.
  std::string query;
  std::string username;
  std::string password;

  // Errors do not quote the text, which may hold a password.
  static Url parse(const std::string& text);

  // `reference` is absolute, or relative to this address.
  Url resolve(const std::string& reference) const;

  std::string authority() const;
  std::string origin() const;
  // For messages and records: without the credentials and the query, which can hold a token.
  std::string display() const;
  // For a request: with the query.
  std::string text() const;
};

// Percent-encodes all but the unreserved characters, for one path segment or query value.
std::string url_escape(std::string_view text);
std::string url_unescape(const std::string& text);

} // namespace io
