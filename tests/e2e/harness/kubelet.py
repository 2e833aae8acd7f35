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


def path_of(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def is_to_start(pod: Json) -> bool:
    return pod["status"]["phase"] == "Pending" and "unattended" not in pod["metadata"].get("labels", {})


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
        self.tending = threading.Lock()
        self.follow("/api/v1/pods", self.tend)

    def hold(self, image_suffix: str) -> None:
        """Pods with such an image stay in ImagePullBackOff."""
        self.unpullable = self.unpullable | {image_suffix}

    def run(self, image_suffix: str, seconds: float = math.inf) -> None:
        """Pods with such an image report a container, which exits after `seconds`, again and again.

        As with a real container that has no probe, the pod is ready whenever it runs."""
        self.lifetimes = self.lifetimes | {image_suffix: seconds}

    def restart(self, pod: Json, seconds: float) -> None:
        container = pod["spec"]["containers"][0]
        status: Json = {"name": container["name"], "image": container["image"], "ready": True, "restartCount": 0}
        with contextlib.suppress(*TROUBLES):
            while container["image"].endswith(tuple(self.lifetimes)):
                started = now()
                self.report(pod, {"phase": "Running", "conditions": [
                    {"type": "Ready", "status": "True", "lastTransitionTime": started}],
                    "containerStatuses": [status | {"state": {"running": {"startedAt": started}}}]})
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

    def tend(self, seen: Json) -> None:
        # A test and the watch can both bring the same pod. The later one must see what the earlier one wrote.
        with self.tending, contextlib.suppress(ApiError):  # The pod may be gone already.
            if is_to_start(seen) and is_to_start(pod := self.api.get(path_of(seen))):
                self.start(pod)

    def start(self, pod: Json) -> None:
        metadata, container = pod["metadata"], pod["spec"]["containers"][0]
        for suffix, seconds in self.lifetimes.items():
            if container["image"].endswith(suffix):
                threading.Thread(target=self.restart, args=(pod, seconds), daemon=True).start()
                return
        status: Json = {"containerStatuses": None}
        if container["image"].endswith(tuple(self.unpullable)):
            self.api.send("POST", f"/api/v1/namespaces/{metadata['namespace']}/events", {
                "metadata": {"generateName": "pull-"}, "type": "Warning", "reason": "Failed",
                "message": "manifest unknown", "lastTimestamp": now(),
                "involvedObject": {"kind": "Pod", "name": metadata["name"], "namespace": metadata["namespace"]}})
            status["containerStatuses"] = [{
                "name": container["name"], "image": container["image"], "ready": False,
                "state": {"waiting": {"reason": "ImagePullBackOff"}}}]
        elif pod["spec"]["restartPolicy"] == "Always":
            status |= {"phase": "Running", "conditions": [
                {"type": "Ready", "status": "True", "lastTransitionTime": now(self.head_start)}]}
        else:
            self.do_job(pod)
            status["phase"] = "Succeeded"
        self.report(pod, status)

    def report(self, pod: Json, status: Json) -> None:
        """The UID keeps the status from a newer pod of the same name."""
        self.api.send("PATCH", f"{path_of(pod)}/status",
                      {"metadata": {"uid": pod["metadata"]["uid"]}, "status": status})
