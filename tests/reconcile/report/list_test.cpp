#include "reconcile/report/list.hpp"

#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

ListedRelease listed_with(const std::string& history, const std::string& name = "app",
                          const Controllers& controllers = {}) {
  return describe_for_list(release_with(history, {"ns", name}), controllers, {});
}

std::string plain_words(const std::string& /*context*/, const Command& command) {
  return io::join({command.words.begin() + 1, command.words.end()}, " ");
}

std::string first_row(const std::vector<ListedRelease>& releases) {
  const std::string text = list_text({{.releases = releases}}, false, plain_words);
  return io::join(io::words_of(io::split(text, '\n').at(1)), " ");
}

TEST(List, EachStateHasItsRow) {
  for (const auto& [history, row] : std::vector<std::pair<std::string, std::string>>{
           {"1:deployed:1", "ns app 1 deployed 1h - - -"},
           {"1:uninstalled:1", "ns app 1 uninstalled 1h - - -"},
           {"1:deployed:1 2:pending-upgrade:2", "ns app 2 pending-upgrade 1h - gone repair ns/app"},
           {"1:deployed:1 2:failed:2", "ns app 2 failed 1h - - repair ns/app --strategy rollback"},
           {"1:deployed:?", "ns app ? corrupt 1h - - doctor --namespace ns"}}) {
    EXPECT_EQ(first_row({listed_with(history)}), row);
  }
}

TEST(List, ALiveWriterLeavesNothingToDo) {
  const Controllers at_work{.operations = {{.pod = "helm-operation-x"}}};
  EXPECT_EQ(first_row({listed_with("1:pending-install:1", "app", at_work)}),
            "ns app 1 pending-install 1h - alive -");
}

TEST(List, StuckReleasesComeFirst) {
  EXPECT_TRUE(first_row({listed_with("1:deployed:1", "a"), listed_with("1:failed:1", "c"),
                         listed_with("1:failed:1", "b")})
                  .starts_with("ns b "));
}

TEST(List, LabelValuesAreEscaped) {
  const std::string metrics =
      list_metrics({{.context = "a\"b\\c\nd", .releases = {listed_with("1:failed:1")}}});
  const std::string labels =
      R"({context="a\"b\\c\nd",namespace="ns",release="app",state="failed"})";
  EXPECT_TRUE(io::contains(metrics, "\nhelm_reconcile_release_stuck" + labels + " 1\n"));
  EXPECT_TRUE(io::contains(metrics, "_since_timestamp_seconds" + labels + " 0\n"));
}

} // namespace
} // namespace reconcile
