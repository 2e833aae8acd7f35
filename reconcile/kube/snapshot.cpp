#include "reconcile/kube/snapshot.hpp"

#include <future>
#include <mutex>

namespace reconcile {

struct Snapshot::Answer {
  io::Stopwatch age;
  std::mutex mutex;
  std::optional<io::HttpAttempt> attempt;
  std::vector<io::HttpPool::Done> waiting;
};

io::HttpRequest request_for(const ApiRead& read) {
  return {.headers = {"Accept: " + read.accept},
          .size_limit = read.is_small ? max_answer_size : io::mebibytes(512),
          .accept_compression = true};
}

bool is_final(const io::HttpAttempt& attempt) {
  const long status = attempt.response.status;
  return attempt.has_response() && status != 401 && status != 408 && status != 429 && status < 500;
}

void Snapshot::read_ahead(const ApiRead& read, io::Duration max_age) {
  ask(read, max_age, io::HttpRequest::Lane::background);
}

void Snapshot::read_first(const ApiRead& read) {
  ask(read, io::Duration::max(), io::HttpRequest::Lane::usual);
}

void Snapshot::when_read(const ApiRead& read, io::HttpPool::Done done, io::Duration max_age) {
  Answer& answer = ask(read, max_age, io::HttpRequest::Lane::usual);
  const std::scoped_lock guard(answer.mutex);
  if (answer.attempt) return done(*answer.attempt);
  answer.waiting.push_back(std::move(done));
}

io::HttpAttempt Snapshot::read(const ApiRead& read, io::Duration max_age) {
  auto promise = std::make_shared<std::promise<io::HttpAttempt>>();
  auto future = promise->get_future();
  when_read(
      read, [promise](io::HttpAttempt attempt) { promise->set_value(std::move(attempt)); },
      max_age);
  return future.get();
}

Snapshot::Answer& Snapshot::ask(const ApiRead& read, io::Duration max_age,
                                io::HttpRequest::Lane lane) {
  if (const auto known = answers_.find(read);
      known != answers_.end() && known->second->age.elapsed() < max_age)
    return *known->second;
  const auto answer = std::make_shared<Answer>();
  io::HttpRequest request = request_for(read);
  request.lane = lane;
  api_.start(read.target, std::move(request), [answer](io::HttpAttempt attempt) {
    const std::scoped_lock guard(answer->mutex);
    for (const auto& done : std::exchange(answer->waiting, {})) done(attempt);
    answer->attempt = std::move(attempt);
  });
  return *(answers_[read] = answer);
}

} // namespace reconcile
