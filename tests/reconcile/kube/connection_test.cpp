#include "chartcache/base/json.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/helm/listing.hpp"
#include "reconcile/kube/connection.hpp"
#include "reconcile/rancher/fleet_settings.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

std::string kubeconfig(const std::string& name) {
  return io::replace_all(
      "current-context: @\nclusters: [{name: @, cluster: {server: 'https://@.test'}}]\n"
      "users: [{name: @, user: {client-key: key.pem}}]\n"
      "contexts: [{name: @, context: {cluster: @, user: @}}]\n",
      "@", name);
}

TEST(Connection, ComesFromTheFirstPlaceThatHasOne) {
  const Scratch scratch;
  ConnectionOptions options{.service_account = scratch.path() / "account",
                            .rke2_kubeconfig = scratch.path() / "rke2.yaml"};
  auto& variables = options.environment.variables;
  const auto server = [&] { return find_connection(options).server.display(); };
  variables = {{"HOME", scratch.path()},
               {"KUBERNETES_SERVICE_HOST", "fd00::1"},
               {"KUBERNETES_SERVICE_PORT", "6443"}};

  EXPECT_TRUE(fails_with("no cluster", server));
  scratch.write("rke2.yaml", kubeconfig("rke2"));
  EXPECT_EQ(server(), "https://rke2.test");
  const io::Path token = scratch.write("account/token", "t");
  EXPECT_EQ(server(), "https://[fd00::1]:6443");
  EXPECT_EQ(find_connection(options).user["tokenFile"].text(), token);
  scratch.write(".kube/config", kubeconfig("home"));
  EXPECT_EQ(server(), "https://home.test");
  EXPECT_EQ(find_connection(options).user["client-key"].text(), scratch.path() / ".kube/key.pem");
  variables["KUBECONFIG"] = scratch.path() / "typo";
  EXPECT_TRUE(fails_with("names no file that exists", server));
  variables["KUBECONFIG"] = scratch.write("empty", "");
  EXPECT_TRUE(fails_with("KUBECONFIG names no cluster", server));
  variables["KUBECONFIG"] =
      io::join({scratch.write("a", kubeconfig("a")), scratch.write("b", kubeconfig("b"))}, ":");
  EXPECT_EQ(server(), "https://a.test");
  variables["HELM_KUBECONTEXT"] = "b";
  EXPECT_EQ(server(), "https://b.test");
  options.kubeconfig = scratch.write("flag", kubeconfig("flag"));
  EXPECT_TRUE(fails_with("no context is named \"b\" (it has: flag)", server));
  options.context = "flag";
  EXPECT_EQ(server(), "https://flag.test");
}

TEST(Connection, KeepsTheNodesCertificateFromAServerThatAVariableNames) {
  const Scratch scratch;
  const Connection connection =
      find_connection({.environment = {{{"HELM_KUBEAPISERVER", "other.test"}}},
                       .rke2_kubeconfig = scratch.write("rke2.yaml", kubeconfig("rke2"))});
  EXPECT_EQ(connection.server.display(), "https://other.test");
  EXPECT_FALSE(connection.user.has("client-key"));
}

TEST(Listing, ReadsEachFormAlike) {
  for (
      const char* text :
      {"[root@node ~]# helm list -A\nNAME NAMESPACE REVISION UPDATED STATUS CHART APP VERSION\n"
       "k8s-2-crd  ns  13  2025-01-01 10:00:00.5 +0000 UTC  failed  "
       "k8s-2-crd-1.0.0-rc.1+up2.0.0-rc.3\n",
       "k8s-2-crd\tns\t13\t2025-01-01 10:00:00 +0000 "
       "UTC\tfailed\tk8s-2-crd-1.0.0-rc.1+up2.0.0-rc.3\t2.0\n",
       R"([{"name":"k8s-2-crd","namespace":"ns","revision":"13","status":"failed","chart":"k8s-2-crd-1.0.0-rc.1+up2.0.0-rc.3"}])",
       "- chart: k8s-2-crd-1.0.0-rc.1+up2.0.0-rc.3\n  name: k8s-2-crd\n  namespace: ns\n  "
       "revision: 13\n  status: failed\n"}) {
    const Release release = parse_listing(text).at(0);
    const Revision& revision = *release.newest();
    EXPECT_EQ(io::join({release.id.text(), std::to_string(revision.number),
                        std::string(name_of(revision.status)), revision.chart, revision.version},
                       " "),
              "ns/k8s-2-crd 13 failed k8s-2-crd 1.0.0-rc.1+up2.0.0-rc.3");
  }
  EXPECT_TRUE(parse_listing("[]\n").empty());
}

