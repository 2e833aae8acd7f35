#include "chartcache/store/bundle.hpp"

#include <fmt/core.h>

#include "chartcache/base/durable.hpp"
#include "reconcile/cli/fetch_flow.hpp"
#include "reconcile/targets/parse.hpp"

namespace reconcile {
namespace {

void refuse_to_replace_other_file(const io::Path& path) {
  if (!std::filesystem::exists(path)) return;
  try {
    chartcache::ChartBundle::read(path);
  } catch (const io::Error&) {
    throw io::Error(io::Fault::usage, fmt::format("{} exists, and is not a bundle", path.string()),
                    "Choose another name. A targets file is given with -f.");
  }
}

Result run_bundle(Context& context) {
  const io::Path path = io::absolute_path(context.options().operands.front());
  refuse_to_replace_other_file(path);
  TargetSet targets = context.targets();
  auto [result, charts] = fetch_targets(context, targets);
  result.text.clear();
  if (result.error) return result;

  for (std::size_t i = 0; i < charts.size(); ++i) targets.targets[i].pin = charts[i].digest();
  const std::string bytes = chartcache::ChartBundle::pack(charts, write_targets(targets));
  io::StagedFile staged(path.parent_path());
  staged.write(bytes);
  staged.publish_as(path);

  const std::string digest = chartcache::Sha256::of(bytes).hex();
  result.text = fmt::format("{}  {}\n", digest, path.string());
  result.json.append("path", path.string());
  result.json.append("sha256", digest);
  return result;
}

} // namespace

Subcommand bundle_command() {
  return {.name = "bundle",
          .operands = "FILE",
          .least_operands = 1,
          .most_operands = 1,
          .summary = "Write one tar for an air gap: the charts and their pinned targets",
          .description = "Give the bundle as --repo: it has both the charts and the targets. "
                         "Unpacked, it is an ordinary Helm repository.",
          .examples = "helm-reconcile bundle charts.tar -f harvester-release.yaml\n"
                      "helm-reconcile apply --repo charts.tar",
          .flags = {flags::targets(), flags::charts(), flags::cache(), flags::cluster(),
                    flags::output()},
          .run = run_bundle};
}

} // namespace reconcile
