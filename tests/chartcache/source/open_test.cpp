#include "chartcache/source/local.hpp"
#include "chartcache/source/open.hpp"
#include "tests/support.hpp"

namespace chartcache {
namespace {

struct Silence final : io::Progress {
  void say(std::string_view /*message*/) override {}
  void trace(std::string_view /*message*/) override {}
  void show(std::string_view /*task*/, std::string_view /*state*/) override {}
};

// Opening contacts no source.
std::string names_of(const io::Strings& addresses, const RepositoryOptions& options = {}) {
  Silence silence;
  io::Strings names;
  for (const auto& source : open_sources(addresses, options, CacheLayout("unused"), silence))
    names.push_back(source->name());
  return io::join(names, " ");
}

TEST(Sources, AreNamedWithoutCredentials) {
  for (const auto& [address, name] :
       {std::pair{"https://me:secret@a.test/charts/index.yaml?token=secret",
                  "https://a.test/charts"},
        {"oci://a.test/charts", "oci://a.test/charts"},
        {"git+https://me:secret@a.test/charts/#main", "git+https://a.test/charts#main"}}) {
    EXPECT_EQ(names_of({address}), name);
  }
}

TEST(Sources, DefaultsAndFurtherKindsComeFromTheCaller) {
  RepositoryOptions options{.default_addresses = {"https://a.test", "mine"}};
  options.open_custom = [](const std::string& address, auto /*timeout*/) {
    return address == "mine" ? folder_source("/mine") : nullptr;
  };
  EXPECT_EQ(names_of({}, options), "https://a.test /mine");
  EXPECT_EQ(names_of({"https://b.test"}, options), "https://b.test");
}

TEST(Sources, CredentialsAreForOneNamedHost) {
  const RepositoryOptions options{
      .username = "me", .password = "secret", .default_addresses = {"https://a.test"}};
  EXPECT_TRUE(fails_with("exactly one remote", [&] { names_of({}, options); }));
  EXPECT_TRUE(fails_with("exactly one remote",
                         [&] { names_of({"https://a.test", "https://b.test"}, options); }));
  EXPECT_TRUE(
      fails_with("exactly one remote", [&] { names_of({"https://a.test", "@b"}, options); }));
}

} // namespace
} // namespace chartcache
