#include "reconcile/plan/fields.hpp"

#include "chartcache/base/json.hpp"
#include "chartcache/base/yaml.hpp"
#include "tests/reconcile/situations.hpp"
#include "tests/support.hpp"

namespace reconcile {
namespace {

struct FieldsRow {
  const char* compared;
  const char* other;
  const char* wanted;
  const char* live;
  const char* result;
};

void expect_leftovers(const std::string& group, const std::vector<FieldsRow>& rows) {
  for (const auto& row : rows) {
    const io::Value result =
        with_leftovers({.group = group}, io::parse_yaml(row.compared), io::parse_yaml(row.other),
                       io::parse_yaml(row.wanted), io::parse_yaml(row.live));
    EXPECT_TRUE(result == io::parse_yaml(row.result))
        << row.other << " gives " << io::to_json(result);
  }
}

TEST(Fields, ABuiltInKindIsShownWhatOnlyAnotherRevisionHas) {
  // clang-format off
  expect_leftovers("apps", {
    {"{a: 1}", "{a: 2}", "{a: 1}", "{a: 2}", "{a: 1}"},
    {"{a: 1}", "{a: 1, b: 2}", "{a: 3}", "{a: 1, b: 2}", "{a: 1, b: 2}"},
    {"{a: 1}", "{a: 1, b: 2}", "{a: 3}", "{a: 1}", "{a: 1}"},
    {"{a: 1}", "{a: 1, b: 2}", "{a: 1, b: 3}", "{a: 1, b: 2}", "{a: 1}"},
    {"{a: 1}", "{b: 2}", "{a: 1}", "{b: 2, others: 3}", "{a: 1, b: 2}"},
    {"{}", "{m: {a: 1, b: 2}}", "{m: {a: 1}}", "{m: {a: 1, b: 2}}", "{m: {a: 1, b: 2}}"},
    {"{}", "{resources: {}}", "{}", "{resources: {others: 1}}", "{}"},
    {"{}", "{emptyDir: {}}", "{}", "{emptyDir: {}}", "{emptyDir: {}}"},
    {"{args: [a]}", "{args: [a, b]}", "{args: [a]}", "{args: [a, b]}", "{args: [a]}"},
    {"{env: [{name: a}]}", "{env: [{name: b, value: x}, {name: c}]}", "{env: [{name: a}]}",
     "{env: [{name: b, value: x}, {name: others}]}", "{env: [{name: a}, {name: b, value: x}]}"},
    {"{c: [{name: a}]}", "{c: [{name: a, tty: true}]}", "{c: [{name: a}]}", "{c: [{name: a, tty: true}]}", "{c: [{name: a, tty: true}]}"},
    {"{ports: [{name: a, port: 1}]}", "{ports: [{name: a, port: 2}]}", "{ports: [{name: a, port: 1}]}",
     "{ports: [{name: a, port: 2}]}", "{ports: [{name: a, port: 1}, {name: a, port: 2}]}"},
    {"{finalizers: [a]}", "{finalizers: [b]}", "{finalizers: [a]}", "{finalizers: [b, others]}", "{finalizers: [a, b]}"},
  });
  // clang-format on
}

TEST(Fields, AnyOtherKindIsShownEachValueThatMustChange) {
  for (const char* group : {"example.test", "gateway.networking.k8s.io", "apiextensions.k8s.io"}) {
    // clang-format off
    expect_leftovers(group, {
      {"{a: 1}", "{a: 2}", "{a: 1}", "{a: 2}", "{a: 2}"},
      {"{a: 1}", "{a: 2}", "{a: 1}", "{a: 1}", "{a: 1}"},
      {"{a: 1}", "{a: 2}", "{a: 3}", "{a: 2}", "{a: 1}"},
      {"{a: 1}", "{a: 1, b: 2}", "{a: 1}", "{a: by-hand, b: 2}", "{a: 1, b: 2}"},
      {"{m: {a: 1}, b: 1}", "{b: 1}", "{m: {a: 1}, b: 1}", "{b: 1}", "{m: {}, b: 1}"},
      {"{l: [1]}", "{l: [1, 2]}", "{l: [1]}", "{l: [1, 2]}", "{l: [1, 2]}"},
    });
    // clang-format on
  }
}

TEST(Fields, AChangeThatHasNotHappenedIsFound) {
  struct Row {
    const char* earlier;
    const char* wanted;
    const char* rehearsed;
    const char* live;
    const char* field;
  };
  // clang-format off
  for (const auto& row : std::vector<Row>{
    {"{a: 1}", "{a: 2}", "{a: 2}", "{a: 2}", ""},
    {"{a: 1}", "{a: 2}", "{a: 2}", "{a: 1}", "a"},
    {"{a: 1}", "{a: 2}", "{a: 2}", "{a: generated}", ""},
    {"{}", "{m: {a: 1}}", "{m: {a: 1}}", "{}", "m"},
    {"{m: {a: 1}}", "{}", "{}", "{m: {a: 1, others: 2}}", "m.a"},
    {"{a: default}", "{}", "{a: default}", "{a: default}", ""},
    {"{env: [{name: a}, {name: b}]}", "{env: [{name: a}]}", "{env: [{name: a}]}", "{env: [{name: b}, {name: a}]}", "env[b].name"},
    {"{spec: {replicas: 2}}", "{spec: {replicas: 3}}", "{spec: {replicas: 3}}", "{spec: {replicas: 2}}", ""},
  }) { // clang-format on
    EXPECT_EQ(unchanged_field(io::parse_yaml(row.earlier), io::parse_yaml(row.wanted),
                              io::parse_yaml(row.rehearsed), io::parse_yaml(row.live))
                  .value_or(""),
              row.field)
        << row.live;
  }
}

} // namespace
} // namespace reconcile
