"""What a kubelet, a scheduler and the storage and endpoint controllers would report. None of them runs."""

import contextlib
from collections.abc import Iterator

from .api import Json
from .basics import wait_until
from .charts import thing, unattended_pod
from .kubelet import now
from .stage import API_SERVICES, WEBHOOKS, Stage

APPS = "/api/v1/namespaces/apps"
LONG_AGO = "2020-01-01T00:00:00Z"


def pod(stage: Stage, name: str, status: Json, volumes: Json = None, warning: str = "", **spec: Json) -> None:
    """`warning` is an event, as REASON: MESSAGE."""
    made = unattended_pod(name)
    made["metadata"]["labels"]["app"] = name
    made["spec"] |= {"volumes": volumes} | spec
    stage.api.send("POST", f"{APPS}/pods", made)
    stage.api.send("PATCH", f"{APPS}/pods/{name}/status", {"status": status})
    if warning:
        warn(stage, "Pod", name, warning)


def warn(stage: Stage, kind: str, name: str, warning: str, **about: str) -> None:
    reason, _, message = warning.partition(": ")
    stage.api.send("POST", f"{APPS}/events", {
        "metadata": {"generateName": "warning-"}, "type": "Warning", "reason": reason, "message": message,
        "lastTimestamp": now(), "involvedObject": {"kind": kind, "name": name, "namespace": "apps"} | about})


def waiting(reason: str, **more: Json) -> Json:
    return {"containerStatuses": [{"name": "main", "image": "example.test/main:1", "ready": False,
                                   "state": {"waiting": {"reason": reason}}} | more]}


def unschedulable(message: str) -> Json:
    return {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable",
                            "message": message, "lastTransitionTime": now()}]}


def unready_since(time: str) -> Json:
    return {"phase": "Running", "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": time}]}


def claim(stage: Stage, name: str, phase: str = "Pending", **spec: Json) -> list[Json]:
    """Returns the volumes of a pod that uses it."""
    stage.api.send("POST", f"{APPS}/persistentvolumeclaims", thing("v1", "PersistentVolumeClaim", name, spec={
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}} | spec))
    stage.api.send("PATCH", f"{APPS}/persistentvolumeclaims/{name}/status", {"status": {"phase": phase}})
    return [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]


def volume(stage: Stage, name: str, **source: Json) -> None:
    stage.api.send("POST", "/api/v1/persistentvolumes", thing("v1", "PersistentVolume", name, spec={
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}} | source))


def storage_class(stage: Stage, name: str, **fields: Json) -> None:
    stage.api.send("POST", "/apis/storage.k8s.io/v1/storageclasses",
                   {"metadata": {"name": name}, "provisioner": "example.test/disk"} | fields)


def service(stage: Stage, name: str, ready: bool = False) -> None:
    """Let nothing call one that is ready: its address is not on loopback."""
    stage.api.send("POST", f"{APPS}/services", thing("v1", "Service", name, spec={
        "selector": {"app": name}, "ports": [{"port": 443}]}))
    stage.api.send("POST", "/apis/discovery.k8s.io/v1/namespaces/apps/endpointslices", {
        "metadata": {"name": name, "labels": {"kubernetes.io/service-name": name}}, "addressType": "IPv4",
        "ports": [{"name": "", "port": 443}],
        "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": True}}] if ready else []})


def webhook(name: str, policy: str = "Fail") -> Json:
    """For a kind that does not exist, so that the API server never calls it."""
    rule = {"apiGroups": ["example.test"], "apiVersions": ["*"], "operations": ["*"], "resources": ["nothings"]}
    return {"metadata": {"name": name}, "webhooks": [{
        "name": f"{each}.example.test", "failurePolicy": policy, "sideEffects": "None", "rules": [rule],
        "admissionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "apps", "name": name}}}
        for each in ("first", "second")]}


def dead_webhook(stage: Stage, resource: str, operation: str, group: str = "") -> None:
    stage.create(thing("v1", "Service", "hook", spec={"ports": [{"port": 443}]}))
    stage.api.send("POST", WEBHOOKS, thing(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "dead", webhooks=[{
            "name": "dead.example.test", "failurePolicy": "Fail", "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"service": {"namespace": "apps", "name": "hook"}},
            "rules": [{"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource],
                       "operations": [operation]}]}]))


@contextlib.contextmanager
def terminating_namespace(stage: Stage, name: str) -> Iterator[None]:
    """A finalizer on a ConfigMap holds it, as the real namespace controller reports."""
    path = f"/api/v1/namespaces/{name}"
    stage.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    stage.api.send("POST", f"{path}/configmaps", {"metadata": {"name": "held", "finalizers": ["example.test/hold"]}})
    stage.api.send("DELETE", path)
    try:
        wait_until(lambda: stage.api.get(path)["status"].get("conditions"), "the namespace controller")
        yield
    finally:
        stage.api.send("PATCH", f"{path}/configmaps/held", {"metadata": {"finalizers": None}})
        wait_until(lambda: not stage.api.find(path), "the namespace to go")


def api_service(stage: Stage, backend: str) -> None:
    """Returns once the real aggregator has found it unavailable."""
    name = f"v1.{backend}.example.test"
    stage.api.send("POST", API_SERVICES, {"metadata": {"name": name}, "spec": {
        "group": f"{backend}.example.test", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1,
        "insecureSkipTLSVerify": True, "service": {"namespace": "apps", "name": backend}}})
    wait_until(lambda: stage.api.get(f"{API_SERVICES}/{name}")["status"].get("conditions"), "the aggregator")
