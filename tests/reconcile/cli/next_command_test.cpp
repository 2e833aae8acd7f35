#include "reconcile/cli/next_command.hpp"

#include <gtest/gtest.h>

namespace reconcile {
namespace {

TEST(NextCommand, KeepsAnAddressWholeButForItsCredentials) {
  for (const auto& [given, repeated] : std::vector<std::pair<std::string, std::string>>{
           {"https://me:p@ss@host.test/a?token=x", "https://host.test/a"},
           {"https://host.test/@team/charts", "https://host.test/@team/charts"},
           {"git+https://me@host.test/a?x#chart@1.0", "'git+https://host.test/a#chart@1.0'"},
           {"file:///home/me@corp/a?b", "'file:///home/me@corp/a?b'"}}) {
    EXPECT_EQ(next_command("apply", {.program = "hr", .repos = {given}}, {}),
              "hr apply --repo " + repeated);
  }
}

TEST(NextCommand, AFixNamesTheContextInEachProgramsOwnWay) {
  const std::string fix = "Run kubectl:\n  kubectl get pods\n  helm history a\n  showmount -e a";
  EXPECT_EQ(aimed_at_cluster(fix, {}, {}), fix);
  EXPECT_EQ(aimed_at_cluster(fix, {.kube_context = "a b"}, {}),
            "Run kubectl:\n  kubectl '--context=a b' get pods\n  helm history a '--kube-context=a "
            "b'\n  showmount -e a");
}

} // namespace
} // namespace reconcile
