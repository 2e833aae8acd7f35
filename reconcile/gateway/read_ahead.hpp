#pragma once

#include <vector>

#include "reconcile/kube/snapshot.hpp"

namespace reconcile {

// In the real run Helm repeats the reads of its rehearsal, one after the other. This stays a few
// objects ahead of it. A rehearsal waits for nothing, so no read of a wait is answered from here.
class ReadAhead {
 public:
  ReadAhead(Api& api, std::vector<ApiRead> rehearsed);

  // False if it is none of the reads that are still expected. Then `done` is not called.
  bool answer(const ApiRead& read, const io::HttpPool::Done& done);

  // Helm is about to need the next ones.
  void refresh();
  // A hook or a write may have changed what was read.
  void forget_all() { snapshot_.clear(); }
  void forget(const std::string& path) { snapshot_.forget({path}); }
  // From now on everything is read from the server.
  void end() { next_ = reads_.size(); }

 private:
  Snapshot snapshot_;
  std::vector<ApiRead> reads_;
  std::size_t next_ = 0;
};

} // namespace reconcile
