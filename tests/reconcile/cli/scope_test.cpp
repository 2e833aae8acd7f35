#include "reconcile/cli/scope.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

// With no kubeconfig, Helm's usual namespace is "default".
TEST(Scope, HelmsVariableCountsOnlyForThePluginAndOnlyIfItIsUnusual) {
  const auto scope = [](Options options, const std::string& plugin, const std::string& ns) {
    options.kubeconfig = "/nonexistent";
    return scope_of(options, {{{"HELM_PLUGIN_NAME", plugin}, {"HELM_NAMESPACE", ns}}});
  };
  EXPECT_EQ(scope({.takes_namespace = true}, "reconcile", "a"), "a");
  EXPECT_EQ(scope({.takes_namespace = true}, "reconcile", "default"), "");
  EXPECT_EQ(scope({.takes_namespace = true}, "diff", "a"), "");
  EXPECT_EQ(scope({.takes_namespace = true, .all_namespaces = true}, "reconcile", "a"), "");
  EXPECT_EQ(scope({.ns = "b", .takes_namespace = true}, "reconcile", "a"), "b");
  EXPECT_EQ(scope({}, "reconcile", "a"), "");
}

} // namespace
} // namespace reconcile
