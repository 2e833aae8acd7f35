#include "reconcile/helm/helm.hpp"

#include <algorithm>
#include <array>

namespace reconcile {

std::string helm_error_text(const io::Exit& exit) {
  constexpr std::string_view opening = "Error: ";
  std::string text = "\n" + exit.error_text();
  const auto error = text.find("\n" + std::string(opening));
  text.erase(0, error == std::string::npos ? 1 : error + 1 + opening.size());
  // That advice would print the manifest with the values in it.
  return std::string(io::trim(text.substr(0, text.find("Use --debug flag"))));
}

bool failed_while_waiting(const io::Exit& exit) {
  constexpr std::array signs{"deadline exceeded", "timed out waiting", "not ready", "hooks failed",
                             "did not finish within"};
  return std::ranges::any_of(signs,
                             [&](const char* sign) { return io::contains(exit.errors, sign); });
}

bool could_not_reach_cluster(std::string_view errors) {
  return io::contains(errors, "ubernetes cluster unreachable") ||
         io::contains(errors, "could not get server version from Kubernetes") ||
         io::contains(errors, "could not get apiVersions from Kubernetes");
}

bool lost_the_race(std::string_view errors) {
  return io::contains(errors, "rollback) is in progress") ||
         io::contains(errors, "release: already exists");
}

} // namespace reconcile
