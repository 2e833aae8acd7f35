#include "reconcile/cli/context.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

// Opening a source does not contact it.
TEST(Context, ChartsComeFromRancherAndThenFromTheCluster) {
  const io::Environment environment{{{"HOME", "/nonexistent"}, {"HELM_RECONCILE_OFFLINE", "1"}}};
  Console console(environment);
  Context context({}, environment, console);
  io::Strings names;
  for (const auto& source : context.sources()) names.push_back(source->name());
  EXPECT_EQ(names, (io::Strings{"https://charts.rancher.io", "cluster"}));
}

} // namespace
} // namespace reconcile
