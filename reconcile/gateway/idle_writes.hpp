#pragma once

#include <set>
#include <string>
#include <string_view>

#include "chartcache/net/http.hpp"

namespace reconcile {

// Helm 4 applies every object, changed or not, and waits for each answer. These are the applies
// whose dry run gave back the live object, byte for byte. The same request on the same object would
// change nothing in the real run either, so it needs no round trip. Helm 3 sends no such write.
struct IdleWrites {
  std::set<std::string> digests;

  // `answer` is that of the write's dry run.
  void note(const std::string& target, std::string_view body, std::string_view live,
            const io::HttpResponse& answer);
  bool has(const std::string& target, std::string_view body, std::string_view live) const;
};

} // namespace reconcile
