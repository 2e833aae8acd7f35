"""Dumps of the control plane, as Harvester's collector of support bundles makes them."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from .api import ApiError, Json
from .kubelet import now
from .stage import Stage, decode

# Nothing reads these, and they would take most of the time.
SKIPPED_GROUPS = ("rbac.", "flowcontrol.", "apiextensions.", "resource.", "certificates.", "coordination.")


def with_quirks(text: str) -> Json:
    """The collector rewrites JSON as text, and then holds every number as a float."""
    text = re.sub(r'("[a-zA-Z]+":)null,', r'\1"null",', text).replace('""', '"null"')
    return json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 7 else float(digits))


def list_file(items: list[Json]) -> str:
    saved = with_quirks(json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, separators=(",", ":")))
    return str(yaml.dump(saved, Dumper=yaml.CSafeDumper))


def path_of(api_version: str, plural: str, namespace: str | None) -> str:
    return f"yamls/{f'namespaced/{namespace}' if namespace else 'cluster'}/{api_version}/{plural}.yaml"


def listable(stage: Stage) -> Iterator[tuple[str, str, Json]]:
    groups = [group["preferredVersion"]["groupVersion"] for group in stage.api.get("/apis")["groups"]]
    for api_version in ["v1", *(group for group in groups if not group.startswith(SKIPPED_GROUPS))]:
        path = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        try:
            resources = stage.api.get(path)["resources"]
        except ApiError:  # An APIService that is down. The real collector would give up here.
            continue
        yield from ((api_version, path, each) for each in resources
                    if "list" in each["verbs"] and each["name"] != "componentstatuses")


def apps_of(secrets: list[Json]) -> list[Json]:
    """Rancher mirrors the highest revision of each release, whatever its status."""
    records = [decode(secret) for secret in secrets if secret["type"] == "helm.sh/release.v1"]
    newest = {(each["namespace"], each["name"]): each for each in sorted(records, key=lambda each: each["version"])}
    return [{"apiVersion": "catalog.cattle.io/v1", "kind": "App", "metadata": {"name": name, "namespace": namespace},
             "spec": {"name": name, "namespace": namespace, "version": record["version"],
                      "chart": {"metadata": record["chart"]["metadata"]},
                      "info": {"status": record["info"]["status"], "description": record["info"]["description"],
                               "lastDeployed": record["info"]["last_deployed"]}}}
            for (namespace, name), record in newest.items()]


def bundle_files(stage: Stage) -> dict[str, str]:
    files: dict[str, list[Json]] = {}
    for api_version, path, resource in listable(stage):
        plural = resource["name"]
        items = [item | {"apiVersion": api_version, "kind": resource["kind"]}
                 for item in stage.api.items(f"{path}/{plural}")]
        if plural == "secrets":
            api_version, plural, items = "catalog.cattle.io/v1", "apps", apps_of(items)
        if plural == "namespaces":  # Where a controller runs, each has a ServiceAccount.
            for name in (item["metadata"]["name"] for item in items):
                files.setdefault(path_of("v1", "serviceaccounts", name), [])
        for item in items:
            files.setdefault(path_of(api_version, plural, item["metadata"].get("namespace")), []).append(item)
    metadata = {"bundlecreatedat": now(), "kubernetesversion": stage.api.get("/version")["gitVersion"]}
    return {path: list_file(items) for path, items in files.items()} | {"metadata.yaml": yaml.dump(metadata)}


def support_bundle(stage: Stage, more: dict[str, str] | None = None) -> Path:
    with zipfile.ZipFile(path := stage.user.home / "bundle.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (bundle_files(stage) | (more or {})).items():
            archive.writestr(f"supportbundle_1/{name}", text)
    return path


def log_file(text: str) -> str:
    return "".join(f"2030-01-02T03:04:05.678901234Z {line}\n" for line in text.splitlines())