TEST(Listing, ReadsWhatWasPasted) {
  const std::string json =
      R"([{"name":"a","namespace":"b","revision":"1","status":"failed","chart":"a-1.0.0"}])";
  for (const std::string& text :
       {"```json\n" + json + "\n```\n", "[root@node ~]# helm list -o json\nWARNING: x\n" + json,
        "\033[1;39m" + json + "\033[0m",
        std::string("NAME NAMESPACE X\ra b 1 x failed a-1.0.0\r")}) {
    EXPECT_EQ(parse_listing(text).at(0).id.text(), "b/a") << text;
  }
}

TEST(Listing, NamesNulBytesAsTheCause) {
  EXPECT_TRUE(fails_with("NUL bytes", [] { parse_listing(std::string("N\0A\0M\0E\0", 8)); }));
}

TEST(Listing, IgnoresColours) {
  EXPECT_EQ(parse_listing("\033[1ma\033[0m ns 1 x \033[32mdeployed\033[0m a-1.0.0").at(0).id.name,
            "a");
}

TEST(Listing, RefusesWhatItCannotBeSureOf) {
  EXPECT_TRUE(fails_with("line 2: \"n/a\" is not a revision", [] {
    parse_listing("NAME NAMESPACE REVISION\na ns n/a x deployed a-1.0.0");
  }));
  EXPECT_TRUE(fails_with("not the output of", [] { parse_listing(""); }));
  EXPECT_TRUE(fails_with("line 1: the row has no status",
                         [] { parse_listing("a ns 1 2025-01-01\ndeployed a-1.0.0"); }));
  EXPECT_TRUE(fails_with("already listed", [] {
    parse_listing("a ns 1 x deployed a-1.0.0\na ns 2 x deployed a-2.0.0");
  }));
}

io::Value fleet_config_map(const std::string& config, const std::string& saved = {}) {
  io::Value object = io::parse_yaml("metadata: {resourceVersion: '7'}");
  object.edit("data").edit("config") = config;
  if (!saved.empty())
    object.edit("metadata").edit("annotations").edit(fleet_settings::annotation) = saved;
  return object;
}

TEST(FleetSettings, WhatAKilledRunSavedIsNotOverwrittenWithNothing) {
  const auto patch = fleet_settings::patch_to_save(
      fleet_config_map(R"({"apiServerURL":"new","apiServerCA":""})",
                       R"({"format":1,"apiServerURL":"old","apiServerCA":"ca"})"));
  EXPECT_EQ(
      patch.value_or(io::Value())["metadata"]["annotations"][fleet_settings::annotation].text(),
      R"({"format":1,"apiServerURL":"new","apiServerCA":"ca"})");
  EXPECT_EQ(fleet_settings::patch_to_save(fleet_config_map(R"({"apiServerURL":""})")),
            std::nullopt);
}

TEST(FleetSettings, OnlyTheEmptyOnesAreRefilled) {
  const std::string saved = R"({"format":1,"apiServerURL":"old","apiServerCA":"ca"})";
  const io::Value patch =
      fleet_settings::patch_to_restore(fleet_config_map(R"({"apiServerURL":"new","x":1})", saved))
          .value_or(io::Value());
  EXPECT_EQ(io::parse_json(patch["data"]["config"].text()),
            io::parse_json(R"({"apiServerURL":"new","x":1,"apiServerCA":"ca"})"));
  EXPECT_EQ(io::to_json(patch["metadata"]),
            R"({"resourceVersion":"7","annotations":{"helm-reconcile/saved-settings":null}})");
  EXPECT_EQ(fleet_settings::patch_to_restore(fleet_config_map("", saved)), std::nullopt);
  EXPECT_TRUE(fails_with(
      "not a map", [&] { fleet_settings::patch_to_restore(fleet_config_map("words", saved)); }));
}

} // namespace
} // namespace reconcile
