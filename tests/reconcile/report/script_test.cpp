#include "reconcile/report/script.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

// The lines of the release's own part, without comments, and each cut to four words.
std::string commands_for(Situation situation) {
  situation.facts.change.target_set = "set";
  const Plan plan = situation.plan();
  const std::string script =
      write_script(plan, {.marks = {Mark{"set"}}, .timeout = std::chrono::minutes(5)});
  io::Strings commands;
  for (const auto& line :
       io::split(script.substr(std::min(script.find("# == ns/app"), script.size())), '\n')) {
    io::Strings words = io::words_of(line);
    std::erase_if(words, [](const auto& word) {
      return word == "undisturbed" || word == "sheltered" || word == "with_values";
    });
    if (words.empty() || words[0] == "#" || words[0] == "echo" || words[0].starts_with("expect_"))
      continue;
    words.resize(std::min<std::size_t>(words.size(),
                                       words[0] == "expect" || words[1] == "rollback" ? 4 : 2));
    commands.push_back(
        io::replace_all(io::replace_all(io::join(words, " "), " ns app '", " "), "values=$(", ""));
  }
  return io::join(commands, "; ");
}

TEST(Script, SpellsEachPlanAndCountsItsRevisions) {
  // clang-format off
  for (const auto& [history, commands] : std::vector<std::pair<std::string, std::string>>{
    {"1:deployed:3", ""},
    {"1:deployed:1", "expect 1; helm get; helm upgrade; expect 2"},
    {"1:deployed:1 2:pending-upgrade:3", "expect 2; helm get; kubectl label; helm rollback app 1; helm upgrade; expect 4"},
    {"1:failed:1 2:failed:2", "expect 2; helm get; kubectl label; kubectl delete; helm upgrade; expect 3"},
    {"1:deployed:1 2:deployed:3", "expect 2; kubectl label; kubectl delete; helm rollback app 2"},
  }) EXPECT_EQ(commands_for(Situation(history, scripted())), commands) << history;
  // clang-format on
}

TEST(Script, RefusesAStepThatHelmCannotDo) {
  EXPECT_TRUE(fails_with("a script cannot do this step", [] {
    commands_for(Situation("1:deployed:1 2:failed:3 3:failed:1:copy", scripted()));
  }));
}

} // namespace
} // namespace reconcile
