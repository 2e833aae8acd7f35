#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace chartcache {

enum class Order { older, same, newer, unordered };

std::string_view name_of(Order order);

// A chart version, which may end in `+up<upstream version>`.
class Version {
 public:
  // Refuses with the reason.
  static Version parse(std::string_view text);
  static std::optional<Version> try_parse(std::string_view text);

  const std::string& text() const { return text_; }
  // What follows `+up`; empty if there is none.
  std::string upstream_text() const;
  // True where the upstream version is a prerelease, which SemVer cannot see.
  bool hides_prerelease() const;

  // What `a` is to `b`. Only equal strings are the same, a leading `v` aside; other strings that
  // no rule separates are unordered.
  friend Order compare(const Version& a, const Version& b);
  // What `a` is to `b` for SemVer: all that follows `+` is ignored.
  friend Order compare_semver(const Version& a, const Version& b);
  // A total order for listings, which agrees with compare() wherever that decides.
  friend bool sorts_before(const Version& a, const Version& b);

 private:
  // Runs of digits (without leading zeros) and runs of letters.
  using Tokens = std::vector<std::string>;

  struct Parts {
    Tokens numbers;
    Tokens rebuild; // {"security", "2"}; only in an upstream version.
    Tokens prerelease;
  };

  static std::optional<Parts> parse_parts(std::string_view text);
  static std::strong_ordering rank(const Parts& a, const Parts& b);

  std::string text_;
  Parts chart_;
  std::optional<Parts> upstream_;
};

// Whether two version strings name one build. Neither has to parse.
bool same_version(std::string_view a, std::string_view b);

// Newest first, each once; strings that do not parse come last.
std::vector<std::string> newest_first(const std::vector<std::string>& versions);

// Up to `count` of `versions` that lie around `wanted`, newest first.
std::vector<std::string> nearest_versions(const Version& wanted,
                                          const std::vector<std::string>& versions,
                                          std::size_t count);

} // namespace chartcache
