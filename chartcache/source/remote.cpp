#include "chartcache/source/remote.hpp"

#include <fmt/core.h>

namespace chartcache {

io::Error repository_error(const io::HttpResponse& response) {
  const std::string message =
      fmt::format("{} answered HTTP {}", response.url.display(), response.status);
  if (response.status == 401 || response.status == 403) {
    return {io::Fault::access, message,
            "Give the repository's credentials with --username and --password-stdin."};
  }
  if (response.status == 404 || response.status == 410) {
    return {
        io::Fault::not_found, message,
        "The repository lacks a file that it lists. Fix the repository, or give another --repo."};
  }
  return {io::Fault::connection, message, "Try again later, or give another --repo."};
}

io::HttpResponse ask_repository(io::HttpClient& client, const io::HttpRequest& request) {
  try {
    return client.send(request);
  } catch (const io::Error& error) {
    if (!error.remedy().empty()) throw;
    if (error.fault() == io::Fault::access) {
      throw io::Error(error.fault(), error.what(), "Give the repository's CA with --ca-file.");
    }
    if (error.fault() != io::Fault::connection) throw;
    throw io::Error(
        error.fault(), error.what(),
        "Check the address and the proxy variables. In an air gap, give a local --repo.");
  }
}

io::HttpPeer peer_named_by(const io::HttpPeer& first, const io::Url& url) {
  if (url.origin() == first.url.origin()) return first;
  return {.url = url,
          .certificate_authority = first.certificate_authority,
          .proxy = first.proxy,
          .environment = first.environment,
          .stall_timeout = first.stall_timeout};
}

void Meter::operator()(std::size_t received, std::size_t expected) const {
  progress_.show(task_, expected == 0 ? io::format_size(received)
                                      : fmt::format("{}%", 100 * received / expected));
}

} // namespace chartcache
