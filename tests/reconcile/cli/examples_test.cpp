#include "reconcile/cli/arguments.hpp"
#include "reconcile/cli/context.hpp"
#include "reconcile/targets/select.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

// Takes a command line as far as it goes without a file or a cluster.
void check(const std::string& line) {
  io::Strings words = io::words_of(line.substr(line.rfind("helm-reconcile ")));
  words.erase(
      std::ranges::find_if(
          words, [](const auto& word) { return word == ">" || word == "|" || word == "#"; }),
      words.end());
  const auto commands = all_commands();
  Options options = parse_arguments(find_command(commands, words[1], "hr"),
                                    {words.begin() + 2, words.end()}, "hr");
  select_targets({}, options.targets, {});
  for (const auto& duration : {options.grace, options.deadline, options.older_than})
    duration_flag("a duration", duration, {});
  Console console({});
  const Context context(std::move(options), {}, console);
}

TEST(Examples, EachInTheHelpIsValid) {
  for (const auto& command : all_commands()) {
    if (command.parse != nullptr) continue; // It needs Helm, and has an end-to-end test for this.
    for (const auto& example : io::split(command.examples, '\n'))
      EXPECT_NO_THROW(check(example)) << example;
  }
}

TEST(Examples, AWrongOneIsFoundOut) {
  EXPECT_TRUE(fails_with("--timeout", [] { check("helm-reconcile apply --timeout banana"); }));
  EXPECT_TRUE(fails_with("--target", [] { check("helm-reconcile apply --target fleet"); }));
  EXPECT_TRUE(fails_with("--yse", [] { check("helm-reconcile apply --yse"); }));
}

} // namespace
} // namespace reconcile
