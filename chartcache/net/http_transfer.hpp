#pragma once

#include <array>
#include <exception>
#include <memory>

#include <curl/curl.h>

#include "chartcache/base/owned.hpp"
#include "chartcache/net/http.hpp"

namespace io {

// One try at one address: a libcurl handle, and the callbacks that curl makes during it.
class HttpTransfer {
 public:
  HttpTransfer(std::shared_ptr<const HttpPeer> peer, HttpRequest request);
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;

  CURL* handle() const { return curl_.get(); }
  void set(CURLoption option, auto value) {
    require_option(option, curl_easy_setopt(handle(), option, value));
  }
  // Once curl has ended it with this code.
  HttpAttempt outcome(CURLcode code);

 private:
  using List = Owned<curl_slist, curl_slist_free_all>;

  static void require_option(CURLoption option, CURLcode code);
  static void append(List& list, const std::string& line);
  void set_path(CURLoption option, const std::string& path);
  void set_pem(CURLoption option, std::string pem);
  void set_route();
  void set_trust();
  void set_message();
  void set_callbacks();

  bool guarded(auto work) noexcept;
  template <auto Take>
  static std::size_t deliver(char* data, std::size_t one, std::size_t size, void* self);
  static int tick(void* self, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                  curl_off_t sent);
  void check_progress(std::size_t moved);
  void take_header(std::string_view line);
  void take_body(std::string_view bytes);
  TooLarge too_large(std::size_t limit) const;

  std::shared_ptr<const HttpPeer> peer_;
  HttpRequest request_;
  bool own_origin_;
  Duration stall_timeout_;
  List headers_;
  List connect_to_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  Sink sink_;
  HttpResponse response_;
  std::size_t header_bytes_ = 0;
  std::size_t body_bytes_ = 0;
  std::size_t moved_ = 0;
  Stopwatch since_start_;
  Stopwatch since_progress_;
  std::exception_ptr thrown_;
  Owned<CURL, curl_easy_cleanup> curl_{curl_easy_init()}; // Last: it points into the others.
};

} // namespace io
