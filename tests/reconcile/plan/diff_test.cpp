#include "reconcile/plan/changes.hpp"

#include <gtest/gtest.h>

#include "tests/reconcile/situations.hpp"

namespace reconcile {
namespace {

// The lines that change. `wanted` is the manifest, where it is not the same as `after`.
std::string lines_for(const std::string& before, const std::string& after, bool shows = false,
                      const std::string& wanted = {}) {
  Mask mask{Release()};
  mask.add_objects(
      objects_in(object_x("v1", "Secret", "stringData: {a: hunter2, b: password, c: '80'}")));
  const std::string diff = diff_objects({"ns", "app"}, {objects_in(before), objects_in(after)}, {},
                                        objects_in(wanted.empty() ? after : wanted), mask, shows);
  io::Strings lines;
  for (const auto& line : io::split(diff, '\n')) {
    if (line.starts_with("+ ") || line.starts_with("- "))
      lines.push_back(io::join(io::words_of(line), " "));
  }
  return io::join(lines, " | ");
}

std::string pod_with(const std::string& fields) {
  return object_x("v1", "Pod", "spec: {containers: [{name: c, " + fields + "}]}");
}

TEST(Diff, MasksByPlace) {
  const std::string changed = R"x(- a: "***" | + a: "*** (changed)")x";
  const auto both = [](const char* api, const char* kind, const std::string& form,
                       bool shows = false) {
    return lines_for(object_x(api, kind, io::replace_all(form, "@", "old")),
                     object_x(api, kind, io::replace_all(form, "@", "new")), shows);
  };
  EXPECT_EQ(both("v1", "ConfigMap", "data: {a: @, b: same}"), changed);
  EXPECT_EQ(both("v1", "ConfigMap", "data: {a: @}", true), "- a: old | + a: new");
  EXPECT_EQ(both("v1", "Secret", "data: {a: @}", true), changed);
  EXPECT_EQ(both("example.test/v1", "Secret", "spec: {a: @}"), changed);
  EXPECT_EQ(both("gateway.networking.k8s.io/v1", "Gateway", "spec: {a: @}"), changed);
  EXPECT_EQ(both("storage.k8s.io/v1", "StorageClass", "parameters: {a: @}"), changed);
  EXPECT_EQ(both("apps/v1", "Deployment", "spec: {template: {metadata: {annotations: {a: @}}}}"),
            changed);
  EXPECT_EQ(both("apps/v1", "Deployment", "spec: {template: {metadata: {labels: {a: @}}}}"),
            "- a: old | + a: new");
  EXPECT_EQ(lines_for(object_x("example.test/v1", "A", "spec: {size: 1}"),
                      object_x("example.test/v1", "A", "spec: {size: 2}")),
            "- size: 1 | + size: 2");
  EXPECT_EQ(lines_for(pod_with("args: [a, c]"), pod_with("args: [a, b, c]")), R"(+ - "***")");
  EXPECT_EQ(lines_for(pod_with("args: [a, b]"), pod_with("args: [a, c]")),
            R"x(- - "***" | + - "*** (changed)")x");
}

TEST(Diff, HidesASecretsDataInAnyPlaceButNotItsChanceLookAlikes) {
  EXPECT_EQ(lines_for(pod_with(""), pod_with("workingDir: /hunter2")), "+ workingDir: /***");
  EXPECT_EQ(lines_for(pod_with(""), pod_with("password: 80")), "+ password: 80");
  EXPECT_EQ(lines_for(object_x("v1", "ConfigMap", "data: {a: x hunter2}"),
                      object_x("v1", "ConfigMap", "data: {a: x password}"), true),
            "- a: x *** | + a: x *** (changed)");
}

TEST(Diff, LeavesOutOnlyWhatTheServerFillsIn) {
  const std::string mounts = "volumeMounts: [{name: a, mountPath: /a}, {name: a, mountPath: /b";
  EXPECT_EQ(lines_for(pod_with(""), pod_with("image: a, imagePullPolicy: Always"), false,
                      pod_with("image: a")),
            "+ image: a");
  EXPECT_EQ(lines_for(pod_with("imagePullPolicy: Never"), pod_with("imagePullPolicy: Always"),
                      false, pod_with("")),
            "- imagePullPolicy: Never | + imagePullPolicy: Always");
  EXPECT_EQ(lines_for(pod_with("tty: true, terminationMessagePolicy: File"), pod_with("")),
            "- tty: true");
  EXPECT_EQ(lines_for(pod_with(mounts + "}]"), pod_with(mounts + ", subPath: b}]")),
            "+ subPath: b");
}

} // namespace
} // namespace reconcile
