#include "reconcile/model/manifest_writer.hpp"

#include <gtest/gtest.h>

#include "chartcache/base/error.hpp"

namespace reconcile {
namespace {

std::string served(const std::string& api_version, const std::string& kind) {
  return kind == "Gone" ? "" : io::replace_all(api_version, "v1beta1", "v1");
}

TEST(ManifestWriter, ChangesApiVersionsAndNothingElse) {
  const std::string kept =
      "---\n# Source: a\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
      "data:\n  b: |\n    apiVersion: policy/v1beta1\n    ---\n";
  const std::string body = "kind: Budget\r\nmetadata: {name: b}\r\nspec: {mode: 0644, text: "
                           "'0644', on: 'yes', n: 1e3}\r\n";
  const std::string text =
      with_api_versions(kept + "---\r\n" + body + "apiVersion: policy/v1beta1\r\n" +
                            "---\n{apiVersion: v1, kind: List, items: [{apiVersion: x/v1, kind: "
                            "Gone, metadata: {name: c}}]}",
                        served);
  EXPECT_TRUE(text.starts_with(kept));
  EXPECT_TRUE(io::contains(text, "mode: 0644\n  text: \"0644\"\n")) << text;
  EXPECT_TRUE(parse_manifest(text, "ns").objects ==
              parse_manifest(kept + "---\n" + body + "apiVersion: policy/v1", "ns").objects)
      << text;
}

TEST(ManifestWriter, CutsDocumentsWhereTheReaderDoes) {
  const std::string text =
      with_api_versions("apiVersion: x/v1beta1\n---: a\nkind: A\nmetadata: {name: a}\n", served);
  EXPECT_EQ(parse_manifest(text, "ns").objects.begin()->second["apiVersion"].text(), "x/v1");
}

TEST(ManifestWriter, RefusesToAlterAText) {
  EXPECT_THROW(
      with_api_versions("{apiVersion: x/v1beta1, kind: A, metadata: {name: a}, b: \uFDD0}", served),
      io::Error);
}

TEST(ManifestWriter, AListsItemDoesNotBecomeAHook) {
  const Objects objects = parse_manifest("{kind: List, items: [{apiVersion: v1, kind: A, metadata: "
                                         "{name: a, annotations: {helm.sh/hook: test}}}]}",
                                         "ns")
                              .objects;
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_TRUE(parse_manifest(write_manifest(objects), "ns").objects == objects);
}

} // namespace
} // namespace reconcile
