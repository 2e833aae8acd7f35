#include "chartcache/net/event_loop.hpp"

#include <map>
#include <mutex>
#include <vector>

#include <event2/event.h>
#include <sys/eventfd.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/file.hpp"
#include "chartcache/base/owned.hpp"

namespace io {

struct EventLoop::State {
  // It outlives the loop for as long as another thread may write to it.
  struct Mailbox {
    std::mutex mutex;
    std::vector<std::function<void()>> posted;
    Descriptor bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  };

  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  Owned<event_base, event_base_free> base{event_base_new()};
  Owned<event, event_free> bell;
  Stopwatch clock;
  std::multimap<Duration, std::function<void()>> timers;
  std::exception_ptr failure;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {
  const auto on_bell = [](evutil_socket_t /*bell*/, short /*events*/, void* loop) {
    auto* self = static_cast<EventLoop*>(loop);
    self->guarded([self] { self->run_posted(); });
  };
  if (state_->base)
    state_->bell.reset(
        event_new(base(), state_->mailbox->bell.number(), EV_READ | EV_PERSIST, on_bell, this));
  if (!state_->bell || event_add(state_->bell.get(), nullptr) != 0)
    throw Error(Fault::system, "cannot start an event loop: " + errno_text(errno));
}

EventLoop::~EventLoop() = default;

event_base* EventLoop::base() const { return state_->base.get(); }

std::function<void(std::function<void()>)> EventLoop::poster() const {
  return [weak = std::weak_ptr(state_->mailbox)](std::function<void()> work) {
    if (const auto mailbox = weak.lock()) {
      const std::scoped_lock guard(mailbox->mutex);
      mailbox->posted.push_back(std::move(work));
      eventfd_write(mailbox->bell.number(), 1);
    }
  };
}

void EventLoop::run_posted() {
  State::Mailbox& mailbox = *state_->mailbox;
  std::vector<std::function<void()>> posted;
  {
    const std::scoped_lock guard(mailbox.mutex);
    eventfd_t rings = 0;
    eventfd_read(mailbox.bell.number(), &rings);
    posted.swap(mailbox.posted);
  }
  for (const auto& work : posted) guarded(work);
}

void EventLoop::after(Duration delay, std::function<void()> work) {
  state_->timers.emplace(state_->clock.elapsed() + delay, std::move(work));
}

void EventLoop::run_for(Duration duration) {
  auto& timers = state_->timers;
  while (!timers.empty() && timers.begin()->first <= state_->clock.elapsed())
    timers.extract(timers.begin()).mapped()();
  const timeval time{duration.count() / 1000, (duration.count() % 1000) * 1000};
  event_base_loopexit(base(), &time);
  event_base_dispatch(base());
  if (state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
}

void EventLoop::guarded(const std::function<void()>& work) noexcept {
  try {
    if (!state_->failure) work();
  } catch (...) {
    state_->failure = std::current_exception();
  }
}

} // namespace io
