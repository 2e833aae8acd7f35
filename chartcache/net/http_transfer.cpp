#include "chartcache/net/http_transfer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "chartcache/base/signals.hpp"
#include "chartcache/net/proxy.hpp"

namespace io {
namespace {

constexpr std::size_t max_error_body = mebibytes(1);
constexpr std::size_t max_header_bytes = mebibytes(1);
// A transfer that gains less than this within the stall timeout has stalled.
constexpr std::size_t least_progress = 1024;
constexpr Duration longest_connect = std::chrono::minutes(2);

bool is_transient(CURLcode code) {
  constexpr std::array codes{CURLE_COULDNT_CONNECT, CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING,
                             CURLE_SEND_ERROR,      CURLE_RECV_ERROR,   CURLE_SSL_CONNECT_ERROR};
  return std::ranges::find(codes, code) != codes.end();
}

bool is_about_trust(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CERTPROBLEM ||
         code == CURLE_SSL_CACERT_BADFILE;
}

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

} // namespace

HttpTransfer::HttpTransfer(std::shared_ptr<const HttpPeer> peer, HttpRequest request)
    : peer_(std::move(peer)), request_(std::move(request)),
      own_origin_(request_.url.origin() == peer_->url.origin()),
      stall_timeout_(request_.stall_timeout.value_or(peer_->stall_timeout)) {
  if (!curl_) throw std::bad_alloc();
  set_route();
  set_trust();
  set_message();
  set_callbacks();
  if (request_.open_sink) sink_ = request_.open_sink();
}

HttpAttempt HttpTransfer::outcome(CURLcode code) {
  if (thrown_) return {.thrown = thrown_};
  if (code == CURLE_OK) {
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

void HttpTransfer::require_option(CURLoption option, CURLcode code) {
  if (code == CURLE_OK) return;
  throw Error(Fault::system, fmt::format("libcurl refuses option {}: {}", static_cast<int>(option),
                                         curl_easy_strerror(code)));
}

void HttpTransfer::set_path(CURLoption option, const std::string& path) {
  set(option, path.empty() ? nullptr : path.c_str());
}

void HttpTransfer::set_pem(CURLoption option, std::string pem) {
  curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
  if (!pem.empty()) set(option, &blob);
}

void HttpTransfer::append(List& list, const std::string& line) {
  if (line.find_first_of({"\r\n\0", 3}) != std::string::npos) {
    throw Error(Fault::input, fmt::format("the HTTP header {} would hold a line break",
                                          line.substr(0, line.find(':'))));
  }
  curl_slist* head = curl_slist_append(list.get(), line.c_str());
  if (head == nullptr) throw std::bad_alloc();
  if (!list) list.reset(head);
}

void HttpTransfer::set_route() {
  Url url = request_.url;
  const CurlProxy proxy =
      as_go_reads(peer_->proxy.empty() ? proxy_for(url, peer_->environment) : peer_->proxy);
  set(CURLOPT_PROXY, proxy.address.c_str());
  set(CURLOPT_PROXYPORT, proxy.default_port);
  set(CURLOPT_NOPROXY, "");
  if (own_origin_ && !peer_->tls_server_name.empty()) {
    // curl checks the certificate against the URL, so name that host and connect to the real one.
    append(connect_to_, fmt::format("::{}:{}", url.host, url.port));
    set(CURLOPT_CONNECT_TO, connect_to_.get());
    append(headers_, "Host: " + url.authority());
    url.host = peer_->tls_server_name;
  }
  set(CURLOPT_URL, url.text().c_str());
  // On HTTP/2 an API server may send GOAWAY before its answer ends, and curl 7.88 drops the rest.
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
  // Else giving up would wait for a name server that never answers, as in many air gaps.
  set(CURLOPT_QUICK_EXIT, 1L);
#endif
  set(CURLOPT_CONNECTTIMEOUT_MS,
      static_cast<long>(std::min(stall_timeout_, longest_connect).count()));
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.time_limit.count()));
}

void HttpTransfer::set_trust() {
  const bool system = peer_->certificate_authority.empty();
  const std::string bundle = system_ca_bundle(peer_->environment);
  const std::string folder = peer_->environment.get("SSL_CERT_DIR");
  set_path(CURLOPT_CAINFO, system ? bundle : "");
  set_path(CURLOPT_CAPATH, system ? folder : "");
  set_pem(CURLOPT_CAINFO_BLOB, peer_->certificate_authority);
  set_path(CURLOPT_PROXY_CAINFO, bundle);
  set_path(CURLOPT_PROXY_CAPATH, folder);
  if (!own_origin_) return;
  set_pem(CURLOPT_SSLCERT_BLOB, peer_->client_certificate);
  set_pem(CURLOPT_SSLKEY_BLOB, peer_->client_key);
  if (peer_->skip_tls_verify) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

void HttpTransfer::set_message() {
  if (own_origin_ && !peer_->authorization.empty()) {
    append(headers_, "Authorization: " + peer_->authorization);
  }
  for (const auto& header : request_.headers) append(headers_, header);
  append(headers_, "Expect:"); // It would cost a round trip.
  set(CURLOPT_HTTPHEADER, headers_.get());
  set(CURLOPT_USERAGENT, "helm-reconcile");
  if (request_.accept_compression) set(CURLOPT_ACCEPT_ENCODING, "gzip");
  if (request_.method == "GET") return;
  set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request_.body.size()));
  set(CURLOPT_POSTFIELDS, request_.body.data());
}

