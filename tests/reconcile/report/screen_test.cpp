#include "reconcile/report/text.hpp"

#include <gtest/gtest.h>

#include "tests/reconcile/findings.hpp"

namespace reconcile {
namespace {

TEST(Screen, WhatDoesNotFitKeepsItsHeadingAndTheCauseStaysWhole) {
  Findings findings;
  for (const FindingId id : {FindingId("image-pull"), FindingId("crash-loop"),
                             FindingId("pvc-unbound"), FindingId("probe-failed")}) {
    findings.push_back({id, Severity::blocker, "apps/web", "One.\nTwo.\nThree.", "four\nfive",
                        "Mend " + std::string(id.name())});
  }
  const Verdict verdict{Verdict::Kind::blocked, "Blocked.", own_command({"status"}), findings[0]};
  const std::string brief = screen_text("Top\n", findings, verdict, write_plainly, false);
  const std::string full = screen_text("Top\n", findings, verdict, write_plainly, true);

  EXPECT_LE(std::ranges::count(brief, '\n'), 23) << brief;
  EXPECT_TRUE(brief.ends_with("Mend image-pull\n\nBlocked.\nNext: helm-reconcile status\n"));
  for (const auto& finding : findings) {
    EXPECT_TRUE(io::contains(brief, "[" + std::string(finding.id.name()) + "]")) << brief;
    EXPECT_TRUE(io::contains(full, fix_of(finding))) << full;
  }
}

} // namespace
} // namespace reconcile
