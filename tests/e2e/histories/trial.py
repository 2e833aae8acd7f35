"""Plays one walk, and has each run of ours judged."""

import collections
import json
import random
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace

from harness.api import Json
from harness.basics import PROGRAM, tool
from harness.control_plane import ControlPlane
from harness.processes import cut_power
from harness.proxy import Proxy
from harness.user import Run, User, finish

from .ingredients import HANGING, VERSIONS, Recipe
from .judge import (NO_STATE, Case, Problem, judge, judge_dead_end, judge_pasted, judge_rollback, judge_second_run,
                    judge_upgrade)
from .printed import commands_to_paste, first_commands
from .site import Site
from .trap import Trap
from .walks import OURS, SETTINGS, Move, Walk

MOST_PASTES = 4
HELMS_VERBS = ("install", "upgrade", "rollback", "uninstall")


@dataclass
class Result:
    walk: Walk
    problems: list[Problem] = field(default_factory=list)
    # A line for each command, and all that our last run said.
    story: list[str] = field(default_factory=list)
    said: str = ""
    moves_made: int = 0
    tally: collections.Counter[str] = field(default_factory=collections.Counter)

    def checks(self) -> set[str]:
        return {each.check for each in self.problems}


def error_of(run: Run) -> str:
    return "" if run.code == 0 else run.words.split("Error: ", 1)[-1][:400] or f"exit {run.code}"


def values_of(words: list[str], *flags: str) -> list[str]:
    words = [part for word in words for part in word.split("=", word.startswith("--"))]
    return [value for flag, value in zip(words, words[1:]) if flag in flags]


