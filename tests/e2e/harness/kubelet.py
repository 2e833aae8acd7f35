"""Stands in for the kubelet: no container runs, and pods are simply reported ready."""

import contextlib
import http.client
import json
import math
import threading
import time
from collections.abc import Callable

from .api import Api, ApiError, Json

TROUBLES = (OSError, ValueError, http.client.HTTPException, ApiError)


def now(earlier: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - earlier))


class Kubelet:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.unpullable: set[str] = set()
        self.lifetimes: dict[str, float] = {}
        # Seconds for which a new pod has been ready already, so that no minReadySeconds is waited for.
        self.head_start = 0
        # Called with a Job's pod, before that succeeds.
        self.do_job: Callable[[Json], None] = lambda pod: None
        self.stopped = threading.Event()
        self.follow("/api/v1/pods", self.tend)

    def hold(self, image_suffix: str) -> None:
        """Pods with such an image stay in ImagePullBackOff."""
        self.unpullable = self.unpullable | {image_suffix}

    def run(self, image_suffix: str, seconds: float = math.inf) -> None:
        """Pods with such an image report a container, which exits after `seconds`, again and again.

        As with a real container that has no probe, the pod is ready whenever it runs."""
        self.lifetimes = self.lifetimes | {image_suffix: seconds}

    def restart(self, path: str, container: Json, seconds: float) -> None:
        status: Json = {"name": container["name"], "image": container["image"], "ready": True, "restartCount": 0}
        with contextlib.suppress(*TROUBLES):
            while container["image"].endswith(tuple(self.lifetimes)):
                started = now()
                self.api.send("PATCH", path, {"status": {"phase": "Running", "conditions": [
                    {"type": "Ready", "status": "True", "lastTransitionTime": started}],
                    "containerStatuses": [status | {"state": {"running": {"startedAt": started}}}]}})
                if seconds == math.inf or self.stopped.wait(seconds):
                    return
                status |= {"restartCount": status["restartCount"] + 1, "lastState": {"terminated": {
                    "exitCode": 1, "reason": "Error", "startedAt": started, "finishedAt": now()}}}

    def release(self) -> None:
        self.unpullable = set()
        for pod in self.api.items("/api/v1/pods"):
            self.tend(pod)

    def balance_loads(self) -> None:
        """From now on a LoadBalancer gets an address, as from a cloud."""
        def give_address(service: Json) -> None:
            if service["spec"]["type"] == "LoadBalancer":
                metadata = service["metadata"]
                self.api.send("PATCH", f"/api/v1/namespaces/{metadata['namespace']}/services/{metadata['name']}/status",
                              {"status": {"loadBalancer": {"ingress": [{"hostname": "localhost"}]}}})
        self.follow("/api/v1/services", give_address)

    def follow(self, path: str, take_new: Callable[[Json], None]) -> None:
        def watch() -> None:
            while not self.stopped.wait(0.1):
                with contextlib.suppress(*TROUBLES), self.api.open("GET", f"{path}?watch=1") as events:
                    for event in map(json.loads, events):
                        if event.get("type") == "ADDED":
                            take_new(event["object"])
        threading.Thread(target=watch, daemon=True).start()

    def tend(self, pod: Json) -> None:
        metadata, container = pod["metadata"], pod["spec"]["containers"][0]
        if pod["status"]["phase"] != "Pending" or "unattended" in metadata.get("labels", {}):
            return
        base = f"/api/v1/namespaces/{metadata['namespace']}"
        for suffix, seconds in self.lifetimes.items():
            if container["image"].endswith(suffix):
                path = f"{base}/pods/{metadata['name']}/status"
                threading.Thread(target=self.restart, args=(path, container, seconds), daemon=True).start()
                return
        status: Json = {"containerStatuses": None}
        with contextlib.suppress(ApiError):  # The pod may be gone already.
            if container["image"].endswith(tuple(self.unpullable)):
                self.api.send("POST", f"{base}/events", {
                    "metadata": {"generateName": "pull-"}, "type": "Warning", "reason": "Failed",
                    "message": "manifest unknown", "lastTimestamp": now(),
                    "involvedObject": {"kind": "Pod", "name": metadata["name"],
                                       "namespace": metadata["namespace"]}})
                status["containerStatuses"] = [{
                    "name": container["name"], "image": container["image"], "ready": False,
                    "state": {"waiting": {"reason": "ImagePullBackOff"}}}]
            elif pod["spec"]["restartPolicy"] == "Always":
                status |= {"phase": "Running", "conditions": [
                    {"type": "Ready", "status": "True", "lastTransitionTime": now(self.head_start)}]}
            else:
                self.do_job(pod)
                status["phase"] = "Succeeded"
            self.api.send("PATCH", f"{base}/pods/{metadata['name']}/status", {"status": status})
