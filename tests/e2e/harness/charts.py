"""Sample charts, packed in memory."""

import gzip
import hashlib
import io
import tarfile
from dataclasses import dataclass

import yaml

from .api import Json

FLEET_RC, FLEET = "106.0.0+up0.12.0-rc.3", "106.0.0+up0.12.0"
WEBHOOK_RC, WEBHOOK = "106.0.0+up0.7.0-rc.9", "106.0.0+up0.7.0"
IMAGE = "{{ .Values.image.repository }}:{{ .Values.image.tag }}"


@dataclass
class Chart:
    name: str
    version: str
    archive: bytes

    @property
    def file(self) -> str:
        return f"{self.name}-{self.version}.tgz"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()


def tar_gz(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), mtime=0)


def pack(name: str, version: str, objects: list[Json], values: Json = None, **about: Json) -> Chart:
    """Each object is a template's text, or a dict to be written as one."""
    app_version = version.partition("+up")[2] or version
    image = {"repository": f"example.test/{name}", "tag": f"v{app_version}"}
    files = {
        "Chart.yaml": {"apiVersion": "v2", "name": name, "version": version,
                       "appVersion": app_version} | about,
        "values.yaml": {"image": image} | (values or {}),
    } | {f"templates/{number}.yaml": each for number, each in enumerate(objects)}
    return Chart(name, version, tar_gz({
        f"{name}/{path}": (each if isinstance(each, str) else yaml.dump(each, width=999)).encode()
        for path, each in files.items()}))


def thing(api_version: str, kind: str, name: str, **rest: Json) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | rest


def config_map(name: str, **data: str) -> Json:
    return thing("v1", "ConfigMap", name, data=data)


def pod_template(name: str, image: str, **spec: Json) -> Json:
    return {"metadata": {"labels": {"app": name}},
            "spec": {"containers": [{"name": name, "image": image}]} | spec}


def deployment(name: str, image: str = IMAGE, **spec: Json) -> Json:
    return thing("apps/v1", "Deployment", name, spec={
        "selector": {"matchLabels": {"app": name}}, "template": pod_template(name, image)} | spec)


def hook_job(name: str, events: str, image: str) -> Json:
    job = thing("batch/v1", "Job", name,
                spec={"template": pod_template(name, image, restartPolicy="Never")})
    job["metadata"]["annotations"] = {"helm.sh/hook": events}
    return job


def annotated(made: Json, **annotations: str) -> Json:
    """`hook_delete_policy` stands for helm.sh/hook-delete-policy, and so on."""
    return made | {"metadata": made["metadata"] | {"annotations": {
        "helm.sh/" + name.replace("_", "-"): value for name, value in annotations.items()}}}


def labelled(made: Json, labels: dict[str, str]) -> Json:
    return made | {"metadata": made["metadata"] | {"labels": made["metadata"].get("labels", {}) | labels}}


def claim(name: str) -> Json:
    return thing("v1", "PersistentVolumeClaim", name, spec={
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}})


def stateful_set(name: str, replicas: int = 1, **retention: str) -> Json:
    return thing("apps/v1", "StatefulSet", name, spec={
        "replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod_template(name, IMAGE),
        "volumeClaimTemplates": [claim("data")], "persistentVolumeClaimRetentionPolicy": retention})


def crd(kind: str, group: str = "example.test", scope: str = "Namespaced",
        version: str = "v1") -> Json:
    plural = kind.lower() + "s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec={
        "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
        "versions": [{"name": version, "served": True, "storage": True,
                      "schema": {"openAPIV3Schema": schema}}]})


def app(number: int, *more: Json, **about: Json) -> Chart:
    """Version N.0.0. Each version has a ConfigMap, and a key in a shared one, of its own."""
    return pack("app", f"{number}.0.0", [
        deployment("app"), config_map("common", **{f"key{number}": "set"}),
        config_map(f"only{number}"), *more], **about)


def fleet(version: str, trailing_comma: bool = False) -> Chart:
    """Its config is JSON, which in Fleet 0.7 to 0.9 has a trailing comma."""
    settings = '{\n  "apiServerURL": "{{ .Values.apiServerURL }}",\n  "apiServerCA": "",\n' \
               '  "agent": "{{ .Values.image.tag }}"' + ("," if trailing_comma else "") + "\n}\n"
    config = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: fleet-controller}\ndata:\n" \
             "  config: |\n    " + settings.replace("\n", "\n    ")
    return pack("fleet", version, [deployment("fleet-controller"), config], {"apiServerURL": ""})


def rancher_charts(fleet_version: str, webhook_version: str) -> list[Chart]:
    """Small stand-ins for Rancher's three, in the order of installation."""
    return [pack("fleet-crd", fleet_version, [crd("GitRepo")]),
            fleet(fleet_version),
            pack("rancher-webhook", webhook_version, [deployment("rancher-webhook")])]


def unattended_pod(name: str) -> Json:
    """A pod that the kubelet leaves Pending."""
    return thing("v1", "Pod", name) | pod_template(name, "example.test/shell") | {
        "metadata": {"name": name, "labels": {"unattended": "yes"}}}
