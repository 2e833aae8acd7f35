#include "reconcile/cli/scope.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

// With no kubeconfig, Helm's usual namespace is "default".
TEST(Scope, HelmsVariableCountsOnlyForThePluginAndOnlyIfItIsUnusual) {
  const auto scope = [](Options options, const std::string& plugin, const std::string& ns) {
    options.kubeconfig = "/nonexistent";
    return scope_of(options, {{{"HELM_PLUGIN_NAME", plugin}, {"HELM_NAMESPACE", ns}}},
                    {"helm", "reconcile", "undo"});
  };
  EXPECT_EQ(scope({.takes_namespace = true}, "reconcile", "a"), "a");
  EXPECT_EQ(scope({.takes_namespace = true}, "reconcile", "default"), "");
  EXPECT_EQ(scope({.takes_namespace = true}, "diff", "a"), "");
  EXPECT_EQ(scope({.takes_namespace = true, .all_namespaces = true}, "reconcile", "a"), "");
  EXPECT_EQ(scope({.ns = "b", .takes_namespace = true}, "reconcile", "a"), "b");
  EXPECT_EQ(scope({}, "reconcile", "a"), "");
}

TEST(Scope, HelmsFlagCountsAlsoWhereItNamesTheUsualNamespace) {
  for (const char* parent :
       {"helm reconcile undo -n default", "helm --namespace default reconcile undo",
        "helm reconcile undo --namespace=default", "helm reconcile undo -n=default", "sh wrapper",
        ""}) {
    EXPECT_EQ(scope_of({.kubeconfig = "/nonexistent", .takes_namespace = true},
                       {{{"HELM_PLUGIN_NAME", "reconcile"}, {"HELM_NAMESPACE", "default"}}},
                       io::words_of(parent)),
              "default")
        << parent;
  }
}

} // namespace
} // namespace reconcile
