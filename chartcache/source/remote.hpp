#pragma once

#include <string>

#include "chartcache/net/http.hpp"

// What the sources that speak HTTP have in common.
namespace chartcache {

// Sends a request. If no answer comes, the error says what to check.
io::HttpResponse ask_repository(io::HttpClient& client, const io::HttpRequest& request);

// The error for an answer that is not a success.
io::Error repository_error(const io::HttpResponse& response);

// For a server that `first` has named. It is trusted and reached in the same way, but it gets the
// credentials only if it is the same server.
io::HttpPeer peer_named_by(const io::HttpPeer& first, const io::Url& url);

// Shows a download's progress for as long as it lives.
class Meter {
 public:
  Meter(io::Progress& progress, std::string task) : progress_(progress), task_(std::move(task)) {}
  ~Meter() { progress_.show(task_, ""); }
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  void operator()(std::size_t received, std::size_t expected) const;

 private:
  io::Progress& progress_;
  std::string task_;
};

} // namespace chartcache
