#include "chartcache/net/http_connection.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include <curl/curl.h>
#include <fmt/core.h>

#include "chartcache/base/owned.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/net/proxy.hpp"

namespace io {
namespace {

constexpr std::size_t max_error_body = mebibytes(1);
constexpr std::size_t max_header_bytes = mebibytes(1);
// A transfer that gains less than this within the stall timeout has stalled.
constexpr std::size_t least_progress = 1024;

bool is_transient(CURLcode code) {
  constexpr std::array codes{CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING,
                             CURLE_SEND_ERROR,      CURLE_RECV_ERROR,   CURLE_SSL_CONNECT_ERROR};
  return std::ranges::find(codes, code) != codes.end();
}

bool is_about_trust(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CERTPROBLEM ||
         code == CURLE_SSL_CACERT_BADFILE;
}

// The state of one exchange, and the callbacks that curl makes during it.
class Transfer {
 public:
  Transfer(CURL* curl, const HttpPeer& peer, const HttpRequest& request)
      : curl_(curl), peer_(peer), request_(request),
        own_origin_(request.url.origin() == peer.url.origin()) {
    curl_easy_reset(curl_);
    set_route();
    set_trust();
    set_message();
    set_callbacks();
  }
  // curl keeps pointers into this object.
  ~Transfer() { curl_easy_reset(curl_); }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  HttpConnection::Attempt perform() {
    if (request_.open_sink) sink_ = request_.open_sink();
    const CURLcode code = curl_easy_perform(curl_);
    if (thrown_) std::rethrow_exception(thrown_);
    if (code == CURLE_OK) {
      curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &response_.status);
      response_.url = request_.url;
      return {.response = std::move(response_)};
    }
    std::string cause = error_text_.front() == '\0' ? curl_easy_strerror(code) : error_text_.data();
    // curl goes on to quote the address, with its password.
    if (cause.starts_with("Unsupported proxy"))
      cause = "the proxy's address is malformed, or of an unsupported kind";
    return {.failure = Error(is_about_trust(code) ? Fault::access : Fault::connection,
                             fmt::format("{}: {}", request_.url.origin(), cause)),
            .transient = is_transient(code)};
  }

 private:
  using List = Owned<curl_slist, curl_slist_free_all>;

  void set(CURLoption option, auto value) {
    if (const CURLcode code = curl_easy_setopt(curl_, option, value); code != CURLE_OK) {
      throw Error(Fault::system, fmt::format("libcurl refuses option {}: {}",
                                             static_cast<int>(option), curl_easy_strerror(code)));
    }
  }

  void set_path(CURLoption option, const std::string& path) {
    set(option, path.empty() ? nullptr : path.c_str());
  }

  void set_pem(CURLoption option, std::string pem) {
    curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
    if (!pem.empty()) set(option, &blob);
  }

  static void append(List& list, const std::string& line) {
    if (line.find_first_of({"\r\n\0", 3}) != std::string::npos) {
      throw Error(Fault::input, fmt::format("the HTTP header {} would hold a line break",
                                            line.substr(0, line.find(':'))));
    }
    curl_slist* head = curl_slist_append(list.get(), line.c_str());
    if (head == nullptr) throw std::bad_alloc();
    if (!list) list.reset(head);
  }

