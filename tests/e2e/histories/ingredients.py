"""What the three versions of a walk's chart are made of."""

from dataclasses import dataclass, field

import yaml

from differential import catalogue
from differential.catalogue import NAME, Change, claim, config_map, deployment, hook, job, pod
from harness import charts
from harness.api import Json

VERSIONS = (1, 2, 3)
# Every chart has a ConfigMap of this name, which holds the chart's version.
MARKER = "marker"
# One for all walks, since a new CRD costs the API server more than a whole walk.
GADGETS = charts.crd("Gadget")
# The images that the kubelet holds back, by the place of the fault.
HANGING = {"hook": "example.test/hook:{}", "wait": "example.test/slow:{}"}


@dataclass(frozen=True)
class Ingredient:
    versions: tuple[list[Json], ...]
    # For what others create and patch.
    change: Change = Change([], [])


def with_env(version: int, **more: str) -> list[Json]:
    env = [{"name": name, "value": value} for name, value in ({"ALWAYS": "set"} | more).items()]
    return [deployment(template=pod(image=f"example.test/app:{version}", env=env))]


def gadget(**spec: Json) -> list[Json]:
    return [charts.thing("example.test/v1", "Gadget", NAME, spec={"colour": "red"} | spec)]


def stateful_set(replicas: int, size: str = "1Gi", **retention: str) -> list[Json]:
    made = catalogue.stateful_set(replicas=replicas, size=size, **retention)
    if not retention:
        del made["spec"]["persistentVolumeClaimRetentionPolicy"]
    return [made]


def hooks(when: str) -> Ingredient:
    events = ",".join(f"{when}-{verb}" for verb in ("install", "upgrade", "rollback"))
    return Ingredient(([hook(config_map(), events=events)],) * len(VERSIONS))


OWN = {
    "env": Ingredient((with_env(1), with_env(2, ONLY="2"), with_env(3))),
    "gadget": Ingredient((gadget(size=1), gadget(size=2, extra=True), gadget(size=1))),
    "set": Ingredient((stateful_set(1), stateful_set(3, whenScaled="Delete"), stateful_set(1))),
    # It must be deleted to change, and the new one takes over its pods.
    "regrown-set": Ingredient((stateful_set(2), *[stateful_set(1, "2Gi", whenScaled="Delete")] * 2)),
    # It comes back over the claim that it has left.
    "doomed-set": Ingredient((stateful_set(1), [], stateful_set(2, whenDeleted="Delete"))),
    "slow": Ingredient(tuple([deployment(replicas=1, template=pod(image=HANGING["wait"].format(version)))]
                             for version in VERSIONS)),
    "job-hook": Ingredient(tuple([hook(job(image=HANGING["hook"].format(version)))] for version in VERSIONS)),
    "claim": Ingredient(([], [claim()], [])),
    "own-maps": Ingredient(tuple([config_map(f"{NAME}-{version}")] for version in VERSIONS)),
    # A second release may take this object over.
    "shared": Ingredient(([config_map()], [], [hook(config_map())])),
    "pre-hook": hooks("pre"),
    "post-hook": hooks("post"),
}


def is_usable(name: str, change: Change) -> bool:
    """Large charts and the deletion of a namespace take seconds. What never installs leaves no history."""
    if "large" in name or "namespace" in name:
        return False
    return name not in catalogue.REFUSED or change.refusal == "field-immutable" or name in (
        "invalid-key", "invalid-port", "hook-left-in-the-way", "foreign-object", "other-releases-object")


CHANGES = [name for name, change in catalogue.CATALOGUE.items() if is_usable(name, change)]
# These are refused with a command to paste.
CURABLE = [name for name in CHANGES if name in catalogue.DESTRUCTIVE] + [
    "selector-changed", "job-image", "claim-template-grown", "service-made-headless", "foreign-object"]
# Which versions have a change's old objects, and which its new ones.
SHAPES = ("onn", "ono", "oon")


def find(name: str) -> Ingredient:
    """One of ours, or a change with its shape, as in "claim-added:ono"."""
    if name in OWN:
        return OWN[name]
    change_name, _, shape = name.partition(":")
    change = catalogue.CATALOGUE[change_name]
    return Ingredient(tuple(change.old if letter == "o" else change.new for letter in shape), change)


@dataclass(frozen=True)
class Recipe:
    names: tuple[str, ...]
    # Ends the name of each object, so that no two walks share one.
    tag: str
    # An owner's marks: on the chart, and on each object.
    annotations: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    def marked(self, obj: Json) -> Json:
        return charts.labelled(obj, self.labels) if self.labels else obj

    def text(self, name: str, obj: Json) -> str:
        text = obj if isinstance(obj, str) else yaml.dump(obj, width=999)
        return text.replace(NAME, name.partition(":")[0] + self.tag)

    def templates(self, version: int) -> list[str]:
        return [self.text(name, self.marked(each)) for name in self.names for each in find(name).versions[version - 1]]

    def renders_alike(self) -> bool:
        return not any("{{" in each for version in VERSIONS for each in self.templates(version))

    def chart(self, version: int, called: int = 0) -> charts.Chart:
        full = f"{called or version}.0.0"
        about = {"annotations": self.annotations} if self.annotations else {}
        marker = self.marked(charts.config_map(MARKER, version=full))
        return charts.pack("app", full, [marker, *self.templates(version)], **about)

    def by_others(self, part: str) -> list[Json]:
        return [yaml.safe_load(self.text(name, each))
                for name in self.names for each in getattr(find(name).change, part)]

    def neighbour(self) -> charts.Chart:
        return charts.pack("other", "1.0.0", [config_map("shared" + self.tag, "the other release's")])
