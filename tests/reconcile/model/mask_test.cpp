#include "reconcile/model/mask.hpp"

#include <algorithm>
#include <ctime>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "chartcache/base/base64.hpp"
#include "chartcache/base/yaml.hpp"
#include "reconcile/plan/changes.hpp"

namespace reconcile {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

Mask mask_of(const std::string& value) {
  Mask mask{Release()};
  mask.add(io::Value::map({{"key", value}}));
  return mask;
}

TEST(Mask, FindsAValueHoweverItIsSpelt) {
  const Rows rows{
      {"salt&pepper", R"(salt\u0026pepper)"},
      {"salt&pepper", R"(salt\\\\u0026pepper)"},
      {"a&b", R"(a\u0026b)"},
      {"salt & pepper", "salt+%26+pepper"},
      {"100%25 <sure>", "100%2525%20%3Csure%3E"},
      {"it's a long way", "it''s a\n    long way"},
      {"two  spaces\there", "two\n  \\ spaces\\there"},
      {R"(back\new"s)", R"(back\\\\new\\\"s)"},
      {"smile😀é", R"(smile\U0001F600\u00e9)"},
      {"hunter2", io::encode_base64("me:hunter2")},
      {"hunter2", "a/" + io::encode_base64("auth: " + io::encode_base64("you:hunter2") + "\n")},
      {"salt&pepper", io::encode_base64(R"({"p":"salt\u0026pepper"})")},
  };
  for (const auto& [value, spelling] : rows) {
    const std::string bare = io::replace_all(spelling, "=", "");
    EXPECT_EQ(mask_of(value).hide_values("key: " + bare + ", more"), "key: ***, more") << spelling;
  }
}

TEST(Mask, LeavesOtherTextAlone) {
  const std::string text = R"({"kind":"ConfigMap"} 100% a\b\u00 CustomResourceDefinition box \)";
  EXPECT_EQ(mask_of("x").hide_values(text), text);
}

TEST(Mask, DropsAQuotedObjectWhateverItHolds) {
  const Rows rows{
      {R"(value: "{\"data\":{\"a\":\"}\\\": b\"}}": no)", "value: ***: no"},
      {R"(value: {"a":{"b":"}\""}}: no && {"c":1}: never)", "value: ***: no && ***: never"},
      {R"(value: "map[data:map[a:b]]": no)", "value: ***: no"},
      {"map: map[a:b] c] has no name", "map: *** has no name"},
      {"got &value.valueUnstructured{Value:5432}", "got ***"},
      {R"(value: "{\"data\":{\"a\":\"cut o)", "value: ***"},
      {"not of type map[string]string", "not of type map[string]string"},
  };
  for (const auto& [message, shown] : rows) EXPECT_EQ(Mask(Release())(message), shown);
}

TEST(Mask, HidesSecretsDataButNoObjectsName) {
  const io::Value secret = io::parse_yaml("{data: {a: aHVudGVyMg==, b: not base64}, "
                                          "stringData: {c: swordfish, host: database}}");
  Mask mask{Release()};
  mask.add_objects({{{.kind = "Secret", .name = "database-login"}, secret},
                    {{.kind = "ConfigMap", .name = "c"}, io::parse_yaml("data: {a: visible}")}});
  EXPECT_EQ(mask("hunter2, not base64, c3dvcmRmaXNo, database, database-login, visible"),
            "***, ***, ***, ***, database-login, visible");
}

TEST(Mask, FindsValuesThatStartAlike) {
  Mask mask = mask_of("secret-a");
  mask.add(io::Value::list_of(io::Strings{"secret-a-longer", "secret-b-longer", "sec"}));
  EXPECT_EQ(mask.hide_values("secret-a-long secret-a-longer secret-b secret-b-longer sec secret"),
            "***-long *** secret-b *** *** secret");
}

TEST(Mask, DiffsThousandsOfObjectsAndValuesQuickly) {
  constexpr int count = 2000;
  const auto secret_with = [](const io::Value& data) {
    return Objects{{{.kind = "Secret", .name = "s"}, io::Value::map({{"stringData", data}})}};
  };
  Mask mask{Release()};
  Objects objects;
  for (int i = 0; i < count; ++i) {
    const std::string number = std::to_string(i);
    const io::Value data = io::Value::map({{"key", "the-same-long-start-" + number + "-end"}});
    mask.add_objects(secret_with(data));
    objects[{.kind = "ConfigMap", .name = "map-" + number}] =
        io::Value::map({{"kind", "ConfigMap"}, {"data", data}});
  }
  std::string diff;
  // Processor time, which a busy machine does not stretch.
  const auto time_with = [&](const Mask& each) {
    const std::clock_t start = std::clock();
    diff = diff_objects({"apps", "app"}, {.after = objects}, {}, objects, each, true);
    return std::clock() - start;
  };
  Mask of_one{Release()};
  of_one.add_objects(secret_with(objects.begin()->second["data"]));
  const std::clock_t with_one_value = time_with(of_one);
  const std::clock_t with_all_values = time_with(mask);
  EXPECT_LT(with_all_values, 8 * with_one_value);
  RecordProperty("percent", static_cast<int>(100 * with_all_values / with_one_value));
  EXPECT_FALSE(io::contains(diff, "long-start"));
  EXPECT_EQ(std::ranges::count(diff, '*'), 3 * count);
}

TEST(Mask, CutsALongMessageOnlyAfterMasking) {
  const std::string start(1990, '.');
  EXPECT_EQ(mask_of("correct horse battery")(start + " correct horse battery " + start),
            start + " *** ...");
}

} // namespace
} // namespace reconcile
