"""Takes a pair of released charts through our commands. The plain Helm, on a twin cluster, says what is right."""

import difflib
import json
import re
from dataclasses import dataclass

from harness.proxy import Proxy
from harness.user import Run
from histories.trap import Trap

from .released import ReleasedPair
from .released_site import Objects, Site, open_site

IN_A_HURRY = ("--yes", "--settle", "0s", "--timeout", "1m")
ONE_WAY = ("rancher", "harvester", "longhorn")


@dataclass(frozen=True)
class Twin:
    """What the plain Helm makes of the pair."""

    kinds: set[tuple[str, str]]
    older: Objects
    newer: Objects
    rolled_back: Objects
    # Why a rollback must be refused, if so.
    harm: str
    # The chart that Helm cannot upgrade, if any.
    failing: str
    # Those that Helm cannot even try before their earlier charts are upgraded.
    dependent: set[str]


def ask_helm(pair: ReleasedPair, helm: str) -> Twin:
    with open_site(pair, helm) as site:
        older = site.objects(site.kinds())
        dependent = {chart for chart in pair.charts[1:] if
                     site.user.call("helm", *site.upgrade_line(chart), "--dry-run=server", code=None).code != 0}
        failing = site.upgrade()
        kinds = site.kinds()
        newer = site.objects(kinds)
        error = "" if failing else site.roll_back()
        rolled_back = site.objects(kinds)
    return Twin(kinds, older, newer, rolled_back, error or data_lost(newer, rolled_back), failing, dependent)


def crds_in(objects: Objects, release: str) -> set[str]:
    return {key[1] for key, each in objects.items() if key[0] == release and each["kind"] == "CustomResourceDefinition"}


def images_in(objects: Objects, release: str) -> set[str]:
    text = json.dumps([each for key, each in objects.items() if key[0] == release])
    return set(re.findall(r'"image": "([^"]+)', text))


def data_lost(before: Objects, after: Objects) -> str:
    in_use = {each["kind"] for each in before.values()}
    lost = [name for (release, name), each in before.items() if (release, name) not in after and (
        each["kind"] in ("Namespace", "PersistentVolume", "PersistentVolumeClaim")
        or each["kind"] == "CustomResourceDefinition" and each["spec"]["names"]["kind"] in in_use)]
    return f"Helm deletes {', '.join(lost)}" if lost else ""


def blockers_in(run: Run) -> set[str]:
    return set(re.findall(r"(?m)^Blocker: .*\[(.+)\]$", run.err))


def differences(ours: Objects, helms: Objects) -> str:
    def lines(objects: Objects, key: tuple[str, str]) -> list[str]:
        return json.dumps(objects[key], indent=1, sort_keys=True).splitlines() if key in objects else []

    return "\n".join(line for key in sorted({*ours, *helms}) if ours.get(key) != helms.get(key) for line in list(
        difflib.unified_diff(lines(helms, key), lines(ours, key), f"Helm's {key[1]}", "ours", lineterm=""))[:20])


