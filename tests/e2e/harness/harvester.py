"""Stand-ins for Rancher and for a running Harvester upgrade."""

import base64
import contextlib
import json
import subprocess
from collections.abc import Iterator

import yaml

from . import charts
from .api import Json
from .basics import ROOT, tool, wait_until
from .certificates import Authority
from .charts import FLEET, WEBHOOK, crd, thing
from .owner import provide_kind
from .rancher import operation, operation_containers, operation_pod
from .server import Request, Server, tls_context
from .stage import WEBHOOKS, Stage, namespace_of

SETTINGS = "/apis/management.cattle.io/v3/settings"
UPGRADES = "/apis/harvesterhci.io/v1beta1/namespaces/harvester-system/upgrades"
RANCHER = "/apis/apps/v1/namespaces/cattle-system/deployments/rancher"
OPERATION_POD = "/api/v1/namespaces/cattle-system/pods/helm-operation-x"
UPGRADE_SCRIPT = ROOT / "tests/e2e/harness/upgrade_manifests.sh"
CATALOG = "/var/lib/rancher-data/local-catalogs/v2/rancher-charts/" + charts.Chart(
    "", "", b"https://git.rancher.io/charts").digest


def release_file(fleet: str = FLEET, webhook: str = WEBHOOK, harvester: str = "v1.5.0",
                 rancher: str = "v2.11.0") -> str:
    versions = {"fleet": fleet, "fleet-crd": fleet, "rancher-webhook": webhook}
    return str(yaml.dump({"harvester": harvester, "rancher": rancher, "rancherDependencies": {
        name: {"chart": chart, "app": chart.partition("+up")[2]} for name, chart in versions.items()}}))


def be_harvester(stage: Stage, version: str) -> None:
    stage.define(crd("Setting", "harvesterhci.io", "Cluster", "v1beta1"))
    stage.api.send("POST", "/apis/harvesterhci.io/v1beta1/settings",
                   thing("harvesterhci.io/v1beta1", "Setting", "server-version", value=version))


@contextlib.contextmanager
def admitting_upgrades(stage: Stage, authority: Authority) -> Iterator[None]:
    """Harvester's webhook, with two of the checks in its pkg/webhook/resources/upgrade/validator.go."""
    def review(request: Request) -> bool:
        asked = json.loads(request.body)
        upgrade = asked["request"]["object"]
        refusals = [] if {"version", "image"} & set(upgrade.get("spec", {})) else ["no version and no image"]
        refusals += [f"node {node['metadata']['name']} is unschedulable"
                     for node in stage.api.items("/api/v1/nodes") if node["spec"].get("unschedulable")]
        response = {"uid": asked["request"]["uid"], "allowed": not refusals} | (
            {"status": {"code": 400, "message": refusals[0]}} if refusals else {})
        return request.answer(200, json.dumps(asked | {"response": response}).encode(),
                              {"Content-Type": "application/json"})

    provide_kind(stage.api, "Upgrade", "harvesterhci.io", "v1beta1")
    with Server(tls=tls_context(*authority.issue("harvester-webhook"))) as server:
        server.intercept = review
        stage.api.send("POST", WEBHOOKS, {"metadata": {"name": "harvester-validator"}, "webhooks": [{
            "name": "validator.harvesterhci.io", "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": server.url,
                             "caBundle": base64.b64encode(authority.certificate.read_bytes()).decode()},
            "rules": [{"apiGroups": ["harvesterhci.io"], "apiVersions": ["v1beta1"], "resources": ["upgrades"],
                       "operations": ["CREATE"]}]}]})

        def is_called() -> bool:
            with stage.api.open("POST", f"{UPGRADES}?dryRun=All", thing("harvesterhci.io/v1beta1", "Upgrade", "x")):
                return bool(server.requests)
        wait_until(is_called, "the webhook to bind")
        yield


def run_script(stage: Stage, version: str = "v1.5.0", fleet: str = FLEET, webhook: str = WEBHOOK,
               **env: object) -> subprocess.Popen[str]:
    """One pod of the upgrade's Job. Its output is all on standard error, as in a pod's log."""
    (stage.user.home / "work").mkdir(exist_ok=True)
    return stage.user.spawn(["sh", "-c", f"cd work && exec {UPGRADE_SCRIPT} >&2"],
                            env | {"HARVESTER": version, "FLEET": fleet, "WEBHOOK": webhook})


