"""The incident and its cure, and a pipeline that is cancelled and then refused, for scripts/demo."""

import shutil
import signal
import sys
import tempfile
import threading
from pathlib import Path

import yaml

from harness.basics import PROGRAM, ROOT
from harness.charts import app, claim, deployment, pack
from harness.control_plane import ControlPlane
from harness.server import Server
from harness.stage import Stage
from harness.user import User, finish


def show(user: User, *arguments: str, code: int = 0) -> None:
    print(f"\n$ helm-reconcile {' '.join(arguments)}", flush=True)
    process = user.spawn(["helm-reconcile", *arguments], stdout=None, stderr=None)
    try:
        finish(process, code)
    finally:
        process.terminate()
        process.wait()


def show_a_pipeline(stage: Stage) -> None:
    data = "{{ if .Values.persistence.enabled }}\n" + yaml.dump(claim("web-data")) + "{{ end }}"
    chart = pack("web", "1.0.0", [deployment("web"), data], {"persistence": {"enabled": True}})
    line = ("upgrade", "--install", "web", stage.file_of(chart).name, "-n", "apps")
    print("\n==> A pipeline installs a release", flush=True)
    show(stage.user, *line)

    print("\n==> The next one is cancelled while it waits for an image that does not exist", flush=True)
    stage.kubelet.hold("typo")
    threading.Thread(target=lambda: (stage.await_stuck_pod("typo"), stage.user.started[-1].terminate())).start()
    show(stage.user, *line, "--set", "image.tag=typo", "--wait", code=5)

    print("\n==> The third would delete a claim", flush=True)
    show(stage.user, *line, "--set", "persistence.enabled=false", code=3)

    print("\n==> The fourth is right, and nothing is in its way", flush=True)
    show(stage.user, *line, "--set", "image.tag=v1.0.1")


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    print("==> Starting a control plane and a chart server on loopback", flush=True)
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-demo-") as folder, \
            ControlPlane(Path(folder)) as plane, Server() as repository:
        user = User(Path(folder) / "home")
        print("==> Installing three sample charts at their release candidates", flush=True)
        stage = Stage(plane, repository, user, "helm3")
        stage.install_candidates("--set", "apiServerURL=https://rancher.example.test")
        shutil.copy(ROOT / "manifests/targets/harvester-v1.5.0.yaml", user.home)
        (user.home / "bin/helm-reconcile").symlink_to(PROGRAM)
        targets = ("-f", "harvester-v1.5.0.yaml")
        show(user, "status", *targets)
        show(user, "plan", *targets, "--repo", repository.url)
        show(user, "apply", *targets, "--repo", repository.url, "--yes")
        show(user, "status", *targets)

        print("\n==> Killing a Helm in the middle of another release's upgrade", flush=True)
        stage.install(app(1))
        stage.abandon(app(2))
        show(user, "repair", "--stale-after", "0s", "--yes")
        show_a_pipeline(stage)
    print("\n==> The control plane is gone.")


if __name__ == "__main__":
    main()
