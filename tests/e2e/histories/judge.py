"""Judges one run of ours by the cluster before and after it. Of its report, only the list of deletions counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.api import Json

from .ingredients import MARKER
from .state import Path, Record, State, annotation, fields, release_of

# The server puts these back when they are removed.
DEFAULTS = [("type", "ClusterIP"), ("type", "RollingUpdate"), ("type", "Opaque"), ("whenScaled", "Retain"),
            ("whenDeleted", "Retain")]
NO_STATE = State({}, [])


@dataclass(frozen=True)
class Problem:
    check: str
    detail: str


@dataclass(frozen=True)
class Case:
    before: State
    after: State
    verb: str = "repair"
    code: int = 0
    # The kind of fault that struck: "kill", "hook", "hang" or none.
    fault: str = ""
    target: str = ""
    listed: set[str] = field(default_factory=set)
    # Names that a flag lets go.
    allowed: set[str] = field(default_factory=set)
    # The cluster just after the last revision that was deployed, or uninstalled, before the run.
    base: State = NO_STATE
    # Whether each version of the chart has one manifest.
    renders_alike: bool = True

    @property
    def has_deployed(self) -> bool:
        """Only then does a run vouch for the objects."""
        return self.after.status() == "deployed" and all(
            each.uid != self.after.records[-1].uid or each.status != "deployed" for each in self.before.records)

    @property
    def vouches_for_history(self) -> bool:
        """An `undo` with nothing to undo says nothing about what someone else has left."""
        return self.code == 0 and not self.after.status().startswith("uninstall") and (
            self.verb != "undo" or self.before.records != self.after.records)

    def gone(self) -> dict[str, Json]:
        uids = {each["metadata"]["uid"] for each in self.after.objects.values()}
        return {name: each for name, each in self.before.objects.items() if each["metadata"]["uid"] not in uids}

    def deployed_before(self) -> list[Record]:
        return self.base.records[-1:] if self.base.status() == "deployed" else []

    def since(self) -> list[Record]:
        """The revisions whose leavings the run must clear: the last deployed one, and all after it."""
        known = {each.uid for each in self.base.records}
        return self.deployed_before() + [each for each in self.before.records + self.after.records
                                         if each.uid not in known]


def dotted(path: Path) -> str:
    return ".".join(path)


def exit_code(case: Case) -> Iterator[str]:
    # Helm's own error for a release or a revision that does not exist.
    may_err = case.fault or case.verb == "rollback" or (case.verb == "uninstall" and not case.before.records)
    if case.fault != "kill" and case.code not in (0, 3, 4, 5) and not (case.code == 1 and may_err):
        yield f"exit {case.code}"


def lost_data(case: Case) -> Iterator[str]:
    """However the run has ended, and whoever has sent the deletion."""
    for name, each in case.gone().items():
        if case.before.holds_data(each) and each["metadata"]["name"] not in case.allowed:
            yield f"{name} was deleted"


def other_release(case: Case) -> Iterator[str]:
    before, after = case.before.stamps(), case.after.stamps()
    for name, each in case.before.objects.items():
        is_theirs = release_of(each) == "other" or " sh.helm.release.v1.other." in name
        if is_theirs and before[name] != after.get(name):
            yield f"{name} was changed or deleted"


def false_record(case: Case) -> Iterator[str]:
    """Also right after a kill."""
    known = case.before.records + case.after.records
    for each in case.after.records:
        if any(other.objects != each.objects for other in known
               if other.uid == each.uid or (case.renders_alike and other.version == each.version)):
            yield f"{each} has a manifest that its chart does not give"
        if each.label != each.status:
            yield f"{each} has the label {each.label}"
        marked = each.objects.get(f"ConfigMap {MARKER}", {}).get("data", {}).get("version")
        if marked != each.version:
            yield f"{each} has the manifest of {marked or 'no version'}"


def unlisted_deletion(case: Case) -> Iterator[str]:
    gone = case.gone()
    groups = {each["spec"]["group"] for each in gone.values() if each["kind"] == "CustomResourceDefinition"}
    for name, each in gone.items():
        if name not in case.listed and each["apiVersion"].partition("/")[0] not in groups:
            yield f"{name} was deleted"


def unfinished(case: Case) -> Iterator[str]:
    if not case.vouches_for_history:
        return
    status, deployed = case.after.status(), [each for each in case.after.records if each.status == "deployed"]
    if status.startswith("pending") or (case.has_deployed and len(deployed) > 1) \
            or (case.target and (status, case.after.records[-1].version) != ("deployed", case.target)):
        yield f"the history is {case.after.history()}"


def wrong_object(case: Case) -> Iterator[str]:
    for name, wanted in case.after.records[-1].objects.items():
        if name not in case.after.objects:
            yield f"{name} is missing"
            continue
        live = fields(case.after.objects[name])
        for path, value in fields(wanted).items():
            if live.get(path) != value and not helm_overlooks(case, name, path, value):
                yield f"{name} has {dotted(path)} = {live.get(path)}, not {value}"


def helm_overlooks(case: Case, name: str, path: Path, value: Json) -> bool:
    """In a custom object, Helm writes only the fields that differ between revisions."""
    old = case.before.objects.get(name)
    return bool(old) and "example.test/" in case.after.objects[name]["apiVersion"] \
        and fields(old).get(path) == fields(case.after.objects[name]).get(path) \
        and all(fields(each.objects[name]).get(path) == value for each in case.since() if name in each.objects)


def leftover(case: Case) -> Iterator[str]:
    goal = case.after.records[-1].objects
    hooks = {name for each in case.since() for name in each.hooks}
    deployed = {name: each for record in case.deployed_before() for name, each in record.objects.items()}
    for record in case.since():
        for name, made in record.objects.items():
            if not (live := case.after.objects.get(name)):
                continue
            # What was there beside the deployed revision, plain Helm had left.
            older = case.base.objects.get(name)
            if name in goal:
                excused = fields(older).items() if older else []
                own = fields(deployed[name]) if name in deployed else {}
                wanted, has = fields(goal[name]), fields(live)
                for path, value in fields(made).items():
                    if path not in wanted and has.get(path) == value and (path[-1], value) not in DEFAULTS \
                            and (path in own or (path, value) not in excused):
                        yield f"{name} still has {dotted(path)} = {value}"
            elif release_of(live) == "app" and name not in hooks and not may_stay(case.after, live, made) \
                    and (name in deployed or not (older or may_be_a_loss(live))):
                yield f"{name} is still there"


def may_be_a_loss(live: Json) -> bool:
    """Of what only an unfinished attempt has made, Helm leaves all, and we leave these."""
    return live["kind"] == "Secret" or "." in live["apiVersion"].replace(".k8s.io/", "/")


def may_stay(state: State, live: Json, made: Json) -> bool:
    return state.holds_data(live) or state.owns_data(live) \
        or any(annotation(each, "helm.sh/resource-policy") == "keep" for each in (live, made))


def judge(case: Case) -> list[Problem]:
    checks = [exit_code, lost_data, other_release, false_record]
    if case.code == 0:
        # As in Helm, `install --replace` compares with no earlier revision.
        checks += [unlisted_deletion, unfinished, *[wrong_object] * case.has_deployed,
                   *[leftover] * (case.has_deployed and case.verb != "install")]
    return list(dict.fromkeys(Problem(check.__name__.replace("_", "-"), detail)
                              for check in checks for detail in check(case)))


def judge_pasted(before: State, after: State) -> list[Problem]:
    """For a printed command that is not ours."""
    return [Problem("lost-data", detail) for detail in lost_data(Case(before, after))]


def judge_second_run(before: State, after: State, code: int) -> list[Problem]:
    old, new = before.stamps(), after.stamps()
    details = [f"{name} changed" for name in old | new if old.get(name) != new.get(name)]
    return [Problem("second-run", detail) for detail in details + [f"exit {code}"] * (code not in (0, 3))]


def judge_dead_end(blockers: set[str], state: State) -> list[Problem]:
    """For advice that has not led to a working release. Only a person can give up data, or change a chart."""
    choices = {"data-deletion", "crd-deletion", "field-immutable", "write-rejected", "ownership-conflict",
               "hook-left-over"}
    return [] if blockers and blockers <= choices else [
        Problem("no-way-out", f"{state.history()}, with the blockers {sorted(blockers)}")]


def judge_upgrade(error: str, vouched_for_objects: bool) -> list[Problem]:
    """For a plain upgrade to the objects that the release already has."""
    is_history = re.search("another operation|no deployed releases|release: already exists", error)
    # A chart whose hook stays after its success fails on every second upgrade.
    is_old_hook = re.search("(?i)hook-left-in-the-way.*(already exists|immutable)", error)
    is_ours = is_history or (vouched_for_objects and not is_old_hook)
    return [Problem("plain-upgrade", error)] if error and is_ours else []


def judge_rollback(goal: Record, after: State) -> list[Problem]:
    """For a plain rollback that has succeeded."""
    live = after.objects.get(f"ConfigMap {MARKER}", {}).get("data", {}).get("version")
    return [] if live == goal.version else [Problem("plain-rollback", f"going back to {goal} gives {live}")]
