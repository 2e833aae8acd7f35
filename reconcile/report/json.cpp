#include "reconcile/report/json.hpp"

namespace reconcile {
namespace {

using io::Value;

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
                     {"removed", Value::list_of(changes.removed)},
                     {"hooks", Value::list_of(changes.hooks)}});
}

} // namespace

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Value state_json(const ReleaseSummary& release) {
  return Value::map({
      {"name", release.id.name},
      {"namespace", release.id.ns},
      {"state", name_of(release.assessment.state)},
      {"revision", release.revision},
      {"deployed", text_or_null(release.deployed)},
      {"target", release.target},
      {"policy", release.is_minimum ? "minimum" : "exact"},
      {"reason", release.assessment.reason},
      {"owner", text_or_null(std::string(release.owner.kind_name()))},
  });
}

Value states_json(const std::vector<ReleaseSummary>& releases) {
  Value list = Value::list();
  for (const auto& release : releases) list.append(state_json(release));
  return list;
}

Value releases_json(const Plan& plan, bool with_diffs) {
  Value list = Value::list();
  for (const auto& each : plan.releases) {
    Value release = state_json(summarise(each.facts));
    release.append("sha256", each.facts.chart ? Value(each.facts.chart->sha256) : Value());
    release.append("steps", steps_json(each.steps));
    release.append("changes", changes_json(each.changes));
    release.append("restarts", Value::list_of(each.changes.restarted));
    if (with_diffs) release.append("diff", each.changes.diff);
    list.append(std::move(release));
  }
  return list;
}

Value findings_json(const Findings& findings, const CommandPrinter& write) {
  Value list = Value::list();
  for (const auto& finding : findings) {
    list.append(Value::map({{"id", finding.id.name()},
                            {"severity", name_of(finding.severity)},
                            {"subject", finding.subject},
                            {"message", finding.message},
                            {"evidence", finding.evidence},
                            {"fix", finding.fix.text(write)}}));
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
