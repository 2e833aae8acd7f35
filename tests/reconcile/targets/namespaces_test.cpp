#include "reconcile/targets/namespaces.hpp"

#include "reconcile/targets/parse.hpp"
#include "reconcile/targets/select.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(Namespaces, TheScopeOutranksRanchersNamespaceAndTheFallbackDoesNot) {
  EXPECT_EQ(DefaultNamespace{.scope = "a"}.of("fleet"), "a");
  EXPECT_EQ(DefaultNamespace{.fallback = "a"}.of("fleet"), "cattle-fleet-system");
  EXPECT_EQ(DefaultNamespace{.fallback = "a"}.of("web"), "a");
  EXPECT_EQ(DefaultNamespace{}.of("web"), "");
}

TEST(Namespaces, ATargetOutsideTheScopeIsAnErrorUnlessItWasDiscovered) {
  const DefaultNamespace in_a{.scope = "a"};
  TargetSet set = parse_targets(
      "releases: [{name: x, version: 1}, {name: y, namespace: ab, version: 1}]", "t", in_a);
  EXPECT_TRUE(fails_with("ab/y is not in namespace a", [&] { select_targets(set, {}, {}, in_a); }));
  EXPECT_EQ(select_targets(set, {}, {"x"}, in_a).targets.at(0).id.text(), "a/x");

  set.is_discovered = true;
  EXPECT_EQ(select_targets(set, {}, {}, in_a).left_out.at(0).id.text(), "ab/y");
  EXPECT_TRUE(fails_with("b/z is not in", [&] { select_targets(set, {"b/z=1"}, {}, in_a); }));
  EXPECT_TRUE(fails_with("no targets", [&] { select_targets(set, {}, {}, {.scope = "c"}); }));
}

} // namespace
} // namespace reconcile
