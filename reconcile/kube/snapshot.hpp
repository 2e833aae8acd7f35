#pragma once

#include <map>
#include <memory>
#include <string>

#include "reconcile/kube/api.hpp"
#include "reconcile/model/rehearsal.hpp"

namespace reconcile {

constexpr const char* metadata_list_type =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

// Several reads run side by side, and each holds one answer. One object takes a few MiB at most.
constexpr std::size_t max_answer_size = io::mebibytes(16);

io::HttpRequest request_for(const ApiRead& read);

// Whether the server has answered the question, and a second try would tell no more.
bool is_final(const io::HttpAttempt& attempt);

// Answers of the API server, read side by side and kept. It is for one thread.
class Snapshot {
 public:
  explicit Snapshot(Api& api) : api_(api) {}

  // Each asks again if it last did so more than `max_age` ago.
  void read_ahead(const ApiRead& read, io::Duration max_age = io::Duration::max());
  // The same, before those that are read ahead.
  void read_first(const ApiRead& read);
  // `done` may be called in another thread.
  void when_read(const ApiRead& read, io::HttpPool::Done done,
                 io::Duration max_age = io::Duration::max());
  io::HttpAttempt read(const ApiRead& read, io::Duration max_age = io::Duration::max());

  bool has(const ApiRead& read) const { return answers_.contains(read); }
  void forget(const ApiRead& read) { answers_.erase(read); }
  void clear() { answers_.clear(); }

 private:
  struct Answer;
  Answer& ask(const ApiRead& read, io::Duration max_age, io::HttpRequest::Lane lane);

  Api& api_;
  std::map<ApiRead, std::shared_ptr<Answer>> answers_;
};

} // namespace reconcile
