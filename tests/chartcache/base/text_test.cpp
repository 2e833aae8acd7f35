#include "chartcache/base/base64.hpp"
#include "chartcache/base/gzip.hpp"
#include "chartcache/base/process.hpp"
#include "chartcache/base/time.hpp"
#include "chartcache/base/unicode.hpp"
#include "tests/support.hpp"

namespace io {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

TEST(Text, IsDecodedAsPeopleSaveIt) {
  for (const auto& bytes : {"a😀\r\n"s,
                            "\xEF\xBB\xBF"
                            "a😀\n"s,
                            "\xFF\xFE"
                            "a\0=\xD8\0\xDE\r\0\n\0"s,
                            "\xFE\xFF\0a\xD8=\xDE\0\0\n"s}) {
    EXPECT_EQ(decode_text(bytes), "a😀\n");
  }
}

TEST(Text, WithoutABomIsUtf8) {
  EXPECT_EQ(decode_text("\0ab"s), "\0ab"s);
  EXPECT_EQ(decode_text("m\xFCssen"), "m\uFFFDssen");
}

TEST(Text, HalfASurrogatePairIsReplaced) {
  EXPECT_EQ(decode_text("\xFF\xFE=\xD8z\0\0\xDE=\xD8"s), "\uFFFDz\uFFFD\uFFFD");
}

TEST(Text, SplitsIntoAtLeastOnePart) {
  EXPECT_EQ(split({}, '/'), Strings{""});
  EXPECT_EQ(split("/a/", '/'), (Strings{"", "a", ""}));
}

TEST(Text, IsUnpastedOnlyWhereYamlNeedsIt) {
  EXPECT_EQ(clean_pasted_text("```yaml\na:\r\u00A0\u00A0-\u00A0b:\u00A0c\u00A0d\n  ```\n```"),
            "\na:\n  - b: c\u00A0d\n  ```\n");
}

TEST(Text, CannotSteerATerminal) {
  EXPECT_EQ(printable("é\033[2J\r\xC2\x9B\xFF\xC0\x80\n"),
            "é\\x1b[2J\\x0d\\u009b\\xff\\xc0\\x80\n");
}

TEST(Text, QuotedForAShellComesBackWhole) {
  for (const char* text : {"", "plain", "a b", "it's", "$(x) `y` \\ \" \n * ~ ; #"}) {
    const ProcessOptions echo{.program = "/bin/sh",
                              .arguments = {"-c", "printf %s " + shell_quote(text)}};
    EXPECT_EQ(run(echo, 10s).output, text);
  }
}

TEST(Time, Durations) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(format_duration(3723500ms), "1h2m3.5s");
  EXPECT_EQ(format_duration(0s), "0s");
  EXPECT_EQ(parse_duration("2000µs"), 2ms);
  EXPECT_EQ(format_age(47min + 59s), "47m");
  for (const char* text :
       {"", "5", "m", "-1s", "inf", "1d", "1..5s", "5 m", "99999999999999999999h"}) {
    EXPECT_TRUE(fails_with("not a duration", [&] { parse_duration(text); })) << text;
  }
}

TEST(Time, Timestamps) {
  EXPECT_EQ(parse_time("1970-01-01T02:00:07.123+02:00"), Time(7s));
  EXPECT_EQ(parse_time(format_time(Time(1234567890s))), Time(1234567890s));
  for (const char* text : {"yesterday", "infinite-future", "99999999999-01-01T00:00:00Z"}) {
    EXPECT_EQ(parse_time(text), std::nullopt) << text;
  }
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
