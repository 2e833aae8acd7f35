#include "reconcile/helm/proxy.hpp"

#include "tests/reconcile/memory_cluster.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(ProxyRule, NothingThatIsPassedOnCanChangeTheCluster) {
  struct Row {
    const char* method;
    const char* path;
    const char* query;
    const char* result; // What is passed on.
  };
  // clang-format off
  const std::vector<Row> rows{
    {"GET", "/version", "timeout=32s", "/version?timeout=32s"},
    {"GET", "/apis/apps/v1", "", "/apis/apps/v1"},
    {"GET", "/openapi/v3/api/v1", "hash=A", "/openapi/v3/api/v1?hash=A"},
    {"GET", "/api/v1/namespaces/a", "", "/api/v1/namespaces/a"},
    {"GET", "/api/v1/namespaces/a/secrets", "labelSelector=a+in+%28b%29", "/api/v1/namespaces/a/secrets?labelSelector=a%20in%20%28b%29"},
    {"POST", "/api/v1/namespaces", "", "/api/v1/namespaces?dryRun=All"},
    {"PUT", "/api/v1/namespaces/a/secrets/b", "", "/api/v1/namespaces/a/secrets/b?dryRun=All"},
    {"PATCH", "/apis/g/v1/roles/a:b", "force=true", "/apis/g/v1/roles/a%3Ab?dryRun=All&force=true"},
    {"PATCH", "/apis/g/v1/roles/a%3Fb=", "force=%23", "/apis/g/v1/roles/a%3Fb%3D?dryRun=All&force=%23"},
    {"DELETE", "/api/v1/namespaces/a/pods/b", "", "noted"},
    {"DELETE", "/api/v1/namespaces/a/pods", "", "refused"},
    {"POST", "/api/v1/namespaces/a/pods", "dryRun=", "refused"},
    {"POST", "/api/v1/namespaces/a/pods/b", "", "refused"},
    {"POST", "/api/v1/namespaces/a/pods/b/eviction", "", "refused"},
    {"POST", "/apis/apps/v1", "", "refused"},
    {"POST", "/api/v1/namespaces/a/finalize", "", "refused"},
    {"PUT", "/api/v1/namespaces/a/finalize", "", "refused"},
    {"GET", "/api/v1/namespaces/a/pods/b/exec", "", "refused"},
    {"GET", "/api/v1/nodes/a/proxy/run", "", "refused"},
    {"GET", "/api/v1/namespaces/a/pods/b%2Fexec", "", "refused"},
    {"GET", "/openapi/../api/v1/nodes/a/proxy", "", "refused"},
    {"GET", "/openapi/%2E%2E/logs", "", "refused"},
    {"GET", "/api/v1/pods", "watch=true", "refused"},
    {"GET", "/api/v1/watch/pods", "", "refused"},
    {"GET", "/logs/a", "", "refused"},
    {"GET", "/", "", "refused"},
    {"GET", "", "", "refused"},
    {"CONNECT", "/api/v1/pods", "", "refused"},
  };
  // clang-format on
  for (const auto& row : rows) {
    const ProxyRoute route = route_of(row.method, row.path, row.query);
    const char* otherwise = route.kind == ProxyRoute::Kind::deletion ? "noted" : "refused";
    EXPECT_EQ(route.target.empty() ? otherwise : route.target, row.result)
        << row.method << " " << row.path;
  }
}

TEST(RehearsalProxy, HelmGoesOnAfterARefusalAndDeletesNothing) {
  MemoryCluster api;
  const Resource maps{"v1", "configmaps", "ns"};
  const auto map_named = [](const std::string& name) {
    return R"({"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":")" + name + "\"}}";
  };
  for (const char* name : {"bad", "dropped"}) api.put(maps, io::parse_json(map_named(name)));
  api.store().refusals["PATCH " + maps.path("bad") + "?dryRun=All"] = {
      422, io::Value::map({{"message", "no"}})};
  const ShownObjects shown;
  RehearsalProxy proxy(api, {"ns", "app"}, shown);

  for (const auto& request : std::vector<RehearsalProxy::Request>{
           {.method = "POST", .path = maps.path(), .body = map_named("sh.helm.release.v1.app.v2")},
           {.method = "GET", .path = maps.path("bad")},
           {.method = "PATCH", .path = maps.path("bad"), .body = "{}"},
           {.method = "POST", .path = maps.path(), .body = map_named("new")},
           {.method = "DELETE", .path = maps.path("dropped")}})
    EXPECT_EQ(proxy.answer(request).status, 200) << request.method;

  const Rehearsal result = proxy.take_result();
  ASSERT_EQ(result.stored.size() + result.deleted.size() + result.rejected.size(), 3U);
  EXPECT_TRUE(result.stored.contains({"ConfigMap", "new"}) &&
              result.deleted.contains({"ConfigMap", "dropped"}));
  EXPECT_EQ(result.rejected.at(0).key.name, "bad");
  for (const auto& line : api.store().relayed)
    EXPECT_TRUE(line.starts_with("GET ") || line.ends_with("?dryRun=All")) << line;
}

} // namespace
} // namespace reconcile
