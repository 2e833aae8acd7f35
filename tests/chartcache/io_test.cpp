#include "chartcache/io/base64.hpp"
#include "chartcache/io/gzip.hpp"
#include "chartcache/io/http.hpp"
#include "chartcache/io/json.hpp"
#include "chartcache/io/process.hpp"
#include "chartcache/io/proxy.hpp"
#include "chartcache/io/unicode.hpp"
#include "chartcache/io/yaml.hpp"
#include "tests/support.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

TEST(Yaml, KeepsSpellingsAndExpandsAliases) {
  EXPECT_EQ(
      to_json(parse_yaml("a: &x {v: 1.10, q: 'yes', o: 0755, n: ~}\nb: {<<: *x, v: on}")),
      R"({"a":{"v":1.10,"q":"yes","o":"0755","n":null},"b":{"v":true,"q":"yes","o":"0755","n":null}})");
}

TEST(Yaml, RefusesWhatIsAmbiguousOrEndless) {
  std::string laughs = "a0: &a0 ha\n";
  for (int i = 1; i < 40; ++i) {
    const std::string earlier = "*a" + std::to_string(i - 1);
    laughs += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [" + earlier + ", " +
              earlier + "]\n";
  }
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"a: 1\nb: 2\na: 3", "line 3: the key \"a\" was already given on line 1"},
           {"a: 'open\nb: 2\n", "from line 1"},
           {"a: 1\n---\nb: 2", "line 3: a second YAML document"},
           {"a:\n\tb: 1", "a tab in the indentation"},
           {"a: *nothing", "no anchor"},
           {"a: \xff", "not UTF-8"},
           {std::string(5000, '['), "nested deeper"},
           {laughs, "aliases expand"}}) {
    EXPECT_TRUE(fails_with(complaint, [text = text] { parse_yaml(text); }));
  }
}

TEST(Yaml, TakesWhatHelmTakes) {
  // The right-hand sides are what `helm template` gives for each as a values file.
  for (const auto& [text, json] : std::vector<std::pair<std::string, std::string>>{
           {R"(a: ["it\'s", "\\'", "\\\'"])", R"({"a":["it's","\\'","\\'"]})"},
           {R"(a: ['C:\', it\'s, 'x:]'])", R"({"a":["C:\\","it\\'s","x:]"]})"},
           {"a: |\n  \"it\\'s\" b:}\n", R"({"a":"\"it\\'s\" b:}\n"})"},
           {"a: {b:, c: [d:], \"e\":}", R"({"a":{"b:":null,"c":["d:"],"e":null}})"},
           {"  a: 1\nb: 2", R"({"a":1})"},
           {"a: 1\n...\n}{", R"({"a":1})"},
           {"%YAML 1.1\n---\na: 1", R"({"a":1})"}}) {
    EXPECT_EQ(parse_yaml_documents(text, DuplicateKeys::last_wins), std::vector{parse_json(json)})
        << text;
  }
  EXPECT_TRUE(parse_yaml("a: 1\n\uFEFFb: 2").has("\uFEFFb"));
  EXPECT_EQ(parse_yaml_documents("{a: 1}\nb\n---\nc: 1\n--- d", DuplicateKeys::last_wins).size(),
            3);
  EXPECT_TRUE(fails_with(
      "line 4:", [] { parse_yaml_documents("a: 1\n---\nb: 1\nc: *d", DuplicateKeys::last_wins); }));
}

TEST(Json, RoundTripsNumbersAndEscapesWhatYamlWouldMangle) {
  const std::string text = R"({"n":[9007199254740993,1e+21,1.50],"s":"/😀\u0085\u007f\uffff\n"})";
  EXPECT_EQ(to_json(parse_json(text)), text);
  EXPECT_EQ(parse_json(R"({"a":1.0,"b":[]})"), parse_json(R"({"b":[],"a":1})"));
  EXPECT_NE(parse_json(R"({"a":1})"), parse_json(R"({"a":"1"})"));
  EXPECT_NE(parse_json(R"({"a":null})"), parse_json("{}"));
  EXPECT_TRUE(fails_with("nested deeper", [] { parse_json(std::string(5000, '[')); }));
  EXPECT_TRUE(fails_with("at byte", [] { parse_json("{\"secret"); }));
}

