#include "chartcache/chart/version.hpp"

#include <algorithm>

#include <rapidcheck.h>

#include "chartcache/base/environment.hpp"
#include "chartcache/chart/constraint.hpp"
#include "chartcache/chart/semver.hpp"
#include "tests/support.hpp"

namespace chartcache {
namespace {

Order order(const std::string& a, const std::string& b) {
  return compare(Version::parse(a), Version::parse(b));
}

TEST(Version, Ascends) {
  const io::Strings ascending{"0.3.000",
                              "0.3.100",
                              "0.3.1000-security1",
                              "0.3.1000",
                              "v1.2",
                              "1.10",
                              "2.0.0-1",
                              "2.0.0-alpha",
                              "2.0.0-alpha.1",
                              "2.0.0-beta2",
                              "2.0.0-rc9",
                              "2.0.0-rc.10",
                              "2.0.0-rc11+up9.0.0",
                              "2.0.0+up0.9.9",
                              "2.0.0+up0.12.0-beta.3",
                              "2.0.0+up0.12.0-rc.9",
                              "2.0.0+up0.12.0-rc10",
                              "2.0.0+up0.12.0",
                              "2.0.0+up0.12.0-rancher2",
                              "2.0.0+up0.12.0-rancher.10-rc.1",
                              "2.0.0+up0.12.0-rancher10",
                              "2.0.0+up0.12.1-rc.1",
                              "2.0.0+up0.12.1",
                              "2.0.0+up0.12.1-security1",
                              "2.0.1+up0.1.0",
                              "99999999999999999999999.0.0"};
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    for (std::size_t j = i + 1; j < ascending.size(); ++j) {
      EXPECT_EQ(order(ascending[i], ascending[j]), Order::older)
          << ascending[i] << " " << ascending[j];
    }
  }
}

TEST(Version, IsTheSameOnlyAsItsOwnString) {
  EXPECT_EQ(order("v1.0.0+up2.0.0", "1.0.0+up2.0.0"), Order::same);
  for (const auto& [a, b] : std::vector<std::pair<std::string, std::string>>{
           {"1.0.0+abc", "1.0.0+def"},
           {"106.0.0", "106.0.0+up0.12.0"},
           {"0.3.000", "0.3.0"},
           {"1.0", "1.0.0"},
           {"1.0.0-rc1", "1.0.0-rc.1"},
           {"1.0.0+up2.0.0-rancher2", "1.0.0+up2.0.0-security1"}}) {
    EXPECT_EQ(order(a, b), Order::unordered) << a << " " << b;
  }
}

TEST(Version, IsRefusedWithAReason) {
  for (const char* text : {"", "latest", "1.2.3.4", "1..2", "1.0.0-", "1.0.0+", "1.0.0+a+b", "-1",
                           "1.0.0 ", "^1.0", "1.0.0+up0.0.1_test", "1.0.0;ls", "../1.0.0"}) {
    EXPECT_TRUE(fails_with("is not a version: ", [&] { Version::parse(text); })) << text;
  }
}

TEST(Version, NearestLieOnBothSides) {
  const io::Strings all{"1.0.0", "2.0.0", "3.0.0", "5.0.0", "6.0.0", "odd"};
  EXPECT_EQ(nearest_versions(Version::parse("4.0.0"), all, 2), (io::Strings{"5.0.0", "3.0.0"}));
  EXPECT_EQ(nearest_versions(Version::parse("9.0.0"), all, 2), (io::Strings{"6.0.0", "5.0.0"}));
  EXPECT_EQ(nearest_versions(Version::parse("9.0.0"), {}, 2), io::Strings());
}

// From few parts, so that near misses and ties are common.
Version any_version() {
  const auto pick = [](const io::Strings& choices) { return *rc::gen::elementOf(choices); };
  std::string text = pick({"1.0.0", "1.0.0", "v1.0.0", "1.0.00", "1.0.0-rc1", "1.0.10"});
  text += pick({"", "+abc", "+up2.0.0", "+up2.0.0", "+up2.0.0", "+up2.0.1"});
  return Version::parse(text + pick({"", "", "-rc9", "-rc.9", "-rc10", "-beta", "-1", "-rancher1",
                                     "-rancher2-rc1", "-rancher2", "-security1"}));
}

void check_order_laws() {
  std::vector<Version> versions(12);
  std::ranges::generate(versions, any_version);
  for (const auto& a : versions) {
    for (const auto& b : versions) {
      const Order ab = compare(a, b);
      RC_ASSERT((ab == Order::older) == (compare(b, a) == Order::newer));
      RC_ASSERT((ab == Order::same) == same_version(a.text(), b.text()));
      RC_ASSERT(ab != Order::older || sorts_before(a, b));
      RC_ASSERT(sorts_before(a, b) + sorts_before(b, a) + (a.text() == b.text()) == 1);
      for (const auto& c : versions) {
        RC_ASSERT(ab != Order::older || compare(b, c) != Order::older ||
                  compare(a, c) == Order::older);
        RC_ASSERT(!sorts_before(a, b) || !sorts_before(b, c) || sorts_before(a, c));
      }
    }
  }
}

TEST(Version, OrderIsPartialAndTheListingOrderExtendsIt) {
  EXPECT_TRUE(rc::check(check_order_laws));
}

TEST(Version, AnyCandidateIsOlderThanItsFinalAndSemVerCannotTell) {
  EXPECT_TRUE(rc::check([](unsigned minor, unsigned candidate, bool dotted) {
    const std::string release = "106.0.0+up0." + std::to_string(minor) + ".0";
    const auto early =
        Version::parse(release + (dotted ? "-rc." : "-rc") + std::to_string(candidate));
    RC_ASSERT(compare(early, Version::parse(release)) == Order::older);
    RC_ASSERT(compare_semver(early, Version::parse(release)) == Order::same);
  }));
}

io::Strings real_lines(const std::string& name) {
  const io::Path file =
      io::Path(io::Environment::of_this_process().get("HELM_RECONCILE_TEST_DATA")) / name;
  return io::is_file(file) ? io::split(io::trim(io::read_text(file)), '\n') : io::Strings();
}

TEST(Version, RanchersSuccessivePinsAscend) {
  const io::Strings lines = real_lines("version-pairs.tsv");
  if (lines.empty()) GTEST_SKIP() << "no real Rancher data";
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const io::Strings pair = io::split(lines[i], '\t');
    EXPECT_EQ(order(pair.at(0), pair.at(1)), Order::older) << lines[i];
  }
}