  void set_route() {
    Url url = request_.url;
    const CurlProxy proxy =
        as_go_reads(peer_.proxy.empty() ? proxy_for(url, peer_.environment) : peer_.proxy);
    set(CURLOPT_PROXY, proxy.address.c_str());
    set(CURLOPT_PROXYPORT, proxy.default_port);
    set(CURLOPT_NOPROXY, "");
    if (own_origin_ && !peer_.tls_server_name.empty()) {
      // curl checks the certificate against the URL, so name that host and connect to the real one.
      append(connect_to_, fmt::format("::{}:{}", url.host, url.port));
      set(CURLOPT_CONNECT_TO, connect_to_.get());
      append(headers_, "Host: " + url.authority());
      url.host = peer_.tls_server_name;
    }
    set(CURLOPT_URL, url.text().c_str());
    // On HTTP/2 an API server may send GOAWAY before its answer ends, and curl 7.88 drops the rest.
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Else giving up would wait for a name server that never answers, as in many air gaps.
    set(CURLOPT_QUICK_EXIT, 1L);
#endif
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(peer_.stall_timeout.count()));
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.time_limit.count()));
  }

  void set_trust() {
    const bool system = peer_.certificate_authority.empty();
    const std::string bundle = system_ca_bundle(peer_.environment);
    const std::string folder = peer_.environment.get("SSL_CERT_DIR");
    set_path(CURLOPT_CAINFO, system ? bundle : "");
    set_path(CURLOPT_CAPATH, system ? folder : "");
    set_pem(CURLOPT_CAINFO_BLOB, peer_.certificate_authority);
    set_path(CURLOPT_PROXY_CAINFO, bundle);
    set_path(CURLOPT_PROXY_CAPATH, folder);
    if (!own_origin_) return;
    set_pem(CURLOPT_SSLCERT_BLOB, peer_.client_certificate);
    set_pem(CURLOPT_SSLKEY_BLOB, peer_.client_key);
    if (peer_.skip_tls_verify) {
      set(CURLOPT_SSL_VERIFYPEER, 0L);
      set(CURLOPT_SSL_VERIFYHOST, 0L);
    }
  }

  void set_message() {
    if (own_origin_ && !peer_.authorization.empty()) {
      append(headers_, "Authorization: " + peer_.authorization);
    }
    for (const auto& header : request_.headers) append(headers_, header);
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_USERAGENT, "helm-reconcile");
    if (request_.accept_compression) set(CURLOPT_ACCEPT_ENCODING, "gzip");
    if (request_.method == "GET") return;
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }

  void set_callbacks() {
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_HEADERFUNCTION, &deliver<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &deliver<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &tick);
    set(CURLOPT_XFERINFODATA, this);
  }

  // No exception may pass through curl: it is kept, and thrown again once curl has returned.
  bool guarded(auto work) noexcept {
    try {
      work();
      return true;
    } catch (...) {
      thrown_ = std::current_exception();
      return false;
    }
  }

  template <auto Take>
  static std::size_t deliver(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    return transfer.guarded([&] { (transfer.*Take)({data, size}); }) ? size : 0;
  }

  static int tick(void* self, curl_off_t expected, curl_off_t received, curl_off_t /*to_send*/,
                  curl_off_t sent) {
    auto& transfer = *static_cast<Transfer*>(self);
    const auto check = [&] {
      transfer.check_progress(static_cast<std::size_t>(received + sent));
      if (!transfer.request_.on_progress) return;
      transfer.request_.on_progress(static_cast<std::size_t>(received),
                                    static_cast<std::size_t>(expected));
    };
    return transfer.guarded(check) ? 0 : 1;
  }

  void check_progress(std::size_t moved) {
    if (!request_.uninterruptible) throw_if_stop_requested();
    if (request_.first_byte_timeout && header_bytes_ == 0 &&
        since_start_.elapsed() > *request_.first_byte_timeout) {
      throw Error(Fault::connection, request_.url.origin() + " did not answer in time");
    }
    if (moved >= moved_ + least_progress) {
      moved_ = moved;
      since_progress_ = {};
    } else if (since_progress_.elapsed() > peer_.stall_timeout) {
      throw Error(Fault::connection,
                  fmt::format("{} {} for {}", request_.url.origin(),
                              moved == 0 ? "did not answer" : "sent almost nothing",
                              format_duration(peer_.stall_timeout)));
    }
  }

  void take_header(std::string_view line) {
    header_bytes_ += line.size();
    if (header_bytes_ > max_header_bytes) throw too_large(max_header_bytes);
    if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      response_.headers[lowercase(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
  }

  void take_body(std::string_view bytes) {
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &response_.status);
    const std::size_t limit = response_.ok() ? request_.size_limit : max_error_body;
    body_bytes_ += bytes.size();
    if (body_bytes_ > limit) throw too_large(limit);
    if (response_.ok() && sink_) {
      sink_(bytes);
    } else {
      response_.body += bytes;
    }
  }

  TooLarge too_large(std::size_t limit) const {
    return TooLarge(fmt::format("{} sent more than the limit of {}", request_.url.display(),
                                format_size(limit)));
  }

  CURL* curl_;
  const HttpPeer& peer_;
  const HttpRequest& request_;
  bool own_origin_;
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
};

} // namespace

// The path compiled into libcurl is that of the build machine, not of the node.
std::string system_ca_bundle(const Environment& environment) {
  if (std::string chosen = environment.get("SSL_CERT_FILE"); !chosen.empty()) return chosen;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", // Debian
                           "/etc/ssl/ca-bundle.pem",             // SUSE
                           "/var/lib/ca-certificates/ca-bundle.pem",
                           "/etc/pki/tls/certs/ca-bundle.crt", // Red Hat
                           "/etc/ssl/cert.pem"}) {             // Alpine
    if (is_file(path)) return path;
  }
  return {};
}

void* new_curl_handle() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* curl = initialised == CURLE_OK ? curl_easy_init() : nullptr;
  if (curl == nullptr) throw Error(Fault::system, "cannot start libcurl");
  return curl;
}

HttpConnection::HttpConnection() : curl_(new_curl_handle()) {}

HttpConnection::~HttpConnection() { curl_easy_cleanup(curl_); }

HttpConnection::Attempt HttpConnection::exchange(const HttpPeer& peer, const HttpRequest& request) {
  return Transfer(curl_, peer, request).perform();
}

std::optional<Time> parse_http_date(const std::string& text) {
  const std::time_t seconds = curl_getdate(text.c_str(), nullptr);
  if (seconds < 0) return std::nullopt;
  return Time(std::chrono::seconds(seconds));
}

} // namespace io
