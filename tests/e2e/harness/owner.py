"""What the stand-ins for the controllers that run Helm have in common.

A stand-in may leave fields out, but writes none that the real controller does not write."""

import base64
import contextlib
import gzip
import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from typing import Self

from .api import Api, ApiError, Json
from .basics import tool, wait_until
from .charts import Chart, crd, pod_template
from .control_plane import ControlPlane
from .kubelet import TROUBLES
from .stage import CRDS, Stage, decode
from .user import Run, User, finish


class Killed(Exception):
    """The owner's Helm was killed, and the process around it too."""


def moment(ago: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - ago))


def running(ago: float = 0) -> Json:
    return {"running": {"startedAt": moment(ago)}}


def container_status(name: str, image: str, state: Json, **more: Json) -> Json:
    return {"name": name, "image": image, "ready": "running" in state, "state": state} | more


def own_pods(name: str, image: str, labels: dict[str, str], *containers: str, **spec: Json) -> Json:
    """A template for pods that the kubelet leaves alone, since a stand-in reports on them."""
    return pod_template(name, image, containers=[{"name": each, "image": image} for each in containers], **spec) | {
        "metadata": {"labels": labels | {"unattended": "yes"}}}


def provide_kind(api: Api, kind: str, group: str, version: str, has_status: bool = False) -> None:
    made = crd(kind, group, version=version)
    if has_status:
        made["spec"]["versions"][0]["subresources"] = {"status": {}}
    if not api.find(f"{CRDS}/{made['metadata']['name']}"):
        api.send("POST", CRDS, made)
    wait_until(lambda: any(each["kind"] == kind for each in
                           (api.find(f"/apis/{group}/{version}") or {}).get("resources", [])), kind)


def provide_namespace(api: Api, name: str) -> None:
    if not api.find(f"/api/v1/namespaces/{name}"):
        api.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})


class Owner:
    """Owns one release, and runs the real Helm. It acts when a test tells it to, or by itself inside `with`."""

    helm_name = "helm3"
    field_manager = ""  # If it is not Helm's.

    def __init__(self, plane: ControlPlane, user: User, namespace: str = "apps", name: str = "app") -> None:
        self.plane, self.api, self.user, self.namespace, self.name = plane, plane.api, user, namespace, name
        self.chart = Chart(name, "", b"")
        self.flags: list[str] = []  # For each install and upgrade.
        self.env: dict[str, object] = {}
        self.launch: Callable[[list[object]], Run] = lambda command: finish(self.spawn(command), code=None)
        self.uninstalls = 0
        self.made: list[str] = []
        self.stopped = threading.Event()

    # What each owner fills in.

    def want(self, chart: Chart) -> None:
        """Its user asks for this chart."""
        self.chart = chart

    def act(self) -> str:
        """Returns the error, if any."""
        raise NotImplementedError

    def died(self) -> None:
        """Reports what the cluster shows after a kill."""

    def is_woken(self) -> bool:
        """The real ones also retry, but back off for longer than a test runs."""
        return False

    # Driving it.

    def turn(self) -> str:
        try:
            return self.act()
        except Killed:
            self.died()
            return "killed"

    def deploy(self, chart: Chart) -> str:
        self.want(chart)
        return self.turn()

    def abandon(self, stage: Stage, chart: Chart) -> None:
        """Deploys, and is killed while its Helm waits for a pod."""
        def launch(command: list[object]) -> Run:
            stage.kubelet.hold(tag := f"abandoned{len(self.records())}")
            process = self.spawn([*command, "--wait", "--set", f"image.tag={tag}"])
            stage.await_stuck_pod(tag)
            process.kill()
            return finish(process, code=None)

        with self.launching(launch):
            assert self.deploy(chart) == "killed"

    @contextlib.contextmanager
    def launching(self, launch: Callable[[list[object]], Run]) -> Iterator[None]:
        usual, self.launch = self.launch, launch
        try:
            yield
        finally:
            self.launch = usual

    def __enter__(self) -> Self:
        self.stopped.clear()
        self.thread = threading.Thread(target=self.watch, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped.set()
        self.thread.join()

    def watch(self) -> None:
        while not self.stopped.wait(0.1):
            with contextlib.suppress(*TROUBLES):
                if self.is_woken():
                    self.turn()

    # Its objects.

    def create(self, path: str, obj: Json) -> None:
        collection, _, name = path.rpartition("/")
        self.api.send("POST", collection, obj | {"metadata": obj.get("metadata", {}) | {"name": name}})
        self.made.append(path)

    def delete(self, path: str) -> None:
        try:
            self.api.send("DELETE", path, {"propagationPolicy": "Background"})
        except ApiError as error:
            if error.status != 404:
                raise

    def leave(self) -> None:
        for path in dict.fromkeys(self.made):
            self.delete(path)

    def report_pod(self, path: str, *containers: Json, phase: str = "Running") -> None:
        ready = str(all(each["ready"] for each in containers))
        self.api.send("PATCH", f"{path}/status", {"status": {
            "phase": phase, "containerStatuses": containers, "conditions": [{"type": "Ready", "status": ready}]}})

    # Helm.

    def spawn(self, command: list[object]) -> subprocess.Popen[str]:
        return self.user.spawn(command, self.env)

    def helm(self, verb: str, *flags: object) -> str:
        """Returns the error, if any."""
        if verb in ("install", "upgrade"):
            (path := self.user.home / f"owners-{self.chart.file}").write_bytes(self.chart.archive)
            flags = (path, *flags, *self.flags)
        self.uninstalls += verb == "uninstall"
        run = self.launch([tool(self.helm_name), verb, self.name, *flags, "-n", self.namespace])
        if run.code < 0:
            raise Killed
        # A library has neither of the command line's prefixes.
        error = run.err.split("Error: ", 1)[-1].removeprefix("UPGRADE FAILED: ").removeprefix("INSTALLATION FAILED: ")
        return (error.strip() or f"exit {run.code}") if run.code else ""

    def records(self) -> list[Json]:
        """The Secrets, oldest first."""
        secrets = self.api.items(f"/api/v1/namespaces/{self.namespace}/secrets"
                                 f"?labelSelector=owner=helm,name={self.name}")
        return sorted(secrets, key=lambda each: int(each["metadata"]["labels"]["version"]))

    def history(self) -> dict[int, str]:
        return {record["version"]: record["info"]["status"] for record in map(decode, self.records())}

    def newest(self) -> tuple[int, str]:
        return max(self.history().items(), default=(0, ""))

    def mark_failed(self) -> None:
        secret = self.records()[-1]
        payload = decode(secret)
        payload["info"]["status"] = secret["metadata"]["labels"]["status"] = "failed"
        packed = gzip.compress(json.dumps(payload).encode())
        secret["data"]["release"] = base64.b64encode(base64.b64encode(packed)).decode()
        self.api.send("PUT", f"/api/v1/namespaces/{self.namespace}/secrets/{secret['metadata']['name']}", secret)