TEST(Version, RanchersVersionsParseUnlessHelmWouldRefuseThem) {
  const io::Strings lines = real_lines("versions.txt");
  if (lines.empty()) GTEST_SKIP() << "no real Rancher data";
  for (const auto& line : lines) {
    if (io::contains(line, "_")) {
      EXPECT_TRUE(fails_with("only letters, digits", [&] { Version::parse(line); }));
    } else {
      EXPECT_EQ(Version::parse(line).text(), line);
    }
  }
}

TEST(Semver, ReadsLooselyAndSaysWhatIsStrict) {
  EXPECT_EQ(Semver::parse("v1.2.3-rc-1.2+a-b"), (Semver{{"1", "2", "3"}, {"rc-1", "2"}}));
  for (const auto& [text, strict] :
       {std::pair{"1.2.3-0a", true}, {"1.2", false}, {"1.02.3", false}, {"1.2.3-01", false}}) {
    const auto version = Semver::parse(text);
    EXPECT_TRUE(version && version->is_strict() == strict) << text;
  }
  for (const char* text :
       {"", "v", "1..3", "1.2.3.4", "1.2.3-", "1.2.3+", "1.2.3+a+b", "1.2.3-a_b"}) {
    EXPECT_EQ(Semver::parse(text), std::nullopt) << text;
  }
}

TEST(Constraint, FollowsHelmsSyntax) {
  for (const char* met :
       {">= 1.18.0-0 < 1.32.0-0", ">=1.31.4", "1.31.x", "1.x.x", ">=1.31.x-0", "~1.31.2", "^1.20",
        "*", "<=1.31", "1.29 - 1.31", "<1.0 || >1.30", "!=1.30.0, >0", ">1.31.4-0"}) {
    EXPECT_EQ(satisfies("v1.31.4+rke2r1", met), true) << met;
  }
  for (const char* missed : {"< 1.31.0-0", "<1.31.4-0", ">1.31", "~1.30", "^0.31", "^2", "1.31.3",
                             "1.20 - 1.30", "!=1.31"}) {
    EXPECT_EQ(satisfies("v1.31.4-eks-1", missed), false) << missed;
  }
  for (const char* unreadable : {"", "soon", "<>1", "1x", "1.2.3.x"})
    EXPECT_EQ(satisfies("1.0.0", unreadable), std::nullopt);
  EXPECT_EQ(satisfies("", ">1"), std::nullopt);
}

} // namespace
} // namespace chartcache
