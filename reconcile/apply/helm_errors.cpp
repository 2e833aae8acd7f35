#include "reconcile/apply/helm_errors.hpp"

namespace reconcile {

void HelmErrors::follow(const RunningHelm& helm) { take(helm.errors_from(taken_)); }

void HelmErrors::finish(io::Exit& exit) {
  take(std::string_view(exit.errors).substr(std::min(taken_, exit.errors.size())));
  exit.errors = std::move(held_);
}

void HelmErrors::take(std::string_view more) {
  taken_ += more.size();
  held_ += more;
  std::string_view rest = held_;
  // Only whole lines, since the mask would not know half a value.
  for (std::size_t end = 0;
       !rest.starts_with("Error: ") && (end = rest.find('\n')) != std::string_view::npos;
       rest.remove_prefix(end + 1))
    progress_.pass_on(mask_(rest.substr(0, end)) + "\n");
  held_.erase(0, held_.size() - rest.size());
}

} // namespace reconcile
