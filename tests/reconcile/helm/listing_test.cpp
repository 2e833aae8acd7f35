#include "reconcile/helm/listing.hpp"

#include "tests/support.hpp"

namespace reconcile {
namespace {

TEST(Listing, AHistoryIsSentToExplain) {
  for (const char* text :
       {"REVISION\tUPDATED\tSTATUS\tCHART\n1\tMon Jan  7 09:00:00 2030\tdeployed\ta-1.0.0\n",
        "1  Mon Jan  7 09:00:00 2030  deployed  a-1.0.0  1  Install complete\n",
        R"([{"revision":1,"status":"deployed","chart":"a-1.0.0"}])",
        "- chart: a-1.0.0\n  description: Install complete\n  revision: 1\n  status: deployed\n"}) {
    EXPECT_TRUE(fails_with("`explain FILE`", [&] { parse_listing(text); })) << text;
  }
}

TEST(Listing, SecretsAreSentToFromDump) {
  for (const char* text :
       {"NAME TYPE DATA AGE\nsh.helm.release.v1.a.v1 helm.sh/release.v1 1 5m\n",
        "apiVersion: v1\nitems:\n- kind: Secret\n  type: helm.sh/release.v1\nkind: List\n",
        R"({"items": [{"kind": "Secret", "type": "helm.sh/release.v1"}]})"}) {
    EXPECT_TRUE(fails_with("--from-dump", [&] { parse_listing(text); })) << text;
  }
}

} // namespace
} // namespace reconcile
