"""No history makes a run of ours lie or lose data. scripts/histories takes more walks."""

import collections
from dataclasses import replace

import pytest

from differential.catalogue import HELMS, claim, kept, meta
from harness.basics import PROGRAM
from harness.charts import config_map, thing
from histories.ingredients import MARKER
from histories.judge import Case, judge, judge_pasted, judge_rollback, judge_second_run, judge_upgrade
from histories.owners import OWNERS
from histories.printed import commands_to_paste
from histories.shrink import shrink
from histories.state import Record, State, title
from histories.trial import Problem, Result
from histories.walks import MOST_MOVES, Walk, generate, generate_owned
from histories.workers import Workers

# Each of these has gone wrong on Helm 3.
KNOWN = ["env gadget set pre-hook / install 1; upgrade 2 kill@end; repair hook@pre; repair",
         "set claim / install 1; upgrade 2 kill@end; apply 3",
         "env own-maps / install 1; upgrade 2 kill@2; repair finish",
         "shared / install 1; upgrade 2 kill@end; edit neighbour; repair",
         "env claim / install 1; upgrade 2 kill@end; our-rollback; our-uninstall keep; our-install 2",
         "configmaps doomed-set slow / install 1; upgrade 2; guarded 3 --atomic hang@wait"]


def test_no_walk_fails():
    walks = [Walk.parse(helm, each) for each in KNOWN for helm in HELMS]
    walks += [generate(helm, 1, number) for number in range(1, 9) for helm in HELMS]
    walks += [generate_owned(helm, 1, number, owner) for owner in OWNERS for number, helm in enumerate(HELMS, 1)]
    with Workers(2) as workers:
        results = list(workers.play_all(walks))
    failures = [f"scripts/histories --helm {each.walk.helm} --replay '{each.walk}'\n  {each.problems}"
                for each in results if each.problems]
    assert not failures, "\n".join(failures)
    tally = sum((each.tally for each in results), collections.Counter())
    assert tally["runs of ours: exit 0, with the objects compared"] and tally["plain rollbacks at the end"]
    assert tally["deployments by the owner at the end"]
    assert tally["runs of ours in which Helm's clean-up was kept from data"]


def test_walks_are_short_and_can_be_replayed():
    for number in range(500):
        walk = generate("helm3", 1, number)
        assert len(walk.moves) <= MOST_MOVES and Walk.parse("helm3", str(walk)) == walk == generate("helm3", 1, number)


def test_a_failing_walk_is_shortened():
    def play(walk):
        fails = "env" in walk.ingredients and "upgrade 2 kill@3; repair" in str(walk)
        return Result(walk, [Problem("leftover", "")] * fails, moves_made=len(walk.moves))
    failure = play(Walk.parse("helm3", "env set / install 1; edit note; upgrade 2 kill@3; repair kill@2; undo"))
    assert str(shrink(failure, "leftover", play, 30).walk) == "env / install 1; upgrade 2 kill@3; repair"


def test_only_commands_that_change_something_are_pasted():
    fix = f"Do this:\n  kubectl get pods\n  kubectl delete 'job/a b'\n  {PROGRAM} undo\n  {PROGRAM} repair\n"
    assert commands_to_paste({"error": {"fix": fix}}) == [["kubectl", "delete", "job/a b"], [str(PROGRAM), "undo"]]


def marker(version):
    return config_map(MARKER, version=version)


def record(number, status, version, *objects):
    return Record(number, status, version, {title(each): each for each in (marker(version), *objects)},
                  label=status, uid=str(number))


def state(records, *objects, release="app"):
    return State({title(each): meta(each, uid=title(each), annotations=each["metadata"].get("annotations", {}) | {
        "meta.helm.sh/release-name": release}) for each in objects}, records)


def gadget(**spec):
    return thing("example.test/v1", "Gadget", "gadget", spec=spec)


def rollback(old=(), attempt=(), before=(), after=(), older=(), **rest):
    """Of a pending revision 2. `older` was in the cluster when revision 1 was deployed."""
    first, second = record(1, "deployed", "1", *old), record(2, "pending-upgrade", "2", *attempt)
    records = [record(1, "superseded", "1", *old), record(2, "failed", "2", *attempt), record(3, "deployed", "1", *old)]
    return Case(state([first, second], marker("2"), *before), state(records, marker("1"), *after),
                base=state([first], marker("1"), *old, *older), **rest)


def ending_with(last, **rest):
    case = rollback(**rest)
    return replace(case, after=replace(case.after, records=[*case.after.records[:-1], last]))


MAP, FULL, DATA = config_map("map"), config_map("map", key="set"), claim("data")


@pytest.mark.parametrize("case, checks", [
    (rollback(), ""),
    (rollback(code=1), "exit-code"),
    (rollback(code=-11, fault="hook"), "exit-code"),
    (rollback(code=-9, fault="kill"), ""),
    (rollback(before=[DATA], listed={title(DATA)}), "lost-data"),
    (rollback(before=[DATA], code=-9, fault="kill"), "lost-data"),
    (rollback(before=[DATA], listed={title(DATA)}, allowed={"data"}), ""),
    (rollback(before=[MAP]), "unlisted-deletion"),
    (replace(rollback(after=[FULL]), before=state([], MAP, release="other")), "other-release"),
    (ending_with(replace(record(3, "deployed", "1"), version="2")), "false-record"),
    (ending_with(replace(record(3, "deployed", "1"), label="failed")), "false-record"),
    (ending_with(record(3, "failed", "1", MAP), code=-9, fault="kill"), "false-record"),
    (ending_with(record(3, "pending-rollback", "1")), "unfinished"),
    (rollback(verb="apply", target="3"), "unfinished"),
    (rollback(old=[MAP]), "wrong-object"),
    (rollback(old=[FULL], after=[MAP]), "wrong-object"),
    (rollback([gadget(size=1)], [gadget(size=2)], [gadget(size=2)], [gadget(size=2)]), "wrong-object"),
    (rollback([gadget(size=1)], [gadget(size=1)], [gadget(size=7)], [gadget(size=7)]), ""),
    (rollback(attempt=[MAP], after=[MAP]), "leftover"),
    (rollback(old=[MAP], attempt=[FULL], after=[FULL]), "leftover"),
    (rollback(old=[MAP], attempt=[FULL], after=[FULL], older=[FULL]), ""),
    (rollback(attempt=[MAP], after=[MAP], older=[MAP]), ""),
    (rollback(attempt=[DATA, kept(MAP)], after=[DATA, kept(MAP)]), ""),
    (ending_with(record(3, "failed", "1"), attempt=[MAP], after=[MAP]), ""),
])
def test_the_judge_of_a_run(case, checks):
    assert " ".join(dict.fromkeys(each.check for each in judge(case))) == checks


def test_the_judges_of_what_follows():
    assert judge_pasted(state([], DATA), state([]))
    assert judge_second_run(state([], MAP), state([], FULL), 0) and judge_second_run(state([]), state([]), 5)
    assert judge_second_run(state([]), state([record(1, "deployed", "1")]), 0)
    assert judge_upgrade("another operation is in progress", False) and judge_upgrade("conflict", True)
    assert not judge_upgrade("conflict", False) and judge_upgrade("Hook pre-upgrade failed: already exists", True)
    assert not judge_upgrade('Hook pre-upgrade failed: configmaps "hook-left-in-the-way" already exists', True)
    assert judge_rollback(record(1, "superseded", "2"), state([], marker("1")))
