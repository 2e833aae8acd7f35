#include "reconcile/plan/health.hpp"

#include "reconcile/plan/hooks.hpp"
#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(HistoryHealth, OfEachHistory) {
  // The state, "blocks" if Helm cannot upgrade it, and the ways out.
  const std::map<std::string, std::string> rows{
      {"", "missing"},
      {"1:deployed:1", "current"},
      {"1:pending-install:1", "pending blocks finish forget"},
      {"1:deployed:1 2:pending-upgrade:2", "pending blocks rollback"},
      {"2:deployed:2 3:pending-rollback:1:back", "pending blocks finish rollback"},
      {"1:deployed:1 2:failed:2 3:pending-rollback:1:back", "pending blocks rollback"},
      {"1:failed:1", "failed finish forget"},
      {"1:deployed:1 2:failed:2", "failed rollback"},
      {"1:superseded:1", "failed rollback"},
      {"1:uninstalling:1", "uninstalling blocks uninstall rollback"},
      {"1:uninstalled:1", "missing rollback forget"},
      {"1:deployed:1 2:failed:?", "corrupt blocks"},
      {"1:deployed:? 2:pending-upgrade:2", "pending blocks"}};
  for (const auto& [history, expected] : rows) {
    const HistoryHealth condition = health_of(release_with(history));
    io::Strings words{std::string(name_of(condition.state))};
    if (condition.blocks_upgrade) words.emplace_back("blocks");
    for (const Strategy way : condition.ways_out) words.emplace_back(name_of(way));
    EXPECT_EQ(io::join(words, " "), expected) << history;
  }
}

TEST(LeftHooks, OnlyWhatWouldStopHelmIsRemoved) {
  struct Row {
    const char* kind;
    const char* policy;
    const char* condition;
    bool is_to_run;
    const char* answer;
  };
  // clang-format off
  for (const auto& [kind, policy, condition, is_to_run, answer] : std::vector<Row>{
    {"Job", "hook-succeeded", "Complete", false, "remove"},
    {"Job", "hook-succeeded", "Failed", false, "remove"},
    {"Job", "hook-succeeded", "None", false, "wait"},
    {"Job", "before-hook-creation", "Failed", true, ""},
    {"Job", "hook-failed", "Complete", false, ""},
    {"Job", "hook-failed", "Complete", true, "remove"},
    {"ConfigMap", "hook-succeeded", "None", false, "remove"},
    {"ConfigMap", "hook-failed", "None", true, ""},
  }) { // clang-format on
    const std::vector<Hook> hooks =
        parse_manifest(
            object_x(
                "v1", kind,
                fmt::format("status: {{conditions: [{{type: {}, status: 'True'}}]}}", condition),
                fmt::format("annotations: {{helm.sh/hook: pre-upgrade, "
                            "helm.sh/hook-delete-policy: {}}}",
                            policy)),
            "ns")
            .hooks;
    const LeftHooks left = find_left_hooks(is_to_run ? hooks : std::vector<Hook>(), hooks,
                                           {{{hooks[0].key, {hooks[0].object}}}});
    const std::string removal = left.in_the_way.empty() ? "" : "remove";
    EXPECT_EQ(left.running.empty() ? removal : "wait", answer) << kind << policy << condition;
  }
}

} // namespace
} // namespace reconcile
