#include "reconcile/doctor/verdict.hpp"

#include <gtest/gtest.h>

#include "reconcile/doctor/admission.hpp"
#include "tests/reconcile/findings.hpp"

namespace reconcile {
namespace {

TEST(Verdict, TheNextCommandNeverDeletes) {
  const auto next_for = [](const Command& command) {
    const Finding finding{.id = "webhook-no-endpoints", .fix = {"Run:", command}};
    const Verdict verdict = verdict_of({.findings = {finding}}, "", own_command({"doctor"}));
    return write_plainly(verdict.next.value_or(Command()));
  };
  Command piped = kubectl_command({"get", "pod", "a"});
  EXPECT_EQ(next_for(piped), "kubectl get pod a");
  piped.piped_into = {kubectl_command({"delete", "-f", "-"})};
  EXPECT_EQ(next_for(piped), "helm-reconcile doctor");
  EXPECT_EQ(next_for(kubectl_command({"-n", "logs", "delete", "pod", "get"})),
            "helm-reconcile doctor");
}

TEST(Verdict, OnlyHarvestersOwnAnswerIsARefusal) {
  const auto id_for = [](long status, const std::string& message) {
    return id_of(judge_harvesters_answer({status, io::Value::map({{"message", message}})}));
  };
  EXPECT_EQ(id_for(201, ""), "");
  EXPECT_EQ(id_for(404, "the server could not find the requested resource"), "");
  EXPECT_EQ(id_for(400, R"(admission webhook "v" denied the request: no)"), "upgrade-refused");
  EXPECT_EQ(id_for(403, R"(admission webhook "v" denied the request: no)"), "upgrade-refused");
  EXPECT_EQ(id_for(500, R"(Internal error: failed calling webhook "v")"), "upgrade-refused");
  EXPECT_EQ(id_for(403, "upgrades.harvesterhci.io is forbidden"), "check-not-run");
  EXPECT_EQ(id_for(503, "etcd is busy"), "check-not-run");
}

} // namespace
} // namespace reconcile
