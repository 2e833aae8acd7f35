#include "reconcile/gateway/read_ahead.hpp"

#include <algorithm>
#include <set>

namespace reconcile {
namespace {

using namespace std::chrono_literals;

// A patch is made from what was read, so that must not be much older than for a plain Helm.
constexpr io::Duration oldest_answer = 1s;
constexpr io::Duration age_to_read_again = 800ms;
constexpr std::size_t objects_ahead = 12;

} // namespace

ReadAhead::ReadAhead(Api& api, std::vector<ApiRead> rehearsed)
    : snapshot_(api), reads_(std::move(rehearsed)) {}

bool ReadAhead::answer(const ApiRead& read, const io::HttpPool::Done& done) {
  const auto found =
      std::find(reads_.begin() + static_cast<std::ptrdiff_t>(next_), reads_.end(), read);
  if (found == reads_.end()) return false;
  snapshot_.when_read(read, done, oldest_answer);
  next_ = static_cast<std::size_t>(found - reads_.begin()) + 1;
  if (next_ == reads_.size() || reads_[next_] != read)
    snapshot_.forget(read); // So that memory stays small.
  refresh();
  return true;
}

void ReadAhead::refresh() {
  std::set<ApiRead> coming;
  for (std::size_t i = next_; i < reads_.size() && coming.size() < objects_ahead; ++i) {
    if (coming.insert(reads_[i]).second) snapshot_.read_ahead(reads_[i], age_to_read_again);
  }
}

} // namespace reconcile
