"""Saves what a released program writes, for test_released.py. See tests/released/README.md."""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from harness.api import Json
from harness.basics import ROOT
from harness.control_plane import ControlPlane
from harness.interface import flags_of, json_fields_of
from harness.server import Server
from harness.stage import NAMESPACES, Stage
from harness.user import User, finish

TARGETS = ("-f", ROOT / "manifests/targets/harvester-v1.5.0.yaml")
FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"
SETTINGS = {"apiServerURL": "https://rancher.example.test/?a=b&c", "apiServerCA": "LS0tLS1C+/=="}


def save(path: Path, content: Json) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n")


def without_server_fields(item: Json, kind: str) -> Json:
    metadata = {key: value for key, value in item["metadata"].items()
                if key in ("name", "namespace", "labels", "annotations")}
    return item | {"apiVersion": "v1", "kind": kind, "metadata": metadata}


def save_stored_formats(stage: Stage, folder: Path) -> None:
    stage.install_candidates()
    stage.run("bundle", *TARGETS, folder / "bundle.tar")
    with tarfile.open(folder / "bundle.tar") as bundle:
        bundle.extract("targets.yaml", folder)
    shutil.copytree(stage.user.cache.parent, folder / "cache")

    config = json.loads(stage.api.get(FLEET_CONFIG)["data"]["config"]) | SETTINGS
    stage.api.send("PATCH", FLEET_CONFIG, {"data": {"config": json.dumps(config)}})
    stage.kubelet.hold("fleet:v0.12.0")
    apply = stage.user.start("apply", "--yes", *TARGETS)
    stage.await_stuck_pod("fleet:v0.12.0")
    save(folder / "fleet-settings.json", without_server_fields(stage.api.get(FLEET_CONFIG), "ConfigMap"))
    stage.kubelet.release()
    finish(apply)
    save(folder / "helm-records.json", [
        without_server_fields(stage.api.get(stage.record_path(release, number)), "Secret")
        for release in NAMESPACES for number in (1, 2)])


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, ControlPlane(Path(scratch)) as plane, Server() as repository:
        stage = Stage(plane, repository, User(Path(scratch) / "first"), "helm3")
        save_stored_formats(stage, folder)
        stage.wipe()
        stage = Stage(plane, repository, User(Path(scratch) / "second"), "helm4")
        save(folder / "flags.json", flags_of(stage.user))
        save(folder / "json-fields.json", json_fields_of(stage))


if __name__ == "__main__":
    main()
