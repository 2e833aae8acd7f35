#include "reconcile/plan/write_guards.hpp"

#include "reconcile/explain/refusal.hpp"
#include <fmt/core.h>

namespace reconcile {
namespace {

const io::Value& requested_size(const io::Value& claim) {
  return claim["spec"]["resources"]["requests"]["storage"];
}

} // namespace

Objects claims_at_live_size(const Step& rollback, const Inspection& inspection) {
  Objects claims;
  if (!rollback.rehearsal) return claims;
  for (const auto& write : rollback.rehearsal->rejected) {
    io::Value claim = object_in(inspection.wanted.objects, write.key);
    const io::Value& size = requested_size(inspection.live.object(write.key));
    if (claim.is_null() || size.is_null() || refusal_id(write.message) != FindingId("claim-resize"))
      continue;
    claim.edit("spec").edit("resources").edit("requests").edit("storage") = size;
    claims[write.key] = std::move(claim);
  }
  return claims;
}

Findings warn_of_grown_claims(const Objects& claims) {
  Findings findings;
  for (const auto& [key, claim] : claims) {
    const std::string size = io::printable_line(requested_size(claim).text());
    findings.push_back(
        {.id = "claim-resize",
         .severity = Severity::warning,
         .message = fmt::format("{} cannot go back to its earlier size, so it stays at {}.",
                                key.text(), size),
         .fix = fmt::format("Give it the size {} in the values of your next upgrade.", size)});
  }
  return findings;
}

} // namespace reconcile