TEST(Text, IsDecodedAsPeopleSaveIt) {
  for (const auto& bytes : {"a😀\r\n"s,
                            "\xEF\xBB\xBF"
                            "a😀\n"s,
                            "\xFF\xFE"
                            "a\0=\xD8\0\xDE\r\0\n\0"s,
                            "\xFE\xFF\0a\xD8=\xDE\0\0\n"s, "a\0=\xD8\0\xDE\n\0"s}) {
    EXPECT_EQ(decode_text(bytes), "a😀\n");
  }
}

TEST(Text, IsUnpastedOnlyWhereYamlNeedsIt) {
  EXPECT_EQ(unpasted("```yaml\na:\r\u00A0\u00A0-\u00A0b:\u00A0c\u00A0d\n  ```\n```"),
            "\na:\n  - b: c\u00A0d\n  ```\n");
}

TEST(Text, CannotSteerATerminal) {
  EXPECT_EQ(printable("é\033[2J\r\xC2\x9B\xFF\xC0\x80\n"),
            "é\\x1b[2J\\x0d\\u009b\\xff\\xc0\\x80\n");
}

TEST(Text, QuotedForAShellComesBackWhole) {
  for (const char* text : {"", "plain", "a b", "it's", "$(x) `y` \\ \" \n * ~ ; #"}) {
    const Command echo{.program = "/bin/sh", .arguments = {"-c", "printf %s " + shell_quote(text)}};
    EXPECT_EQ(run(echo, 10s).output, text);
  }
}

TEST(Time, Durations) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(format_duration(3723500ms), "1h2m3s500ms");
  EXPECT_EQ(format_age(47min + 59s), "47m");
  for (const char* text : {"", "5", "m", "-1s", "1d", "1..5s", "5 m", "99999999999999999999h"}) {
    EXPECT_TRUE(fails_with("not a duration", [&] { parse_duration(text); })) << text;
  }
}

TEST(Time, Timestamps) {
  EXPECT_EQ(parse_time("1970-01-01T02:00:07.123+02:00"), Time(7s));
  EXPECT_EQ(parse_time(format_time(Time(1234567890s))), Time(1234567890s));
  EXPECT_EQ(parse_time("yesterday"), std::nullopt);
}

TEST(Encodings, RoundTripAndNoticeDamage) {
  for (const auto& bytes : {""s, "a"s, "ab"s, "a\0\xFF"s, std::string(200'000, 'x')}) {
    EXPECT_EQ(decode_base64(encode_base64(bytes)), bytes);
    EXPECT_EQ(gunzip(gzip(bytes) + gzip("more"), 300'000), bytes + "more");
  }
  std::string packed = gzip("some text");
  packed[packed.size() - 5] ^= 1;
  EXPECT_TRUE(fails_with("incorrect data check", [&] { gunzip(packed, 100); }));
  EXPECT_TRUE(fails_with("more than 4 B", [] { gunzip(gzip("some text"), 4); }));
  EXPECT_TRUE(fails_with("base64", [] { decode_base64("a!b="); }));
}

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

TEST(Process, KeepsItsStreamsApartAndTellsHowItEnded) {
  const Exit exit = run({.program = "/bin/sh",
                         .arguments = {"-c", "cat; cat /proc/self/fd/3 >&2; exit 7"},
                         .input = "in",
                         .attachment = "attached"},
                        10s);
  EXPECT_EQ(std::tie(exit.code, exit.output, exit.errors), std::tuple(7, "in"s, "attached"s));
  EXPECT_EQ(run({.program = "/bin/sh", .arguments = {"-c", "kill -9 $$"}}, 10s).signal, 9);
  EXPECT_TRUE(
      fails_with("within 50ms", [] { run({.program = "/bin/sleep", .arguments = {"9"}}, 50ms); }));
}

} // namespace
} // namespace io
