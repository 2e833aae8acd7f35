#include "chartcache/net/url.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/owned.hpp"
#include "chartcache/base/text.hpp"

namespace io {
namespace {

using Handle = Owned<CURLU, curl_url_cleanup>;
using CurlString = Owned<char, curl_free>;

// Sets the whole address, or follows a relative one from the address that is there.
void go_to(const Handle& handle, const std::string& text) {
  const std::string spelt = replace_all(text, " ", "%20");
  const CURLUcode code = contains(spelt, {"\0", 1})
                             ? CURLUE_MALFORMED_INPUT
                             : curl_url_set(handle.get(), CURLUPART_URL, spelt.c_str(), 0);
  if (code != CURLUE_OK) {
    throw Error(Fault::input, fmt::format("malformed URL: {}", curl_url_strerror(code)));
  }
}

std::string part_of(const Handle& handle, CURLUPart part, unsigned flags = 0) {
  char* found = nullptr;
  curl_url_get(handle.get(), part, &found, flags);
  const CurlString text(found);
  return text ? text.get() : "";
}

Url url_of(const Handle& handle) {
  Url url{.scheme = part_of(handle, CURLUPART_SCHEME),
          .host = lowercase(part_of(handle, CURLUPART_HOST)),
          .port = part_of(handle, CURLUPART_PORT, CURLU_DEFAULT_PORT),
          .path = part_of(handle, CURLUPART_PATH),
          .query = part_of(handle, CURLUPART_QUERY),
          .username = part_of(handle, CURLUPART_USER, CURLU_URLDECODE),
          .password = part_of(handle, CURLUPART_PASSWORD, CURLU_URLDECODE)};
  if (url.scheme != "http" && url.scheme != "https") {
    throw Error(Fault::input, fmt::format("a URL must be http or https, not {}", url.scheme));
  }
  // curl decodes a host, so one that holds a % would be another host when it is read again.
  if (contains(url.host, "%")) throw Error(Fault::input, "malformed URL: Bad hostname");
  return url;
}

} // namespace

Url Url::parse(const std::string& text) {
  const Handle handle(curl_url());
  go_to(handle, text);
  return url_of(handle);
}

Url Url::resolve(const std::string& reference) const {
  const Handle handle(curl_url());
  go_to(handle, text());
  go_to(handle, reference);
  return url_of(handle);
}

std::string Url::authority() const {
  return port == (scheme == "https" ? "443" : "80") ? host : host + ":" + port;
}

std::string Url::origin() const { return scheme + "://" + authority(); }

std::string Url::display() const { return origin() + (path == "/" ? "" : path); }

std::string Url::text() const { return origin() + path + (query.empty() ? "" : "?" + query); }

std::string url_escape(std::string_view text) {
  if (text.empty()) return {}; // To curl, a length of 0 means "up to the NUL".
  const CurlString escaped(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

std::string url_unescape(const std::string& text) {
  const CurlString plain(curl_easy_unescape(nullptr, text.c_str(), 0, nullptr));
  if (!plain) throw std::bad_alloc();
  return plain.get();
}

} // namespace io
