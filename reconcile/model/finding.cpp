#include "reconcile/model/finding.hpp"

#include <algorithm>
#include <map>

namespace reconcile {
namespace {

int weight_of(io::Fault fault) {
  if (fault == io::Fault::busy) return 0;
  return io::is_refusal(fault) ? 1 : 2;
}

} // namespace

std::string_view name_of(Severity severity) {
  switch (severity) {
    case Severity::blocker: return "blocker";
    case Severity::warning: return "warning";
    case Severity::note: break;
  }
  return "note";
}

Findings blockers_in(Findings findings) {
  std::erase_if(findings, [](const Finding& each) { return each.severity != Severity::blocker; });
  return findings;
}

Findings with_subject(const std::string& subject, Findings findings) {
  for (auto& finding : findings) finding.subject = subject;
  return findings;
}

Findings each_once(const Findings& all) {
  Findings findings;
  std::map<io::Strings, std::size_t> places;
  for (const auto& finding : all) {
    const auto [place, fresh] = places.emplace(finding.identity(), findings.size());
    if (fresh) findings.push_back(finding);
    findings[place->second].severity = std::min(findings[place->second].severity, finding.severity);
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

const Finding* deciding_blocker(const Findings& findings) {
  const Finding* deciding = nullptr;
  for (const auto& finding : findings) {
    if (finding.severity != Severity::blocker) continue;
    if (deciding == nullptr || weight_of(finding.fault) > weight_of(deciding->fault)) {
      deciding = &finding;
    }
  }
  return deciding;
}

} // namespace reconcile
