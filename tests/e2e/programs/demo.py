"""The incident and its cure, for scripts/demo."""

import shutil
import signal
import sys
import tempfile
from pathlib import Path

from harness.basics import PROGRAM, ROOT
from harness.charts import app
from harness.control_plane import ControlPlane
from harness.server import Server
from harness.stage import Stage
from harness.user import User, finish


def show(user: User, *arguments: str) -> None:
    print(f"\n$ helm-reconcile {' '.join(arguments)}", flush=True)
    process = user.spawn(["helm-reconcile", *arguments], stdout=None, stderr=None)
    try:
        finish(process)
    finally:
        process.terminate()
        process.wait()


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
    print("\n==> The control plane is gone.")


if __name__ == "__main__":
    main()
