#include "reconcile/cli/context.hpp"
#include "reconcile/cli/subcommand.hpp"

namespace reconcile {
namespace {

Result run_compare(Context& context) {
  const auto a = chartcache::Version::parse(context.options().operands.front());
  const auto b = chartcache::Version::parse(context.options().operands.back());
  const std::string order(name_of(compare(a, b)));
  return {.text = order + "\n",
          .json = io::Value::map({{"a", a.text()}, {"b", b.text()}, {"order", order}})};
}

} // namespace

Subcommand compare_command() {
  return {.name = "compare",
          .operands = "A B",
          .least_operands = 2,
          .most_operands = 2,
          .summary = "Compare version A with B: older, same, newer or unordered",
          .description = "Unlike SemVer, this sees a prerelease after +up.",
          .examples = "helm-reconcile compare 106.0.0+up0.12.0-rc.3 106.0.0+up0.12.0",
          .flags = {flags::output()},
          .run = run_compare};
}

} // namespace reconcile
