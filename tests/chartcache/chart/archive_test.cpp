#include <numeric>

#include <fmt/core.h>

#include "chartcache/base/gzip.hpp"
#include "chartcache/chart/archive.hpp"
#include "chartcache/chart/index.hpp"
#include "tests/support.hpp"

namespace chartcache {
namespace {

// One tar entry, written out here so that it can be as wrong as a test needs.
std::string entry(const std::string& path, std::string content, char type = '0') {
  std::string header(512, '\0');
  const auto put = [&](std::size_t at, const std::string& text) {
    header.replace(at, text.size(), text);
  };
  put(0, path);
  put(100, "0000644");
  put(124, fmt::format("{:011o}", content.size()));
  put(148, std::string(8, ' ') + type + (type == '0' ? "" : "target"));
  put(257, std::string("ustar\0"
                       "00",
                       8));
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0)) + '\0');
  content.resize((content.size() + 511) / 512 * 512);
  return header + content;
}

std::string archive(const std::string& entries) {
  return io::gzip(entries + std::string(1024, '\0'));
}

std::string chart_yaml(const std::string& more = {}) {
  return entry("any/Chart.yaml", "\xEF\xBB\xBFname: app\nversion: 1.10\n" + more);
}

TEST(Archive, TellsItsOwnIdentityAndNotASubcharts) {
  const auto metadata = inspect_archive(
      archive(chart_yaml("appVersion: v2") + entry("any/charts/sub/Chart.yaml", "name: sub")));
  EXPECT_EQ(metadata.name + " " + metadata.version + " " + metadata.app_version, "app 1.10 v2");
}

TEST(Archive, IsRefusedWhereHelmCouldReadItOtherwise) {
  for (const auto& [entries, complaint] : std::vector<std::pair<std::string, std::string>>{
           {entry("a/chart.yaml", "name: app"), "no Chart.yaml"},
           {chart_yaml() + entry("b\\Chart.yaml", "name: other"), "more than one Chart.yaml"},
           {chart_yaml() + entry("a/./Chart.yaml", "name: other"), "more than one Chart.yaml"},
           {chart_yaml("Version: 2.0.0"), "misspelt key"},
           {chart_yaml("version: 2.0.0"), "already given"},
           {chart_yaml() + entry("a/requirements.yaml", "version: 2.0.0"), "overrides"},
           {chart_yaml() + entry("a/../../x", ""), "leads outside"},
           {chart_yaml() + entry("/etc/x", ""), "leads outside"},
           {chart_yaml() + entry("a/link", "", '2'), "a link"},
           {chart_yaml() + entry("a/link", "", '1'), "a link"},
           {chart_yaml() + entry("a/big", std::string(io::mebibytes(6), 'x')),
            "larger than 5.0 MiB"},
           {std::string(2000, 'x'), "damaged tar data"}}) {
    EXPECT_TRUE(fails_with(complaint, [entries = entries] { inspect_archive(archive(entries)); }));
  }
}

TEST(Archive, ChecksumCountsEvenAfterTheLastEntry) {
  std::string bytes = archive(chart_yaml() + std::string(200'000, '\0'));
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_TRUE(fails_with("incorrect data check", [&] { inspect_archive(bytes); }));
}

TEST(Index, ListsOnlyTheWantedCharts) {
  const std::string digest(64, 'A');
  const auto listings = read_index(
      io::in_one_chunk("apiVersion: v1\nentries:\n  other: [{version: 9, urls: &u [a.tgz]}]\n"
                       "  app:\n  - {version: 1.10, urls: *u, digest: 'sha256:" +
                       digest +
                       "'}\n"
                       "  - {version: 2.0.0, digest: short}\n  - ~\ngenerated: now\n"),
      {"app"});
  ASSERT_EQ(listings.size(), 2);
  EXPECT_EQ(listings[0].version, "1.10");
  EXPECT_EQ(listings[0].urls, io::Strings{"a.tgz"});
  EXPECT_EQ(listings[0].digest, Sha256::try_parse(std::string(64, 'a')));
  EXPECT_EQ(listings[1].digest, std::nullopt);
  EXPECT_TRUE(fails_with("not a chart index",
                         [] { read_index(io::in_one_chunk("<html></html>"), {"app"}); }));
}

TEST(Digest, IsSha256) {
  EXPECT_EQ(Sha256::of("abc").hex(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

} // namespace
} // namespace chartcache
