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
    EXPECT_EQ(print_command(next_command({"apply"}), {.program = "hr", .repos = {given}}, {}),
              "hr apply --repo " + repeated);
  }
}

TEST(NextCommand, NamesTheContextInEachProgramsOwnWay) {
  const Options options{
      .program = "./hr", .targets = {"a/b=1"}, .kube_context = "a b", .yes = true};
  for (const auto& [command, text] : std::vector<std::pair<Command, std::string>>{
           {kubectl_command({"get", "pods"}), "kubectl '--context=a b' get pods"},
           {helm_command({"history", "a"}), "helm history a '--kube-context=a b'"},
           {Command{{"showmount", "-e", "a"}}, "showmount -e a"},
           {own_command({"hook"}), "./hr hook --kube-context 'a b'"},
           {own_command({"explain"}), "./hr explain"},
           {next_command({"apply"}), "./hr apply --target a/b=1 --kube-context 'a b'"},
           {next_command({"undo"}), "./hr undo --kube-context 'a b'"}}) {
    EXPECT_EQ(print_command(command, options, {}), text);
  }
}

} // namespace
} // namespace reconcile