class Trial:
    def __init__(self, plane: ControlPlane, user: User, proxy: Proxy, walk: Walk, tag: str) -> None:
        self.plane, self.user, self.proxy, self.walk, self.result = plane, user, proxy, walk, Result(walk)
        self.recipe = Recipe(tuple(name for name in walk.ingredients if not name.startswith(SETTINGS)), tag)
        self.site = Site(proxy.api, self.recipe)
        self.charts = user.home / "charts"
        self.state = self.base = NO_STATE
        self.printed: list[list[str]] = []
        self.blockers: set[str] = set()
        self.report: Json = {}
        # Our last run, while nothing else has happened since.
        self.last: Case | None = None
        self.vouched_for_objects = False
        self.faults_in_a_row = 0

    def play(self) -> Result:
        try:
            self.prepare()
            for move in self.walk.moves:
                self.result.moves_made += 1
                self.make(move)
                if self.result.problems:
                    return self.result
                if self.result.moves_made == 1 and self.recipe.by_others("after_install") \
                        + self.recipe.by_others("patches"):
                    self.site.furnish()
                    self.look()
            self.end()
            return self.result
        finally:
            self.clear()

    def end(self) -> None:
        if not (self.last and self.last.vouches_for_history):
            self.follow_advice()
        if self.last and self.last.vouches_for_history and not self.result.problems:
            self.try_plain_helm()

    def follow_advice(self) -> None:
        """Pastes what `doctor` prints, and what that prints in turn, until the release works."""
        if self.state.status() in ("deployed", "uninstalled"):
            return
        self.result.tally["ways out that were followed"] += 1
        self.printed, self.blockers = [], set()
        for _ in range(MOST_PASTES):
            # At first, and after a run that leaves the rest to the user, as `unlock` does.
            if not self.printed and not self.blockers:
                report = json.loads(self.run([PROGRAM, "doctor", "-o", "json", "--stale-after", "0s"])[0].out)
                self.printed = first_commands(report, f"{self.site.namespace}/app")
            for words in self.printed:
                self.paste(words, "")
            if self.result.problems or self.state.status() in ("deployed", "uninstalled"):
                return
        self.result.tally["ways out that ended at a person's choice"] += 1
        self.result.problems += judge_dead_end(self.blockers, self.state)

    def prepare(self) -> None:
        self.charts.mkdir()
        for chart in map(self.recipe.chart, VERSIONS):
            (self.charts / chart.file).write_bytes(chart.archive)
        (self.user.home / "bin/helm").unlink(missing_ok=True)
        (self.user.home / "bin/helm").symlink_to(tool(self.walk.helm))
        self.user.env["HELM_DRIVER"] = "configmap" if "configmaps" in self.walk.ingredients else "secret"
        self.result.tally["walks with the ConfigMap driver"] += "configmaps" in self.walk.ingredients
        self.site.prepare()
        self.look()

    def clear(self) -> None:
        while self.user.started:
            cut_power(process := self.user.started.pop())
            process.wait()
        # The next walk's charts have the same names.
        for folder in (self.charts, self.user.cache):
            shutil.rmtree(folder, ignore_errors=True)
        self.site.clear()

    def look(self) -> None:
        self.state = self.site.look()
        newest = [[(each.uid, each.status) for each in state.records[-1:]] for state in (self.base, self.state)]
        if self.state.status() in ("deployed", "uninstalled") and (newest[0] != newest[1] or not newest[1]):
            self.base = self.state
            self.faults_in_a_row = 0

    def make(self, move: Move) -> None:
        if move.verb in OURS:
            self.run_ours(self.our_words(move), move.fault)
        elif move.verb == "paste":
            for words in self.printed:
                self.paste(words, move.fault)
        else:
            self.last, self.vouched_for_objects = None, False
            if move.verb != "edit":
                self.helm(*self.helms_words(move), fault=move.fault)
            elif move.argument == "neighbour":
                (path := self.user.home / "other.tgz").write_bytes(self.recipe.neighbour().archive)
                self.helm("upgrade", "other", path, "--install", "--take-ownership", "--disable-openapi-validation",
                          *["--force-conflicts"] * (self.walk.helm == "helm4"))
            else:
                self.site.edit(move.argument, self.state)
                self.look()
                self.result.story.append(str(move))

    def helms_words(self, move: Move) -> list[object]:
        if move.verb == "rollback":
            return ["rollback", "app", *move.argument.split()]
        if move.verb == "uninstall":
            return ["uninstall", "app", *["--keep-history"] * bool(move.argument)]
        # The validation would be most of Helm's work.
        return ["upgrade", "app", self.charts / f"app-{move.version}.0.0.tgz", "--disable-openapi-validation",
                *["--install"] * (move.verb == "install"), *move.flags()]

    def our_words(self, move: Move) -> list[str]:
        release = f"{self.site.namespace}/app"
        if move.verb == "apply":
            return ["apply", f"--target={release}={move.argument}.0.0", "--repo", str(self.charts), "--allow-downgrade"]
        if move.verb == "guarded":
            return ["upgrade", "app", str(self.charts / f"app-{move.version}.0.0.tgz"), "--install",
                    "-n", self.site.namespace, *["--wait"] * ("wait" in self.walk.ingredients), *move.flags()]
        if move.verb == "our-install":
            return ["install", "app", str(self.charts / f"app-{move.version}.0.0.tgz"), "--replace",
                    "-n", self.site.namespace]
        if move.verb.startswith("our-"):
            return [*map(str, self.helms_words(replace(move, verb=move.verb[4:]))), "-n", self.site.namespace]
        if move.verb == "unlock":
            return ["unlock", release]
        if move.verb == "undo" or move.argument == "all":
            return [move.verb]
        strategy = ["--strategy", move.argument] if move.argument else []
        return ["repair", release, *strategy, *["--skip-hooks"] * (move.argument == "finish")]

    def run(self, command: list[object], fault: str = "") -> tuple[Run, str]:
        """Returns the kind of fault too, if it struck."""
        if hangs := fault.startswith("hang@"):
            # Only this version's, so that Helm can go back.
            [version] = re.findall(r"app-(\d)\.0\.0\.tgz", " ".join(map(str, command)))
            self.plane.kubelet.hold(HANGING[fault.removeprefix("hang@")].format(version))
        is_proxied = (fault and not hangs) or self.proxy.field_manager
        process = self.user.spawn(command, {"KUBECONFIG": self.proxy.kubeconfig} if is_proxied else {})
        trap = Trap(fault, process)
        if fault and not hangs:
            self.proxy.fail(trap.refuses, times=sys.maxsize, status=400)
        try:
            run = finish(process, code=None, timeout=90)
        except subprocess.TimeoutExpired as error:
            raise TimeoutError(f"{command} did not end") from error
        finally:
            if hangs:
                self.plane.kubelet.release()
        trap.sprung = trap.sprung or (hangs and run.code in (1, 5))
        trap.drain()
        if trap.has_killed:
            self.site.clear_leases()
        for each in (self.proxy.rules, self.proxy.log, self.proxy.requests):
            each.clear()
        self.faults_in_a_row += trap.sprung
        self.result.tally["faults that struck"] += trap.sprung
        self.look()
        shown = " ".join(map(str, command)).replace(str(PROGRAM), PROGRAM.name).replace(f"{self.user.home}/", "")
        shown = shown.replace(f"{tool('helm3').parent}/", "")
        ending = "killed" if trap.has_killed else f"exit {run.code}"
        self.result.story.append(f"{shown.partition(' --yes')[0]}{f' [{fault}]' * trap.sprung}\n"
                                 f"    {ending}: {self.state.history()}")
        return run, trap.kind * trap.sprung

    def helm(self, *words: object, fault: str = "") -> str:
        """Returns the error, if any."""
        return error_of(self.run(["helm", *words, "-n", self.site.namespace], fault)[0])

    def paste(self, words: list[str], fault: str) -> None:
        if self.result.problems:
            return
        self.result.tally["printed commands that were pasted"] += 1
        if words[0] == str(PROGRAM):
            self.run_ours(words[1:], fault)
            return
        before, self.last, self.vouched_for_objects = self.state, None, False
        self.run([*words], fault)
        self.result.problems += judge_pasted(before, self.state)

    def our_command(self, words: list[str]) -> list[object]:
        flags = [["--yes"], ["--stale-after", "0s"], ["--timeout", "20s"]]
        flags += [["-o", "json"]] * (words[0] not in HELMS_VERBS)
        flags += [["--settle", "0s"]] * (words[0] != "unlock")
        queues = words[0] in (*HELMS_VERBS, "unlock")
        flags += [["--queue-timeout", "5s"]] * queues
        flags += [["--no-wait"]] * (not queues and "wait" not in self.walk.ingredients)
        flags += [["--repo", str(self.charts)]] * (words[0] == "apply")
        # A printed command has some of them already.
        return [PROGRAM, *words, *(word for flag in flags if flag[0] not in words for word in flag)]

    def run_ours(self, words: list[str], fault: str) -> None:
        before, base, faults, command = self.state, self.base, self.faults_in_a_row, self.our_command(words)
        # Their output is Helm's, so their plan is asked for first.
        is_helms = words[0] in HELMS_VERBS
        plan = self.user.call(*command, "--dry-run", "-o", "json", code=None).out if is_helms else ""
        run, struck = self.run(command, fault)
        self.result.said = run.err + (plan or run.out)
        self.report = report = {} if struck == "kill" or run.code < 0 else json.loads(plan or run.out)
        self.printed = commands_to_paste(report)
        self.blockers = {each["id"] for each in report.get("findings", []) if each["severity"] == "blocker"}
        self.last = case = Case(
            before, self.state, words[0], run.code, struck,
            target=words[2][-9:-4] if words[0] in ("install", "upgrade")
            else "".join(values_of(words, "--target")).rpartition("=")[2],
            base=base, renders_alike=self.recipe.renders_alike(),
            listed={name.replace(f" {self.site.namespace}/", " ") for release in report.get("releases", [])
                    for name in (release.get("changes") or {}).get("removed", [])},
            allowed={name.rpartition("/")[2] for name in values_of(words, "--allow-deletion", "--allow-crd-deletion")})
        self.result.problems += judge(case)
        has_changed = before.stamps() != self.state.stamps()
        if has_changed:
            self.vouched_for_objects = run.code == 0 and case.has_deployed
        self.count(case, faults)
        self.result.tally["runs of ours in which Helm's clean-up was kept from data"] += "[data-kept]" in run.err
        # Like Helm, these change the release each time.
        if run.code == 0 and has_changed and not is_helms and not self.result.problems:
            self.result.tally["second runs"] += 1
            again, _ = self.run(command)
            self.result.problems += judge_second_run(case.after, self.state, again.code)

    def count(self, case: Case, faults_before: int) -> None:
        tally = self.result.tally
        ending = "killed" if case.fault == "kill" else f"exit {case.code}"
        tally[f"runs of ours: {ending}{' with no fault' * (case.code == 5 and not case.fault)}"] += 1
        if case.code == 0:
            was_unfinished = case.before.status() not in ("deployed", "uninstalled")
            tally["runs of ours: exit 0, after an unfinished revision"] += was_unfinished
            tally["runs of ours: exit 0, after two faults with nothing deployed between"] += faults_before >= 2
            tally["runs of ours: exit 0, with the objects compared"] += case.has_deployed

    def try_plain_helm(self) -> None:
        """This spoils the history, so it comes last."""
        records = self.state.records
        version = int(records[-1].version.partition(".")[0])
        (path := self.user.home / "next.tgz").write_bytes(self.recipe.chart(version, called=9).archive)
        self.result.tally["plain upgrades at the end"] += 1
        self.result.problems += judge_upgrade(self.helm("upgrade", "app", path, "--disable-openapi-validation"),
                                              self.vouched_for_objects)
        # Every revision was judged by its manifest. One is really gone back to: mostly that of a bare rollback.
        dice = random.Random(str(self.walk))
        goal = records[-2] if records[1:] and dice.random() < 0.6 else dice.choice(records)
        if not self.helm("rollback", "app", goal.number, "--no-hooks"):
            self.result.tally["plain rollbacks at the end"] += 1
            self.result.problems += judge_rollback(goal, self.state)
