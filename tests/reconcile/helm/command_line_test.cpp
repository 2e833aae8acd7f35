#include "reconcile/helm/command_line.hpp"

#include <gtest/gtest.h>

#include "reconcile/cli/upgrade_arguments.hpp"

namespace reconcile {
namespace {

constexpr const char* sample_help = R"(An upgrade, as in
      --text in a paragraph

Flags:
      --dry-run string[="unset"]   only simulate
  -i, --install                    install it if absent
  -o, --output format              how to print
      --set stringArray            one value
  -f, --values strings             a file
      --wait Strategy[=watcher]    wait until ready

Global Flags:
      --kube-as-group stringArray   a group
  -n, --namespace string            where
)";

CommandLine line_of(const std::string& text) {
  return parse_command_line(io::words_of(text), flags_in_help(sample_help));
}

std::string words_of_flags(const std::vector<HelmFlag>& flags) {
  return std::string(io::trim(io::join(HelmLine{.flags = flags}.words(), " ")));
}

TEST(CommandLine, IsReadAsHelmReadsIt) {
  for (const auto& [text, flags] : std::vector<std::pair<std::string, std::string>>{
           {"--install web chart", "--install"},
           {"-if a web -fb chart -f=c", "--install --values=a --values=b --values=c"},
           {"--wait web --dry-run chart", "--wait --dry-run"},
           {"web --set --wait chart --wait=legacy", "--set=--wait --wait=legacy"},
           {"web -f - -i=false chart", "--values=- --install=false"},
           {"-v 6 web -v7 chart -iv=8 --v 9", "--v=6 --v=7 --install --v=8 --v=9"},
           {"--vmodule a=1 web --skip-headers chart", "--vmodule=a=1 --skip-headers"},
           {"-v web chart", "-v"},
           {"--text web chart", "--text"},
           {"-n x -- web chart", "--namespace=x"}}) {
    const CommandLine line = line_of(text);
    EXPECT_EQ(line.operands, (io::Strings{"web", "chart"})) << text;
    EXPECT_EQ(words_of_flags(line.flags), flags);
  }
  EXPECT_THROW(line_of("web chart --set"), io::Error);
}

TEST(CommandLine, EachFlagGoesToItsOwner) {
  struct Row {
    const char* text;
    const char* ours;
    const char* helms;
  };
  for (const auto& [text, ours, helms] : std::vector<Row>{
           {"-o json -n a -n b", "--namespace=b", "--output=json"},
           {"-o json --dry-run=server --hide-secret", "--dry-run --output=json", ""},
           {"--dry-run=none --namespace=", "", ""},
           {"--timeout=1m --recreate=a/b --recreate=c/d",
            "--recreate=a/b --recreate=c/d --timeout=1m", "--timeout=1m"},
           {"--timeout=soon --rollback-on-failure", "", "--timeout=soon --rollback-on-failure"}}) {
    const SortedFlags sorted = sort_flags(line_of(text).flags, upgrade_command().all_flags());
    EXPECT_EQ(io::join(sorted.ours, " "), ours);
    EXPECT_EQ(words_of_flags(sorted.helms), helms);
  }
  const SortedFlags sorted = sort_flags(line_of("--kube-as-group a --kube-as-group=b").flags, {});
  EXPECT_EQ(sorted.variables.get("HELM_KUBEASGROUPS"), "a,b");
}

TEST(CommandLine, WaitsOnlyIfHelmDoes) {
  for (const auto& [text, waits] :
       std::vector<std::pair<std::string, bool>>{{"-i", false},
                                                 {"--wait", true},
                                                 {"--wait --wait=false", false},
                                                 {"--wait=hookOnly", false},
                                                 {"--atomic", true},
                                                 {"--rollback-on-failure", true}})
    EXPECT_EQ(HelmLine{.flags = line_of(text).flags}.waits(), waits) << text;
}

} // namespace
} // namespace reconcile