class Trial:
    def __init__(self, site: Site, twin: Twin) -> None:
        self.site, self.twin, self.pair, self.user = site, twin, site.pair, site.user
        self.targets = ["--repo", site.repository(), *(f"--target={site.namespace}/{chart}={self.pair.newer}"
                                                       for chart in self.pair.charts)]
        # What was refused or warned of, each time for a reason that the twin has shown.
        self.remarks: list[str] = []

    def play(self) -> list[str]:
        if self.twin.failing:
            self.expect_refusal(self.twin.failing)
            return self.remarks
        self.plan()
        self.apply()
        self.undo()
        for chart in self.pair.charts:
            self.kill_upgrade(chart)
            self.repair(chart)
            self.upgrade(chart)
        self.expect("upgrade", self.pair.newer, self.twin.newer)
        assert not (chart := self.site.upgrade()), f"at the end, the plain Helm cannot upgrade {chart}"
        return self.remarks

    def expect_refusal(self, chart: str) -> None:
        for command in (["apply", *self.targets, *IN_A_HURRY], self.site.upgrade_line(chart)):
            run = self.user.run(*command, code=None)
            assert run.code in (3, 5) and blockers_in(run), f"Helm fails on {chart}, and we say:\n{run.words}"
            assert len(self.site.records(chart)) == 1, f"a refused {command[0]} has left a revision of {chart}"
            blockers = ", ".join(sorted(blockers_in(run)))
            self.remarks.append(f"{command[0]} is refused with {blockers}: Helm fails on {chart}")

    def plan(self) -> None:
        plane = self.site.plane
        planner = self.user.write("planner", plane.config(user={"token": plane.tokens["planner"]}))
        plan = self.user.ask("plan", *self.targets, "--kubeconfig", planner)
        self.expect_true_warnings("plan", plan)
        assert plane.dry_writes("planner") and not plane.real_writes("planner"), "plan must make only dry runs"
        listed = {(each["name"], name.replace(f" {self.site.namespace}/", " "))
                  for each in plan.json["releases"] for name in each["changes"]["removed"]}
        unseen = {each["subject"].partition("/")[2] for each in plan.json["findings"]
                  if each["id"] == "check-not-run" and "changes are not shown" in each["message"]}
        deleted = {key for key in self.twin.older if key not in self.twin.newer and key[0] not in unseen}
        assert listed == deleted, f"plan lists {sorted(listed)} as deleted, and Helm deletes {sorted(deleted)}"

    def apply(self) -> None:
        self.expect_true_warnings("apply", self.user.ask("apply", *self.targets, *IN_A_HURRY))
        self.expect("apply", self.pair.newer, self.twin.newer)

    def undo(self) -> None:
        run = self.user.ask("undo", *IN_A_HURRY, code=3 if self.twin.harm else 0)
        if self.twin.harm:
            self.expect("a refused undo", self.pair.newer, self.twin.newer)
            self.remarks.append(f"undo is refused with {', '.join(sorted(blockers_in(run)))}: {self.twin.harm}")
            assert not (error := self.site.roll_back()), error
        else:
            self.expect_true_warnings("undo", run)
        self.expect("undo", self.pair.older, self.twin.rolled_back)

    def kill_upgrade(self, chart: str) -> None:
        """Just before it records its success, when all objects are the newer chart's."""
        with Proxy(self.site.plane, self.user.home) as proxy:
            with proxy.guard:
                helm = self.user.spawn(["helm", *self.site.upgrade_line(chart), "--kubeconfig", proxy.kubeconfig])
                trap = Trap("kill@success", helm)
                proxy.fail(trap.refuses, times=-1)
            helm.communicate(timeout=150)
            trap.drain()
        assert "in progress" in self.user.call("helm", *self.site.upgrade_line(chart), code=1).words

    def repair(self, chart: str) -> None:
        line = ["repair", chart, "-n", self.site.namespace, "--stale-after", "0s", *IN_A_HURRY]
        if chart in ONE_WAY:
            assert blockers_in(self.user.run(*line, code=3)) == {"rollback-downgrades"}
            self.remarks.append(f"repair needs --allow-downgrade: the makers of {chart} support no way back")
            line.append("--allow-downgrade")
        run = self.user.ask(*line)
        self.expect_true_warnings("repair", run)
        self.expect("repair", self.pair.older, self.twin.rolled_back, chart)

    def upgrade(self, chart: str) -> None:
        self.expect_true_warnings("upgrade", self.user.ask(*self.site.upgrade_line(chart), "--dry-run"))
        self.user.run(*self.site.upgrade_line(chart))
        self.site.await_crds()

    def expect(self, command: str, version: str, wanted: Objects, *only: str) -> None:
        def chosen(objects: Objects) -> Objects:
            return {key: each for key, each in objects.items() if key[0] in charts}

        charts = only or self.pair.charts
        for chart in charts:
            assert (found := self.site.deployed(chart)) == version, f"after {command}, {chart} is at {found}"
        text = differences(chosen(self.site.objects(self.twin.kinds)), chosen(wanted))
        assert not text, f"after {command}, the objects differ from the plain Helm's:\n{text}"

    def expect_true_warnings(self, command: str, run: Run) -> None:
        twin = self.twin
        before, after = (twin.newer, twin.rolled_back) if command in ("undo", "repair") else (twin.older, twin.newer)
        for each in run.json["findings"]:
            chart = each["subject"].partition("/")[2]
            is_true = {
                "check-not-run": lambda: chart in twin.dependent and command in ("plan", "apply"),
                "crd-deletion": lambda: crds_in(before, chart) - crds_in(after, chart),
                "crd-field-pruned": lambda: any(before[key] != after.get(key) for key in before
                                                if key[0] == chart and key[1] + " " in each["message"]),
                "kube-version": lambda: not self.site.is_made_for_this_kubernetes(chart),
                "rollback-downgrades": lambda: images_in(before, chart) - images_in(after, chart),
            }.get(each["id"], lambda: False)
            if each["severity"] == "warning":
                assert is_true(), f"{command} gives a needless warning: {each}"
                self.remarks.append(f"{command} warns of {each['id']} for {chart}")


def play(pair: ReleasedPair, helm: str) -> list[str]:
    """Returns its remarks. A disagreement is an AssertionError."""
    twin = ask_helm(pair, helm)
    with open_site(pair, helm) as site:
        return Trial(site, twin).play()
