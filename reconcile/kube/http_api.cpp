#include "reconcile/kube/http_api.hpp"

#include <algorithm>
#include <unordered_set>

#include <fmt/core.h>
#include <thread>

#include "chartcache/base/json.hpp"
#include "chartcache/base/signals.hpp"

namespace reconcile {
namespace {

using io::Error;
using io::Fault;

// A write may pass several admission webhooks, each of which has up to 30 s.
constexpr io::Duration least_time_for_write = std::chrono::seconds(35);
// As client-go.
constexpr int tries_when_overloaded = 11;
constexpr int max_pages = 2000;
constexpr int max_restarts = 3;

constexpr const char* accept_json = "Accept: application/json";

std::string parameter(const std::string& name, const std::string& value) {
  return value.empty() ? "" : "&" + name + "=" + io::url_escape(value);
}

ApiRead read_of_page(const Resource& resource, const Selection& selection,
                     const std::string& token) {
  ApiRead read{fmt::format("{}?limit={}{}{}{}", resource.path(), selection.page_size,
                           parameter("labelSelector", selection.labels),
                           parameter("fieldSelector", selection.fields),
                           parameter("continue", token))};
  read.is_small = true;
  if (selection.metadata_only) read.accept = metadata_list_type + ("," + read.accept);
  return read;
}

std::string content_type_for(const std::string& method) {
  if (method == "APPLY") return "application/apply-patch+yaml";
  return method == "PATCH" ? "application/merge-patch+json" : "application/json";
}

Error not_an_api_server(const Connection& connection, const std::string& sign = {}) {
  return {Fault::connection,
          fmt::format("{} does not answer as a Kubernetes API server{}", connection.description(),
                      sign.empty() ? "" : ": " + sign),
          "Check the kubeconfig's server address, and any proxy in between."};
}

} // namespace

HttpApi::HttpApi(Connection connection, const io::Environment& environment,
                 io::Duration stall_timeout, io::Progress& progress, const io::Value& login)
    : connection_(std::move(connection)),
      credentials_(std::make_shared<Credentials>(connection_, environment, login)),
      stall_timeout_(stall_timeout), progress_(progress), pool_(std::make_shared<io::HttpPool>()) {}

HttpApi::HttpApi(const HttpApi& other, io::Duration stall_timeout,
                 std::shared_ptr<io::HttpPool> pool)
    : connection_(other.connection_), credentials_(other.credentials_),
      stall_timeout_(stall_timeout), progress_(other.progress_), pool_(std::move(pool)) {}

std::unique_ptr<Api> HttpApi::sibling(io::Duration stall_timeout) const {
  return std::unique_ptr<Api>(new HttpApi(*this, stall_timeout, pool_));
}

std::unique_ptr<Api> HttpApi::behind(io::HttpPool::Gate gate) const {
  return std::unique_ptr<Api>(
      new HttpApi(*this, stall_timeout_, std::make_shared<io::HttpPool>(std::move(gate))));
}

bool HttpApi::for_each(const Resource& resource, const Selection& selection, const Visitor& visit) {
  std::unordered_set<std::string> visited;
  int restarts = 0;
  const Visitor visit_once = [&](const io::Value& item) {
    const io::Value& metadata = item["metadata"];
    const bool is_new =
        visited.insert(metadata["namespace"].text() + "/" + metadata["name"].text()).second;
    if (is_new || restarts == 0) visit(item);
  };
  Selection paged = selection;
  std::string token;
  for (int page = 0; page < max_pages; ++page) {
    const io::HttpResponse response = read_page(resource, paged, token);
    // The token has outlived etcd's history, so the list starts again.
    if (response.status == 410 && !token.empty() && ++restarts <= max_restarts) {
      token.clear();
      if (const auto held = snapshot_.lock()) held->clear(); // It has the old pages.
      continue;
    }
    // Every cluster has the core group.
    if (resource.api_version != "v1" && means_absent(response.status, resource)) return false;
    if (response.status == 404) throw not_an_api_server(connection_);
    const Reply reply = reply_of(response, visit_once);
    require(reply);
    if (!reply.body["kind"].text().ends_with("List")) throw not_an_api_server(connection_);
    token = reply.body["metadata"]["continue"].text();
    if (token.empty()) return true;
  }
  throw Error(Fault::connection,
              fmt::format("the list of {} has more than {} pages", resource.plural, max_pages));
}

void HttpApi::list_ahead(const Resource& resource, const Selection& selection) {
  listed_ahead_.read_ahead(read_of_page(resource, selection, {}));
}

void HttpApi::read_list_ahead(const Resource& resource, const Selection& selection) {
  if (const auto held = snapshot_.lock()) held->read_ahead(read_of_page(resource, selection, {}));
}

// Where the objects are large, it lowers the selection's page size until a page fits.
io::HttpResponse HttpApi::read_page(const Resource& resource, Selection& selection,
                                    const std::string& token) {
  for (;; selection.page_size = std::max(1, selection.page_size / 8)) {
    try {
      const ApiRead read = read_of_page(resource, selection, token);
      return ask({.headers = {"Accept: " + read.accept}, .size_limit = max_answer_size},
                 read.target);
    } catch (const io::TooLarge&) {
      if (selection.page_size == 1) throw;
    }
  }
}

Reply HttpApi::send(const std::string& method, const std::string& path, const io::Value& body) {
  io::HttpRequest request{.method = method == "APPLY" ? "PATCH" : method,
                          .headers = {accept_json},
                          .size_limit = max_answer_size};
  if (method != "GET") {
    request.headers.push_back("Content-Type: " + content_type_for(method));
    request.body = io::to_json(body);
  }
  return reply_of(ask(std::move(request), path));
}

void HttpApi::start(const std::string& target, io::HttpRequest request, io::HttpPool::Done done) {
  address(request, target);
  progress_.trace(fmt::format("{} {}: started", request.method, request.url.display()));
  pool_->start(credentials_->current(), std::move(request), std::move(done));
}

std::string HttpApi::kubernetes_version() {
  version_ = find("/version").value_or(io::Value())["gitVersion"].text();
  return version_.empty() ? throw not_an_api_server(connection_) : version_;
}

std::string HttpApi::read_raw(const std::string& path) {
  io::HttpResponse response = ask({.retry = false}, path);
  require({response.status});
  return std::move(response.body);
}

void HttpApi::address(io::HttpRequest& request, const std::string& path) const {
  request.url = io::Url::parse(connection_.server.text() + path);
  request.follow_redirects = false;
  request.uninterruptible = uninterruptible_;
  request.tries_when_overloaded = tries_when_overloaded;
  if (!request.stall_timeout) {
    request.stall_timeout =
        request.method == "GET" ? stall_timeout_ : std::max(stall_timeout_, least_time_for_write);
    request.time_limit = 4 * *request.stall_timeout;
  }
  for (auto& header : impersonation_headers(connection_))
    request.headers.push_back(std::move(header));
}

io::HttpResponse HttpApi::ask(io::HttpRequest request, const std::string& path) {
  address(request, path);
  io::HttpResponse response = transmit_after_outage(request, path);
  if (response.status == 401 && credentials_->renew(peer_)) response = transmit(request, path);
  const io::Time date = response.date().value_or(io::local_clock());
  clock_ = snapshot_.expired() ? date : std::max(clock_, date);
  return response;
}

// Nothing where the usual tries have to follow.
std::optional<io::HttpResponse> HttpApi::from_snapshot(const io::HttpRequest& request,
                                                       const std::string& path) {
  constexpr std::string_view accept = "Accept: ";
  if (request.method != "GET" || request.headers.empty() ||
      !request.headers.front().starts_with(accept))
    return std::nullopt;
  const ApiRead read{path, request.headers.front().substr(accept.size()),
                     request.size_limit <= max_answer_size};
  const auto held = snapshot_.lock();
  Snapshot* snapshot = listed_ahead_.has(read) ? &listed_ahead_ : held.get();
  if (snapshot == nullptr) return std::nullopt;
  io::HttpAttempt attempt = snapshot->read(read);
  listed_ahead_.forget(read);
  if (is_final(attempt) && attempt.response.body.size() <= request.size_limit)
    return std::move(attempt.response);
  snapshot->forget(read);
  if (attempt.thrown) std::rethrow_exception(attempt.thrown);
  return std::nullopt;
}

Reply HttpApi::reply_of(const io::HttpResponse& response, const Visitor& visit) const {
  bool visiting = false; // The visitor's own failure says nothing of the answer.
  const auto take_item = [&](const io::Value& item) {
    visiting = true;
    visit(item);
    visiting = false;
  };
  try {
    return {response.status, visit && response.ok() ? io::parse_json_list(response.body, take_item)
                                                    : io::parse_json(response.body)};
  } catch (const Error& error) {
    if (visiting) throw;
    if (response.ok()) throw not_an_api_server(connection_, error.what());
    return {response.status};
  }
}

io::HttpResponse HttpApi::transmit_after_outage(const io::HttpRequest& request,
                                                const std::string& path) {
  bool is_told = false;
  for (const io::Stopwatch waiting;
       request.method == "GET" && request.retry && !io::stop_requested();) {
    if (waiting.elapsed() >= longest_outage_) {
      longest_outage_ = {}; // The reads that report the failure must not wait again.
      break;
    }
    try {
      // A load balancer answers for a server that is down. 503 can also be one aggregated API.
      if (auto response = transmit(request, path); response.status != 502 && response.status != 504)
        return response;
    } catch (const Error& error) {
      if (error.fault() != Fault::connection) throw;
    }
    if (!std::exchange(is_told, true))
      progress_.say(fmt::format("The API server does not answer. Waiting for up to {}.",
                                io::format_duration(longest_outage_)));
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
  return transmit(request, path);
}

io::HttpResponse HttpApi::transmit(const io::HttpRequest& request, const std::string& path) {
  peer_ = credentials_->current();
  try {
    if (auto response = from_snapshot(request, path)) return std::move(*response);
    return io::HttpClient(peer_, pool_, progress_).send(request);
  } catch (const io::TooLarge&) {
    throw;
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted || error.fault() == Fault::busy) throw;
    throw Error(error.fault(), fmt::format("cannot reach the cluster: {}", error.what()),
                "Check that the API server is up, and that the kubeconfig is this cluster's.");
  }
}

} // namespace reconcile
