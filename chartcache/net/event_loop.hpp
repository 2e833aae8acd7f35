#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "chartcache/base/time.hpp"

struct event_base;

namespace io {

// Runs a server, and the work that other threads hand back to it, in one thread.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  // A function that any thread may call, at any time. It has `work` run in the loop, if that
  // still exists.
  template <class... Arguments>
  std::function<void(Arguments...)>
  hand_back(std::type_identity_t<std::function<void(Arguments...)>> work) {
    return [post = poster(),
            work = std::make_shared<decltype(work)>(std::move(work))](Arguments... arguments) {
      post([work, ... arguments = std::move(arguments)]() mutable {
        (*work)(std::move(arguments)...);
      });
    };
  }
  void after(Duration delay, std::function<void()> work);

  // Throws what any work has thrown.
  void run_for(Duration duration);

  // For libevent's callbacks, through which no exception may pass.
  void guarded(const std::function<void()>& work) noexcept;
  event_base* base() const;

 private:
  struct State;
  std::function<void(std::function<void()>)> poster() const;
  void run_posted();

  std::unique_ptr<State> state_;
};

} // namespace io
