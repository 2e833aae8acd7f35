#include "reconcile/cli/fetch_flow.hpp"

namespace reconcile {

Subcommand fetch_command() {
  return {.name = "fetch",
          .summary = "Put the targets' charts in the cache",
          .description = "Prints each chart's name, version, digest and path. After this, the "
                         "cache alone is enough for --offline.",
          .examples = "helm-reconcile fetch -f harvester-release.yaml --cache-dir ./cache",
          .flags = {flags::targets(), flags::charts(), flags::cache(), flags::cluster(),
                    flags::output()},
          .run = [](Context& context) { return fetch_targets(context, context.targets()).result; }};
}

} // namespace reconcile
