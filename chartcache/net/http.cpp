#include "chartcache/net/http.hpp"

#include <random>
#include <thread>

#include <curl/curl.h>
#include <fmt/core.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/signals.hpp"
#include "chartcache/net/http_pool.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;

constexpr int max_redirects = 10;

constexpr Duration first_delay = 250ms;
constexpr Duration longest_delay = 30s;

bool is_redirect(long status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

// A write may have happened in spite of a 5xx; after a 429 it has not.
bool is_temporary(const HttpRequest& request, long status) {
  const bool passing =
      status == 408 || status == 500 || status == 502 || status == 503 || status == 504;
  return status == 429 || (passing && request.method == "GET");
}

std::optional<Time> parse_http_date(const std::string& text) {
  const std::time_t seconds = curl_getdate(text.c_str(), nullptr);
  if (seconds < 0) return std::nullopt;
  return Time(std::chrono::seconds(seconds));
}

double random_fraction() {
  std::random_device device;
  return std::uniform_real_distribution<>()(device);
}

std::optional<Duration> delay_after(int failures, const HttpRequest& request,
                                    const HttpResponse& response) {
  if (!request.retry) return std::nullopt;
  return retry_delay(failures, response.retry_after(), random_fraction(),
                     response.status == 429 ? request.tries_when_overloaded : 4);
}

} // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<Time> HttpResponse::date() const { return parse_http_date(header("date")); }

std::optional<Duration> HttpResponse::retry_after() const {
  const std::string text = header("retry-after");
  if (const auto seconds = parse_integer(text)) {
    return std::chrono::seconds(std::clamp<std::int64_t>(*seconds, 0, INT32_MAX));
  }
  if (const auto until = parse_http_date(text)) return *until - date().value_or(local_clock());
  return std::nullopt;
}

HttpClient::HttpClient(HttpPeer peer, Progress& progress)
    : HttpClient(std::make_shared<const HttpPeer>(std::move(peer)), std::make_shared<HttpPool>(),
                 progress) {}

// Redirects are followed here and not by curl, which would offer a client certificate to any host.
HttpResponse HttpClient::send(HttpRequest request) {
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    HttpResponse response = send_with_retries(request);
    if (!request.follow_redirects || !is_redirect(response.status)) return response;
    Url next = during(request.url.display() + " redirects",
                      [&] { return request.url.resolve(response.header("location")); });
    if (request.url.scheme == "https" && next.scheme != "https") {
      throw Error(Fault::connection,
                  fmt::format("{} redirects to {}, which is not encrypted", request.url.display(),
                              next.display()),
                  "If you trust that address, give it directly.");
    }
    request.url = std::move(next);
  }
  throw Error(Fault::connection,
              fmt::format("{}: more than {} redirects", request.url.display(), max_redirects));
}

HttpResponse HttpClient::send_with_retries(HttpRequest& request) {
  for (int failures = 1;; ++failures) {
    const Stopwatch watch;
    auto [response, failure, transient, thrown] = pool_->exchange(peer_, request);
    if (thrown) std::rethrow_exception(thrown);
    const std::string outcome = failure ? failure->what() : fmt::format("HTTP {}", response.status);
    progress_.trace(fmt::format("{} {}: {} in {}", request.method, request.url.display(), outcome,
                                format_duration(watch.elapsed())));

    const bool worth_retrying =
        failure ? transient && request.method == "GET" : is_temporary(request, response.status);
    const auto delay = worth_retrying ? delay_after(failures, request, response) : std::nullopt;
    if (!failure) request.first_byte_timeout.reset();
    if (request.first_byte_timeout)
      *request.first_byte_timeout -= watch.elapsed() + delay.value_or(0ms);
    if (failure && (!delay || request.first_byte_timeout.value_or(1ms) <= 0ms))
      throw Error(*failure);
    if (!delay) return response;

    if (*delay >= 2s) {
      progress_.say(fmt::format("{} answered {}; trying again in {}", request.url.origin(), outcome,
                                format_age(*delay)));
    }
    if (request.uninterruptible) {
      std::this_thread::sleep_for(*delay);
    } else {
      pause_for(*delay);
    }
  }
}

std::optional<Duration> retry_delay(int failures, std::optional<Duration> retry_after,
                                    double jitter, int max_tries) {
  if (failures >= max_tries || retry_after > longest_delay) return std::nullopt;
  const auto back_off = first_delay * (1 << std::min(failures - 1, 2)) * (0.5 + (jitter / 2));
  return std::max(std::chrono::duration_cast<Duration>(back_off), retry_after.value_or(0ms));
}

std::string basic_authorization(const std::string& username, const std::string& password) {
  return "Basic " + encode_base64(username + ":" + password);
}

} // namespace io
