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

ReleaseId parse_release_operand(const std::string& operand, const std::string& scope) {
  const io::Strings parts = io::split(operand, '/');
  if (parts.size() > 2 || !is_release_name(parts.back()) ||
      (parts.size() == 2 && !is_namespace_name(parts.front()))) {
    throw io::Error(io::Fault::usage,
                    fmt::format("\"{}\" is not a release's name", io::printable_line(operand)),
                    "The form is [NAMESPACE/]RELEASE.");
  }
  require_in_scope(operand, scope);
  return {parts.size() == 2 ? parts.front() : scope, parts.back()};
}

} // namespace reconcile
