#include "chartcache/net/http.hpp"
#include "chartcache/net/proxy.hpp"
#include "tests/support.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;

TEST(Url, NamesOneHostHoweverOftenItIsRead) {
  EXPECT_TRUE(fails_with("hostname", [] { Url::parse("https://a%%6443/"); }));
}

TEST(Http, RetriesAreBoundedAndBackOff) {
  EXPECT_EQ(retry_delay(1, std::nullopt, 0), 125ms);
  EXPECT_EQ(retry_delay(3, std::nullopt, 1), 1s);
  EXPECT_EQ(retry_delay(1, 7s, 1), 7s);
  EXPECT_EQ(retry_delay(1, 1h, 1), std::nullopt);
  EXPECT_EQ(retry_delay(4, std::nullopt, 1), std::nullopt);
  const HttpResponse dated{.headers = {{"date", "Mon, 01 Jan 2024 00:00:00 GMT"},
                                       {"retry-after", "Mon, 01 Jan 2024 00:00:09 GMT"}}};
  EXPECT_EQ(dated.retry_after(), 9s);
}

TEST(Http, ProxiesFollowGosRules) {
  const Environment environment{
      {{"https_proxy", "secure"},
       {"HTTP_PROXY", "plain"},
       {"NO_PROXY", "10.0.0.0/9, .svc,corp.test,one.test:8443,fd00::/8"}}};
  for (const auto& [url, proxy] :
       std::vector<std::pair<std::string, std::string>>{{"https://a.test", "secure"},
                                                        {"http://a.test", "plain"},
                                                        {"https://127.0.0.1:6443", ""},
                                                        {"https://localhost", ""},
                                                        {"https://[::1]", ""},
                                                        {"https://10.127.0.1", ""},
                                                        {"https://10.128.0.1", "secure"},
                                                        {"https://x.svc", ""},
                                                        {"https://corp.test", ""},
                                                        {"https://a.CORP.test", ""},
                                                        {"https://notcorp.test", "secure"},
                                                        {"https://one.test:8443", ""},
                                                        {"https://one.test", "secure"},
                                                        {"https://[fd12::1]", ""}}) {
    EXPECT_EQ(proxy_for(Url::parse(url), environment), proxy) << url;
  }
}

TEST(Http, AProxysAddressMeansWhatItDoesInGo) {
  for (const auto& [given, address, port] : {std::tuple{"a.test", "a.test", 80},
                                             {"HTTP://me:pw@a.test", "HTTP://me:pw@a.test", 80},
                                             {"https://a.test", "https://a.test", 443},
                                             {"socks5://a.test", "socks5h://a.test", 1080},
                                             {"socks5h://a.test", "socks5h://a.test", 1080}}) {
    EXPECT_EQ(as_go_reads(given).address, address);
    EXPECT_EQ(as_go_reads(given).default_port, port) << given;
  }
}

} // namespace
} // namespace io
