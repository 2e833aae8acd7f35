#include "reconcile/report/json.hpp"

namespace reconcile {
namespace {

using io::Value;

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Value state_json(const ReleaseEvidence& evidence) {
  const Revision* newest = evidence.release.newest();
  const Revision* deployed = evidence.release.deployed();
  return Value::map({
      {"name", evidence.target.id.name},
      {"namespace", evidence.target.id.ns},
      {"state", name_of(evidence.assessment.state)},
      {"revision", newest == nullptr ? Value() : Value(newest->number)},
      {"deployed", deployed == nullptr ? Value() : text_or_null(deployed->version)},
      {"target", evidence.target.version.text()},
      {"policy", evidence.target.match == Target::Match::minimum ? "minimum" : "exact"},
      {"reason", evidence.assessment.reason},
  });
}

Value steps_json(const std::vector<Step>& steps) {
  Value list = Value::list();
  for (const auto& step : steps) {
    list.append(Value::map({{"action", name_of(step.action)}, {"description", step.description}}));
  }
  return list;
}

Value changes_json(const Changes& changes) {
  Value images = Value::list();
  for (const auto& [from, to] : changes.images) {
    images.append(Value::map({{"from", text_or_null(from)}, {"to", text_or_null(to)}}));
  }
  return Value::map({{"images", images},
                     {"added", Value::list_of(changes.added)},
                     {"changed", Value::list_of(changes.changed)},
                     {"removed", Value::list_of(changes.removed)}});
}

} // namespace

Value releases_json(const Plan& plan, Detail detail) {
  Value list = Value::list();
  for (const auto& [evidence, steps, changes, waits_for_earlier] : plan.releases) {
    Value release = state_json(evidence);
    if (detail != Detail::states) {
      release.append("sha256", evidence.chart ? Value(evidence.chart->sha256) : Value());
      release.append("steps", steps_json(steps));
      release.append("changes", changes_json(changes));
    }
    if (detail == Detail::diffs) release.append("diff", changes.diff);
    list.append(std::move(release));
  }
  return list;
}

Value findings_json(const Findings& findings) {
  Value list = Value::list();
  for (const auto& finding : findings) {
    list.append(Value::map({{"id", finding.id},
                            {"severity", name_of(finding.severity)},
                            {"subject", finding.subject},
                            {"message", finding.message},
                            {"evidence", finding.evidence},
                            {"fix", finding.fix}}));
  }
  return list;
}

Value checks_json(const std::vector<Check>& checks) {
  Value list = Value::list();
  for (const auto& [name, outcome, reason] : checks) {
    list.append(Value::map(
        {{"name", name}, {"ran", outcome == Check::State::ran}, {"reason", text_or_null(reason)}}));
  }
  return list;
}

Value error_json(const io::Error& error) {
  return Value::map(
      {{"kind", name_of(error.fault())}, {"message", error.what()}, {"fix", error.remedy()}});
}

} // namespace reconcile
