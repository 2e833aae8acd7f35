#include <fmt/core.h>

#include "chartcache/base/unicode.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"

namespace reconcile {
namespace {

Result run_versions(Context& context) {
  const std::string& chart = context.options().operands.front();
  io::Strings versions;
  io::Strings asked;
  std::vector<io::Error> failures;
  for (const auto& source : context.sources()) {
    try {
      for (const auto& listing :
           io::during(source->name(), [&] { return source->list({chart}); })) {
        versions.push_back(listing.version);
      }
      asked.push_back(source->name());
    } catch (const io::Error& error) {
      if (error.fault() == io::Fault::interrupted) throw;
      failures.push_back(error);
    }
  }
  Result result;
  for (const auto& failure : failures) {
    if (versions.empty() && &failure == &failures.back()) {
      result.error = failure;
    } else {
      result.diagnostics += fmt::format("Warning: {}\n", failure.what());
    }
  }
  if (versions.empty() && !result.error) {
    result.error =
        io::Error(io::Fault::not_found,
                  fmt::format("there is no chart named {} in {}", chart, io::join(asked, " or ")),
                  "Check the name, or give another --repo.");
  }
  versions = chartcache::newest_first(versions);
  for (const auto& version : versions) result.text += io::printable_line(version) + "\n";
  result.json = io::Value::map({{"chart", chart}, {"versions", io::Value::list_of(versions)}});
  return result;
}

} // namespace

Subcommand versions_command() {
  return {.name = "versions",
          .operands = "CHART",
          .least_operands = 1,
          .most_operands = 1,
          .summary = "List a repository's versions of a chart, newest first",
          .description = "With several --repo, lists the versions of them all.",
          .examples = "helm-reconcile versions fleet --repo ./charts",
          .flags = {flags::charts(), flags::cache(), flags::cluster(), flags::output()},
          .run = run_versions};
}

} // namespace reconcile
