#include "chartcache/net/http_pool.hpp"

#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "chartcache/net/http_transfer.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;

// By HttpRequest::Lane. A stream is a watch, of which Helm has one for each kind and namespace.
constexpr std::array<std::size_t, 3> lane_widths{16, 12, 400};
// Deadlines and requests to stop are looked at this often.
constexpr int tick_milliseconds = 50;

CURLM* new_multi_handle() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURLM* multi = initialised == CURLE_OK ? curl_multi_init() : nullptr;
  // Its default depends on the number of transfers, and would close connections between bursts.
  if (multi == nullptr || curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 32L) != CURLM_OK)
    throw Error(Fault::system, "cannot start libcurl");
  return multi;
}

bool drops_late_bytes(int socket, Duration limit) {
  const auto milliseconds = static_cast<unsigned>(limit.count());
  const linger drop{.l_onoff = 1, .l_linger = 0};
  return setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds) ==
             0 &&
         setsockopt(socket, SOL_SOCKET, SO_LINGER, &drop, sizeof drop) == 0;
}

} // namespace

class HttpPool::Worker {
 public:
  struct Job {
    std::shared_ptr<const HttpPeer> peer;
    HttpRequest request;
    Done done;
  };

  explicit Worker(Gate gate)
      : gate_(std::move(gate)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

  ~Worker() {
    thread_.request_stop();
    curl_multi_wakeup(multi_.get());
    thread_.join();
    for (const auto& [handle, unused] : running_) curl_multi_remove_handle(multi_.get(), handle);
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void add(Job job) {
    {
      const std::scoped_lock guard(mutex_);
      waiting_.at(static_cast<std::size_t>(job.request.lane)).push_back(std::move(job));
    }
    curl_multi_wakeup(multi_.get());
  }

 private:
  struct Running {
    std::unique_ptr<HttpTransfer> transfer;
    std::size_t lane = 0;
    Done done;
  };

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      begin_waiting_jobs();
      // Asked just before each send, since this process may have been stopped for any time.
      const auto limit = gate_ ? gate_() : Duration::max();
      if (limit == 0ms) {
        std::this_thread::sleep_for(2ms);
        continue;
      }
      if (limit && set_time_limit(*limit)) {
        int unfinished = 0;
        curl_multi_perform(multi_.get(), &unfinished);
        if (end_finished_jobs()) continue;
      } else {
        while (!running_.empty())
          end(running_.begin()->first,
              {.failure = Error(Fault::busy, "this run may write no more")});
      }
      curl_multi_poll(multi_.get(), nullptr, 0, tick_milliseconds, nullptr);
    }
  }

  bool set_time_limit(Duration limit) {
    limit_ = limit;
    return !gate_ || std::ranges::all_of(
                         sockets_, [&](int socket) { return drops_late_bytes(socket, limit); });
  }

  std::optional<Job> next_in(std::size_t lane) {
    const std::scoped_lock guard(mutex_);
    auto& jobs = waiting_.at(lane);
    if (jobs.empty() || busy_.at(lane) >= lane_widths.at(lane)) return std::nullopt;
    Job job = std::move(jobs.front());
    jobs.pop_front();
    return job;
  }

  void begin_waiting_jobs() {
    for (std::size_t lane = 0; lane < waiting_.size(); ++lane) {
      while (auto job = next_in(lane)) {
        try {
          begin(*job, lane);
        } catch (...) {
          job->done({.thrown = std::current_exception()});
        }
      }
    }
  }

  void begin(Job& job, std::size_t lane) {
    auto transfer = std::make_unique<HttpTransfer>(job.peer, std::move(job.request));
    transfer->set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
    transfer->set(CURLOPT_OPENSOCKETDATA, this);
    transfer->set(CURLOPT_CLOSESOCKETFUNCTION, &close_socket);
    transfer->set(CURLOPT_CLOSESOCKETDATA, this);
    CURL* handle = transfer->handle();
    if (curl_multi_add_handle(multi_.get(), handle) != CURLM_OK) throw std::bad_alloc();
    running_[handle] = {std::move(transfer), lane, std::move(job.done)};
    ++busy_.at(lane);
  }

  bool end_finished_jobs() {
    bool has_ended_one = false;
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
      end(message->easy_handle,
          running_.at(message->easy_handle).transfer->outcome(message->data.result));
      has_ended_one = true;
    }
    return has_ended_one;
  }

  void end(CURL* handle, HttpAttempt attempt) {
    curl_multi_remove_handle(multi_.get(), handle);
    Running job = std::move(running_.extract(handle).mapped());
    --busy_.at(job.lane);
    job.transfer.reset(); // Its callbacks may point into a caller that is about to return.
    job.done(std::move(attempt));
  }

  static curl_socket_t open_socket(void* worker, curlsocktype /*purpose*/,
                                   curl_sockaddr* address) noexcept {
    auto& self = *static_cast<Worker*>(worker);
    const int made = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (made < 0) return CURL_SOCKET_BAD;
    if (self.gate_ && !drops_late_bytes(made, self.limit_)) {
      close(made);
      return CURL_SOCKET_BAD;
    }
    self.sockets_.insert(made);
    return made;
  }

  static int close_socket(void* worker, curl_socket_t socket) noexcept {
    static_cast<Worker*>(worker)->sockets_.erase(socket);
    return close(socket);
  }

  Gate gate_;
  std::mutex mutex_;
  std::array<std::deque<Job>, lane_widths.size()> waiting_;

  // Only the thread uses these.
  Duration limit_{};
  std::set<int> sockets_;
  std::array<std::size_t, lane_widths.size()> busy_{};
  Owned<CURLM, curl_multi_cleanup> multi_{new_multi_handle()};
  std::map<CURL*, Running> running_;

  std::jthread thread_;
};

HttpPool::HttpPool(Gate gate) : worker_(std::make_unique<Worker>(std::move(gate))) {}
HttpPool::~HttpPool() = default;

void HttpPool::start(std::shared_ptr<const HttpPeer> peer, HttpRequest request, Done done) {
  worker_->add({std::move(peer), std::move(request), std::move(done)});
}

HttpAttempt HttpPool::exchange(std::shared_ptr<const HttpPeer> peer, HttpRequest request) {
  auto promise = std::make_shared<std::promise<HttpAttempt>>();
  auto future = promise->get_future();
  start(std::move(peer), std::move(request),
        [promise](HttpAttempt attempt) { promise->set_value(std::move(attempt)); });
  return future.get();
}

} // namespace io
