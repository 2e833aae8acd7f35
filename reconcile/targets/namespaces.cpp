#include "reconcile/targets/namespaces.hpp"

#include <fmt/core.h>

#include "chartcache/base/error.hpp"
#include "chartcache/base/text.hpp"
#include "chartcache/base/unicode.hpp"
#include "reconcile/rancher/system_charts.hpp"

namespace reconcile {

std::string DefaultNamespace::of(const std::string& release) const {
  if (!scope.empty()) return scope;
  const auto* chart = rancher::chart_named(release);
  return chart == nullptr ? fallback : std::string(chart->ns);
}

void require_in_scope(const std::string& release, const std::string& scope) {
  if (scope.empty() || !io::contains(release, "/") || release.starts_with(scope + "/")) return;
  throw io::Error(io::Fault::usage,
                  fmt::format("{} is not in namespace {}, which -n has chosen",
                              io::printable_line(release), scope),
                  "Give its own namespace with -n, or leave out -n. To skip a target of a file, "
                  "name the others with --only.");
}

} // namespace reconcile
