#include "chartcache/base/json.hpp"
#include "chartcache/base/unicode.hpp"
#include "chartcache/base/yaml.hpp"
#include "chartcache/base/yaml_writer.hpp"
#include "tests/support.hpp"

namespace io {
namespace {

using namespace std::string_literals;

TEST(Yaml, KeepsSpellingsAndExpandsAliases) {
  EXPECT_EQ(
      to_json(parse_yaml("a: &x {v: 1.10, q: 'yes', o: 0755, n: ~}\nb: {<<: *x, v: on}")),
      R"({"a":{"v":1.1,"q":"yes","o":493,"n":null},"b":{"v":true,"q":"yes","o":493,"n":null}})");
  EXPECT_EQ(to_yaml(parse_yaml("[0755, '0755', 1.10, Yes]")),
            "- 0755\n- \"0755\"\n- 1.10\n- Yes\n");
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
           {"a: [0644, -0x1f, 0o17, 0b101, 1_000, 019, +.5, 1.e3]",
            R"({"a":[420,-31,15,5,1000,19,0.5,1000]})"},
           {"a: [_1, 1e, 0x, 1.2.3, 1e999, +inf, yEs]",
            R"({"a":["_1","1e","0x","1.2.3","1e999","+inf","yEs"]})"},
           {"a: [y, N, Null, !!int '5', !!str 5, !!binary aGk=]",
            R"({"a":[true,false,null,5,"5","hi"]})"},
           {"a: {on: 1, 0644: 2, 1.10: 3}", R"({"a":{"true":1,"420":2,"1.1":3}})"},
           {"a: {x: 1, <<: [{x: 2, z: 2}, {x: 3}], <<: {w: 4}, z: 5}",
            R"({"a":{"x":2,"z":5,"w":4}})"},
           {"  a: 1\nb: 2", R"({"a":1})"},
           {"a: 1\n...\n}{", R"({"a":1})"},
           {"%YAML 1.1\n---\na: 1", R"({"a":1})"}}) {
    EXPECT_EQ(parse_yaml_documents(text, YamlRules::helm), std::vector{parse_json(json)}) << text;
  }
  EXPECT_TRUE(parse_yaml("a: 1\n\uFEFFb: 2").has("\uFEFFb"));
  EXPECT_EQ(parse_yaml_documents("{a: 1}\nb\n---\nc: 1\n--- d", YamlRules::helm).size(), 3);
  EXPECT_TRUE(fails_with("line 4:",
                         [] { parse_yaml_documents("a: 1\n---\nb: 1\nc: *d", YamlRules::helm); }));
}

TEST(Yaml, NamesNulBytesAsTheCause) {
  EXPECT_TRUE(fails_with("UTF-16 without a BOM", [] { parse_yaml(decode_text("a\0:\0"s)); }));
}

TEST(Yaml, WrittenTextsStayTheSameTexts) {
  for (const auto& text : {""s,        "yes"s,
                           "null"s,    "~"s,
                           "1.10"s,    "<<"s,
                           "a: b"s,    "a #b"s,
                           " a"s,      "a "s,
                           "- a"s,     "a:"s,
                           "---"s,     "*a"s,
                           "a\n"s,     "a\n\n"s,
                           " a\nb"s,   "a\r\n"s,
                           "a\0\x7F"s, "é😀\u0085\u2028"s,
                           "it\\'s"s,  std::string(2000, 'x')}) {
    const Value document =
        Value::map({{text, Value::list({text, Value::map(), Value::list(), Value(), true, 7})}});
    EXPECT_EQ(parse_yaml(to_yaml(document)), document) << to_yaml(document);
  }
  // Helm would read these as numbers or booleans.
  for (const auto& text : {"0755"s, "0x1F"s, "1_000"s, ".5"s, "+1"s, ".inf"s, "y"s, "N"s}) {
    EXPECT_EQ(to_yaml(text), '"' + text + "\"\n");
  }
}

TEST(Yaml, ForPeopleShowsEachLineAndEveryDifference) {
  const auto shown = [](const char* text) {
    return to_readable_yaml(Value::map({{"a", text}, {"b", "1.2.3"}}));
  };
  EXPECT_EQ(shown("one\né"), "a: |\n  one\n  é\nb: 1.2.3\n");
  EXPECT_NE(shown("one\ntwo\n"), shown("one\ntwo\n\n"));
  EXPECT_NE(shown("one\ntwo"), shown("one\ntwo\n"));
}

TEST(Json, NumbersKeepTheirValue) {
  const std::string text =
      "[9007199254740993,-9223372036854775808,18446744073709551615,1e+21,0.1,1e-07]";
  EXPECT_EQ(to_json(parse_json(text)), text);
  EXPECT_EQ(to_json(parse_yaml("[1e+06, 2.0, 1.50, 1e999]")), R"([1000000,2,1.5,"1e999"])");
}

TEST(Json, ForATerminalIsAscii) {
  EXPECT_EQ(to_ascii_json("\x7F\u009B\xFF"), "\"\\u007f\\u009b\\ufffd\"\n");
}

TEST(Json, IsComparedByMeaningAndReadWithinLimits) {
  EXPECT_EQ(parse_json(R"({"a":1.0,"b":[]})"), parse_json(R"({"b":[],"a":1})"));
  EXPECT_NE(parse_json(R"({"a":1})"), parse_json(R"({"a":"1"})"));
  EXPECT_NE(parse_json(R"({"a":null})"), parse_json("{}"));
  EXPECT_TRUE(fails_with("nested deeper", [] { parse_json(std::string(5000, '[')); }));
  EXPECT_TRUE(fails_with("at byte", [] { parse_json("{\"secret"); }));
}

} // namespace
} // namespace io