void HttpTransfer::set_callbacks() {
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_HEADERFUNCTION, &deliver<&HttpTransfer::take_header>);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, &deliver<&HttpTransfer::take_body>);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, &tick);
  set(CURLOPT_XFERINFODATA, this);
}

// No exception may pass through curl: it is kept, and thrown again once curl has returned.
bool HttpTransfer::guarded(auto work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    thrown_ = std::current_exception();
    return false;
  }
}

template <auto Take>
std::size_t HttpTransfer::deliver(char* data, std::size_t /*one*/, std::size_t size, void* self) {
  auto& transfer = *static_cast<HttpTransfer*>(self);
  return transfer.guarded([&] { (transfer.*Take)({data, size}); }) ? size : 0;
}

int HttpTransfer::tick(void* self, curl_off_t expected, curl_off_t received, curl_off_t /*to_send*/,
                       curl_off_t sent) {
  auto& transfer = *static_cast<HttpTransfer*>(self);
  const auto check = [&] {
    transfer.check_progress(static_cast<std::size_t>(received + sent));
    if (!transfer.request_.on_progress) return;
    transfer.request_.on_progress(static_cast<std::size_t>(received),
                                  static_cast<std::size_t>(expected));
  };
  return transfer.guarded(check) ? 0 : 1;
}

void HttpTransfer::check_progress(std::size_t moved) {
  if (!request_.uninterruptible) throw_if_stop_requested();
  if (request_.first_byte_timeout && header_bytes_ == 0 &&
      since_start_.elapsed() > *request_.first_byte_timeout) {
    throw Error(Fault::connection, request_.url.origin() + " did not answer in time");
  }
  if (moved >= moved_ + least_progress) {
    moved_ = moved;
    since_progress_ = {};
  } else if (since_progress_.elapsed() > stall_timeout_) {
    throw Error(Fault::connection,
                fmt::format("{} {} for {}", request_.url.origin(),
                            moved == 0 ? "did not answer" : "sent almost nothing",
                            format_duration(stall_timeout_)));
  }
}

void HttpTransfer::take_header(std::string_view line) {
  header_bytes_ += line.size();
  if (header_bytes_ > max_header_bytes) throw too_large(max_header_bytes);
  if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    const std::string name = lowercase(line.substr(0, colon));
    std::string& value = response_.headers[name];
    value = (name == "warning" && !value.empty() ? value + ", " : "") +
            std::string(trim(line.substr(colon + 1)));
  } else if (trim(line).empty()) {
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &response_.status);
    if (response_.ok() && request_.on_head) request_.on_head(response_);
  }
}

void HttpTransfer::take_body(std::string_view bytes) {
  const std::size_t limit = response_.ok() ? request_.size_limit : max_error_body;
  body_bytes_ += bytes.size();
  if (body_bytes_ > limit) throw too_large(limit);
  if (response_.ok() && sink_) {
    sink_(bytes);
  } else {
    response_.body += bytes;
  }
}

TooLarge HttpTransfer::too_large(std::size_t limit) const {
  return TooLarge(
      fmt::format("{} sent more than the limit of {}", request_.url.display(), format_size(limit)));
}

} // namespace io
