#include "chartcache/source/registry_login.hpp"
#include "tests/support.hpp"

namespace chartcache {
namespace {

TEST(RegistryLogin, DockerHubHasAKeyOfItsOwn) {
  for (const char* name : {"docker.io", "index.docker.io", "registry-1.docker.io"})
    EXPECT_EQ(login_key(name), "https://index.docker.io/v1/");
  for (const char* name : {"a.test:5000", "notdocker.io", "docker.io.a.test"})
    EXPECT_EQ(login_key(name), name);
}

TEST(RegistryLogin, AHelperIsAskedByThatKey) {
  const Scratch home;
  home.write(".docker/config.json", R"({"credHelpers": {"https://index.docker.io/v1/": "echo"}})");
  const io::Path helper = home.write("docker-credential-echo", R"(#!/bin/sh
read -r key
printf '{"Username": "<token>", "Secret": "%s"}' "$key")");
  std::filesystem::permissions(helper, std::filesystem::perms::owner_all);
  const io::Environment environment{{{"HOME", home.path()}, {"PATH", home.path()}}};
  EXPECT_EQ(saved_login("registry-1.docker.io", environment).identity_token,
            "https://index.docker.io/v1/");
  EXPECT_TRUE(saved_login("a.test", environment).is_empty());
}

TEST(RegistryLogin, LeavesItsHostOnlyByHttps) {
  for (const auto& [registry, service, allowed] :
       {std::tuple{"https://a.test", "https://b.test", true},
        {"https://a.test", "http://a.test", false},
        {"https://a.test", "http://b.test", false},
        {"http://a.test", "https://b.test", false},
        {"http://a.test", "http://a.test:5001", true}}) {
    EXPECT_EQ(may_get_login(io::Url::parse(service), io::Url::parse(registry)), allowed)
        << registry << " " << service;
  }
}

} // namespace
} // namespace chartcache
