"""What the API server holds of one walk: its objects, and Helm's records."""

import base64
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from harness.api import Json

# By title, as in "ConfigMap marker".
Objects = dict[str, Json]
Path = tuple[str, ...]


def title(obj: Json) -> str:
    return f"{obj['kind']} {obj['metadata']['name']}"


def annotation(obj: Json, name: str) -> str:
    return str((obj["metadata"].get("annotations") or {}).get(name, ""))


def release_of(obj: Json) -> str:
    return annotation(obj, "meta.helm.sh/release-name")


@functools.lru_cache(maxsize=64)
def objects_in(manifest: str) -> Objects:
    found = []
    for each in filter(None, yaml.load_all(manifest, getattr(yaml, "CSafeLoader", yaml.SafeLoader))):
        kind = {"apiVersion": each["apiVersion"], "kind": each["kind"].removesuffix("List")}
        found += [kind | item for item in each["items"]] if each["kind"].endswith("List") else [each]
    return {title(each): each for each in found}


def leaves(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, (*path, key))
    elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
        for index, each in enumerate(value):
            yield from leaves(each, (*path, each.get("name", str(index))))
    elif isinstance(value, float):  # Only quantities are, and the server spells them so.
        yield path, f"{round(value * 1000)}m"
    elif value is not None:
        yield path, value


def fields(obj: Json) -> dict[Path, Json]:
    """Those that a chart can set. An entry of a list goes by its name, if it has one."""
    body = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind", "status", "stringData")}
    if obj.get("stringData"):  # The server moves it.
        body["data"] = (obj.get("data") or {}) | {
            key: base64.b64encode(str(text).encode()).decode() for key, text in obj["stringData"].items()}
    return dict(leaves(body | {"metadata": {key: obj["metadata"].get(key) for key in ("labels", "annotations")}}))


@dataclass(frozen=True)
class Record:
    number: int
    status: str
    version: str
    objects: Objects
    hooks: frozenset[str] = frozenset()
    label: str = ""  # The status according to the Secret's label.
    uid: str = ""
    written: str = ""  # Its resourceVersion.

    def __str__(self) -> str:
        return f"{self.number}:{self.status}({self.version})"


@dataclass(frozen=True)
class State:
    objects: Objects
    # Oldest first.
    records: list[Record]

    def history(self) -> str:
        return " ".join(map(str, self.records)) or "no records"

    def status(self) -> str:
        return self.records[-1].status if self.records else "uninstalled"

    def stamps(self) -> dict[str, object]:
        """Change with any write, except a controller's to a status."""
        return {f"revision {each.number}": each.written for each in self.records} | {
            name: (each["metadata"]["uid"], fields(each)) for name, each in self.objects.items()}

    def holds_data(self, obj: Json) -> bool:
        if obj["kind"] == "CustomResourceDefinition":
            return any(each["apiVersion"].startswith(obj["spec"]["group"] + "/") for each in self.objects.values())
        return obj["kind"] in ("PersistentVolume", "PersistentVolumeClaim")

    def owns_data(self, obj: Json) -> bool:
        return any(owner["uid"] == obj["metadata"]["uid"] for each in self.objects.values() if self.holds_data(each)
                   for owner in each["metadata"].get("ownerReferences", []))
