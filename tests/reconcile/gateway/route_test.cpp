#include "reconcile/gateway/route.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(Route, OnlyWhatIsUnderstoodIsPassedOn) {
  struct Row {
    const char* method;
    const char* path;
    const char* query;
    const char* result; // What is passed on.
  };
  // clang-format off
  const std::vector<Row> rows{
    {"GET", "/version", "timeout=32s", "/version"},
    {"GET", "/apis/apps/v1", "", "/apis/apps/v1"},
    {"GET", "/openapi/v3/api/v1", "hash=A", "/openapi/v3/api/v1?hash=A"},
    {"GET", "/api/v1/namespaces/a", "", "/api/v1/namespaces/a"},
    {"GET", "/api/v1/namespaces/a/secrets", "labelSelector=a+in+%28b%29", "/api/v1/namespaces/a/secrets?labelSelector=a%20in%20%28b%29"},
    {"POST", "/api/v1/namespaces", "", "/api/v1/namespaces?dryRun=All"},
    {"PUT", "/api/v1/namespaces/a/secrets/b", "", "/api/v1/namespaces/a/secrets/b?dryRun=All"},
    {"PATCH", "/apis/g/v1/roles/a:b", "force=true", "/apis/g/v1/roles/a%3Ab?force=true&dryRun=All"},
    {"PATCH", "/apis/g/v1/roles/a%3Fb=", "force=%23", "/apis/g/v1/roles/a%3Fb%3D?force=%23&dryRun=All"},
    {"DELETE", "/api/v1/namespaces/a/pods/b", "", "deletion"},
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
    {"GET", "/api/v1/pods", "watch=true", "stream"},
    {"GET", "/api/v1/namespaces/a/pods/b/log", "container=c", "stream"},
    {"GET", "/api/v1/namespaces/a/pods/b/exec", "watch=true", "refused"},
    {"GET", "/api/v1/watch/pods", "", "refused"},
    {"GET", "/logs/a", "", "refused"},
    {"GET", "/", "", "refused"},
    {"GET", "", "", "refused"},
    {"CONNECT", "/api/v1/pods", "", "refused"},
  };
  // clang-format on
  for (const auto& row : rows) {
    const Route route = route_of(row.method, row.path, row.query);
    const std::map<Route::Kind, std::string> results{{Route::Kind::read, route.target},
                                                     {Route::Kind::write, route.dry_run_target()},
                                                     {Route::Kind::stream, "stream"},
                                                     {Route::Kind::deletion, "deletion"},
                                                     {Route::Kind::refused, "refused"}};
    EXPECT_EQ(results.at(route.kind), row.result) << row.method << " " << row.path;
  }
}

} // namespace
} // namespace reconcile
