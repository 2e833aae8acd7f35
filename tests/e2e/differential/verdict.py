"""Judges a plan by what Helm did."""

from dataclasses import dataclass, field

from .catalogue import DATA_LOSS
from .pairs import Pair

PASSED = "passed, and Helm deleted exactly what was listed"
FAILS = "refused, and Helm failed"
LOSES_DATA = "refused, and Helm lost data"
NOT_CHECKED = "passed with check-not-run, and Helm failed on that object"
DISAGREED = "DISAGREED"


@dataclass(frozen=True)
class Plan:
    code: int
    blockers: set[str]
    removed: set[str]
    # The text of its check-not-run findings.
    not_checked: str = ""
    wrote: bool = False


@dataclass(frozen=True)
class Outcome:
    # Helm's error, if it failed.
    error: str
    gone: set[str]
    lost_data: set[str]
    # The findings of `explain` for Helm's error.
    explained: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Verdict:
    result: str
    reason: str = ""


def judge(pair: Pair, plan: Plan, outcome: Outcome) -> Verdict:
    if reason := disagreement(pair, plan, outcome) or catalogue_error(pair, outcome):
        return Verdict(DISAGREED, reason)
    if plan.code == 0:
        return Verdict(NOT_CHECKED if outcome.error else PASSED)
    return Verdict(FAILS if outcome.error else LOSES_DATA)


def disagreement(pair: Pair, plan: Plan, outcome: Outcome) -> str:
    if plan.wrote:
        return "plan changed the cluster"
    if plan.code == 3:
        expected = {each.refusal for each in pair.refused_changes().values()}
        if not outcome.error and not outcome.lost_data:
            return f"plan refused with {sorted(plan.blockers)}, but Helm succeeded and lost no data"
        if not plan.blockers or not plan.blockers <= expected:
            return f"plan refused with {sorted(plan.blockers)}, not with {expected}. Helm: {outcome.error}"
        if outcome.error and not (outcome.explained and outcome.explained <= expected):
            return f"explain gave {sorted(outcome.explained)}, not {expected}. Helm: {outcome.error}"
        return ""
    if plan.code != 0:
        return f"plan exited {plan.code}"
    if outcome.lost_data:
        return f"plan passed, but Helm lost {sorted(outcome.lost_data)}"
    if outcome.error:
        return "" if was_not_checked(pair, plan) else f"plan passed, but Helm failed: {outcome.error}"
    if outcome.gone != plan.removed:
        return f"plan listed {sorted(plan.removed)}, but Helm deleted {sorted(outcome.gone)}"
    return ""


def was_not_checked(pair: Pair, plan: Plan) -> bool:
    """Whether the plan said of each cause of Helm's failure that it could not check it, and rightly."""
    refused = pair.refused_changes()
    return bool(refused) and all(change.needs_earlier_step and name + pair.tag in plan.not_checked
                                 for name, change in refused.items())


def catalogue_error(pair: Pair, outcome: Outcome) -> str:
    """Without this, a change that has ceased to do what its name says would still agree."""
    refusals = {each.refusal for each in pair.refused_changes().values()}
    should_fail = bool(refusals - set(DATA_LOSS))
    if should_fail != bool(outcome.error):
        return f"the catalogue is wrong about Helm: {outcome.error or 'it succeeded'}"
    if not should_fail and bool(refusals) != bool(outcome.lost_data):
        return f"the catalogue is wrong about Helm: it lost {sorted(outcome.lost_data)}"
    return ""
