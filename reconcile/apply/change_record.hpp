#pragma once

#include <optional>
#include <set>
#include <string>

#include "reconcile/gather/services.hpp"
#include "reconcile/plan/plan.hpp"
#include <future>
#include <memory>

namespace reconcile {

// Who ran a change, and when. The times are by the API server's clock.
struct ChangeRecord {
  std::string user; // Empty where the server does not say.
  io::Time started;
  io::Time finished;
};

// Leaves an Event for each release that a run has changed. A failure to do so fails nothing.
class ChangeRecorder {
 public:
  explicit ChangeRecorder(const Services& services);

  ChangeRecord finish(const Plan& plan, const std::set<ReleaseId>& changed, bool has_failed);

 private:
  const Services& services_;
  io::Time started_;
  std::unique_ptr<Api> api_;
  std::future<std::string> user_; // Asked while the run is at work.
};

} // namespace reconcile