def set_setting(stage: Stage, name: str, **fields: str) -> None:
    if stage.api.find(SETTINGS) is None:
        stage.define(crd("Setting", "management.cattle.io", "Cluster", "v3"))
    if stage.api.find(f"{SETTINGS}/{name}"):
        stage.api.send("DELETE", f"{SETTINGS}/{name}")
    stage.api.send("POST", SETTINGS, thing("management.cattle.io/v3", "Setting", name, **fields))


def run_rancher(stage: Stage, version: str = "v2.11.0", fleet: str = FLEET, webhook: str = WEBHOOK) -> None:
    """Rolls a Rancher out, which then writes its settings and does nothing more."""
    deployment = charts.deployment("rancher", f"example.test/rancher:{version}")
    if stage.api.find(RANCHER):
        stage.api.send("PATCH", RANCHER, deployment)
    else:
        stage.create(deployment, namespace="cattle-system")
    stage.user.call(tool("kubectl"), "-n", "cattle-system", "rollout", "status", "deployment/rancher")
    for name, value in {"fleet-version": fleet, "rancher-webhook-version": webhook,
                        "server-version": version}.items():
        set_setting(stage, name, value=value, source="env")


def start_operation(stage: Stage) -> None:
    """The pod in which Rancher runs Helm, beside a proxy to the API server."""
    pod = operation_pod()
    pod["metadata"]["name"] = "helm-operation-x"
    stage.api.send("POST", OPERATION_POD.rpartition("/")[0], pod)


def report_operation(stage: Stage, ended: str | None = None, code: int = 1) -> None:
    """The pod is Running even if the container `ended` has: Rancher stops the proxy only after a success."""
    started = stage.api.get(OPERATION_POD)["metadata"]["creationTimestamp"]
    stage.api.send("PATCH", f"{OPERATION_POD}/status", {"status": {
        "phase": "Running", "containerStatuses": operation_containers(started, ended, code)}})


def announce_upgrade(stage: Stage) -> None:
    provide_kind(stage.api, "Upgrade", "harvesterhci.io", "v1beta1")
    upgrade: Json = thing("harvesterhci.io/v1beta1", "Upgrade", "hvst-1", spec={"image": "harvester-system/iso"})
    upgrade["metadata"]["labels"] = {"harvesterhci.io/latestUpgrade": "true",
                                     "harvesterhci.io/upgradeState": "UpgradingSystemServices"}
    stage.api.send("POST", UPGRADES, upgrade)


def name_operation(stage: Stage, *releases: tuple[str, str], **more: str) -> str:
    """Makes the pod's Operation, or makes it anew, and returns its path. `more` is for its status."""
    provide_kind(stage.api, "Operation", "catalog.cattle.io", "v1")
    namespace = namespace_of(releases[0][0])
    made = operation("helm-operation-x", namespace, *releases)
    made["status"] |= more
    stage.api.send("DELETE", path := f"/apis/catalog.cattle.io/v1/namespaces/{namespace}/operations")
    stage.api.send("POST", path, made)
    return f"{path}/helm-operation-x"


def end_operation(stage: Stage) -> None:
    """As if its Helm had been killed just now."""
    report_operation(stage, ended="helm", code=137)


def start_upgrade(stage: Stage, server: Server, text: str | None = None) -> None:
    """`server` stands at the ClusterIP of the upgrade's repository, and serves `text`."""
    announce_upgrade(stage)
    serve_at(stage, server, "upgrade-repo-hvst-1")
    if text:
        server.files["/harvester-iso/harvester-release.yaml"] = text.encode()


def serve_at(stage: Stage, server: Server, name: str) -> None:
    service = thing("v1", "Service", name, spec={
        "clusterIP": server.server_address[0], "ports": [{"port": server.server_port}]})
    wait_until(lambda: not stage.api.find(
        f"/apis/networking.k8s.io/v1/ipaddresses/{service['spec']['clusterIP']}"), "the address")
    stage.api.send("POST", "/api/v1/namespaces/harvester-system/services", service)


def fake_exec(stage: Stage, catalog: object) -> None:
    """No kubelet runs, so this kubectl answers `exec POD -- cat PATH` from the folder `catalog`."""
    (stage.user.home / "bin/kubectl").unlink()
    stage.user.write("bin/kubectl", f"""#!/bin/bash
        [ "$5" = exec ] || exec {tool('kubectl')} "$@"
        {tool('kubectl')} "${{@:1:4}}" get pod "$6" \\
            -o 'jsonpath={{.spec.containers[0].image}} ' >>~/execs || exit
        path=${{!#}}
        exec cat "{catalog}${{path#{CATALOG}}}"\n""", mode=0o755)
