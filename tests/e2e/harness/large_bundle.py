"""A support bundle of any size, for the benchmark."""

import json
import zipfile
from pathlib import Path

from . import charts, dumps
from .api import Json

FILE_SIZE = 2_000_000
# Of every 20 files of that size. `doctor` reads the first two sorts, and skips the others.
SHARES = {"pods": 2, "upgrade's logs": 2, "other objects": 3, "other logs": 13}


def running_pod() -> Json:
    """About 7 kB of YAML, as in a real bundle."""
    variables = [f"VARIABLE_{number}" for number in range(30)]
    pod = charts.unattended_pod("pod-NUMBER")
    pod["metadata"] |= {"namespace": "NAMESPACE", "managedFields": [{"fieldsV1": {
        f"k:{json.dumps({'name': name})}": {".": {}, "f:name": {}, "f:value": {}} for name in variables}}]}
    pod["spec"]["containers"][0]["env"] = [{"name": name, "value": "a value of the usual length"} for name in variables]
    return pod | {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


def write_large_bundle(path: Path, size: int) -> None:
    head, _, rest = dumps.list_file([running_pod()]).partition("items:\n")
    pod = rest.removesuffix("kind: List\n")
    pods = "".join(pod.replace("NUMBER", str(number)) for number in range(FILE_SIZE // len(pod)))
    objects = f"{head}items:\n{pods}kind: List\n"
    log = dumps.log_file("".join(f"Current state: WaitApplied, Current generation: {number}\n"
                                 for number in range(FILE_SIZE // 80)))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for sort, share in SHARES.items():
            for number in range(size * share // 20 // FILE_SIZE):
                namespace = f"namespace-{number}"
                name = {"pods": dumps.path_of("v1", "pods", namespace),
                        "upgrade's logs": f"logs/harvester-system/up-pre-drain-{number}/apply.log",
                        "other objects": dumps.path_of("apps/v1", "replicasets", namespace),
                        "other logs": f"logs/{namespace}/pod/main.log"}[sort]
                archive.writestr(name, log if name.endswith(".log") else objects.replace("NAMESPACE", namespace))
