"""A cluster, a chart server, one Helm and a user: sets up Helm's states, and inspects them."""

import base64
import gzip
import json
import subprocess
from collections.abc import Callable
from pathlib import Path

from . import charts
from .api import ApiError, Json
from .basics import tool, wait_until
from .charts import Chart
from .control_plane import ControlPlane
from .server import Server
from .user import User

NAMESPACES = {"fleet": "cattle-fleet-system", "fleet-crd": "cattle-fleet-system",
              "rancher-webhook": "cattle-system"}
ALL_NAMESPACES = ("apps", "cattle-fleet-system", "cattle-system", "harvester-system")
API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


def namespace_of(release: str) -> str:
    return NAMESPACES.get(release, "apps")


def leases_in(namespace: str) -> str:
    return f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"


def lease_of(release: str = "app") -> str:
    return f"{leases_in(namespace_of(release))}/helm-reconcile.{release}"


def decode(record: Json) -> Json:
    packed = base64.b64decode(record["data"]["release"])
    if record.get("kind") != "ConfigMap":
        packed = base64.b64decode(packed)
    return json.loads(gzip.decompress(packed))


class Stage:
    def __init__(self, plane: ControlPlane, repository: Server, user: User, helm: str) -> None:
        self.plane, self.api, self.kubelet = plane, plane.api, plane.kubelet
        self.repository, self.user, self.helm_name = repository, user, helm
        self.run, self.ask = user.run, user.ask
        (user.home / "bin/helm").symlink_to(tool(helm))
        (user.home / "bin/kubectl").symlink_to(tool("kubectl"))
        user.env |= {"KUBECONFIG": str(plane.kubeconfig), "HELM_RECONCILE_REPO": repository.url}
        for name in set(ALL_NAMESPACES) - self.api.names("/api/v1/namespaces"):
            self.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    # Making states, with the real Helm.

    def helm(self, verb: str, release: str, *arguments: object, code: int | None = 0) -> str:
        return self.user.call(tool(self.helm_name), *verb.split(), release, *arguments,
                              "-n", namespace_of(release), code=code).out

    def file_of(self, chart: Chart) -> Path:
        (path := self.user.home / chart.file).write_bytes(chart.archive)
        return path

    def install(self, chart: Chart, *flags: object) -> None:
        self.helm("upgrade --install", chart.name, self.file_of(chart), *flags)

    def install_candidates(self, *fleet_flags: object) -> None:
        """The incident: Rancher's three at release candidates, and the final builds published."""
        for chart in charts.rancher_charts(charts.FLEET_RC, charts.WEBHOOK_RC):
            self.install(chart, *(fleet_flags if chart.name == "fleet" else ()))
        self.repository.publish(*charts.rancher_charts(charts.FLEET, charts.WEBHOOK))

    def begin(self, verb: str, release: str, image: str, *arguments: object) -> subprocess.Popen[str]:
        """Starts Helm, and returns once it is waiting for a pod that cannot pull `image`."""
        self.kubelet.hold(image)
        process = self.user.spawn([tool(self.helm_name), verb, release, *arguments, "--wait",
                                   "-n", namespace_of(release)])
        self.await_stuck_pod(image)
        return process

    def await_stuck_pod(self, image: str) -> None:
        wait_until(lambda: any(
            status["image"].endswith(image) for pod in self.api.items("/api/v1/pods")
            for status in pod["status"].get("containerStatuses", [])), f"a pod with {image}")

    def abandon(self, chart: Chart, verb: str = "upgrade", gently: bool = False) -> None:
        """Kills Helm as it waits: that leaves a pending revision or, done gently, a failed one."""
        tag = f"abandoned{len(self.records(chart.name))}"
        process = self.begin(verb, chart.name, tag, self.file_of(chart),
                             "--set", f"image.tag={tag},whose=the-abandoned-revisions")
        process.terminate() if gently else process.kill()
        process.communicate()

    def helm_that(self, on_upgrade: str) -> Path:
        """A Helm that runs this shell command before a real upgrade, and not before a rehearsal."""
        return self.user.write("odd-helm", '#!/bin/sh\ncase "$*" in *--dry-run* | *--no-hooks* | *--help) ;;\n'
                                           f'upgrade*) {on_upgrade} ;; esac\n'
                                           'exec helm "$@"\n', mode=0o755)

    def create(self, *objects: Json, namespace: str = "apps") -> None:
        self.user.call(tool("kubectl"), "create", "--validate=false", "-n", namespace, "-f", "-",
                       stdin="\n".join(map(json.dumps, objects)))

    def define(self, crd: Json) -> None:
        self.api.send("POST", CRDS, crd)
        self.await_crd(crd["metadata"]["name"])

    def await_crd(self, name: str) -> None:
        spec = self.api.get(f"{CRDS}/{name}")["spec"]
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}"
        wait_until(lambda: any(each["name"] == spec["names"]["plural"] for each in
                               (self.api.find(path) or {}).get("resources", [])), name)

    def forge(self, release: str, number: int, change: Callable[[Json], object]) -> None:
        """Edits a record's Secret, for the states that Helm cannot be made to write."""
        secret = self.api.get(self.record_path(release, number))
        change(secret)
        self.api.send("PUT", self.record_path(release, number), secret)

    def forge_payload(self, release: str, number: int, change: Callable[[Json], object]) -> None:
        def change_secret(secret: Json) -> None:
            payload = decode(secret)
            change(payload)
            secret["metadata"]["labels"]["status"] = payload["info"]["status"]
            packed = gzip.compress(json.dumps(payload).encode())
            secret["data"]["release"] = base64.b64encode(base64.b64encode(packed)).decode()
        self.forge(release, number, change_secret)

    def forge_status(self, release: str, number: int, status: str) -> None:
        self.forge_payload(release, number, lambda payload: payload["info"].update(status=status))

    def drop_leases(self) -> None:
        """Instead of waiting for a dead run's to lapse, which has tests of its own."""
        for path in (f"{leases_in('kube-system')}?fieldSelector=metadata.name=helm-reconcile",
                     *map(leases_in, ALL_NAMESPACES)):
            self.api.send("DELETE", path)

    # Looking.

    def record_path(self, release: str, number: int) -> str:
        name = f"sh.helm.release.v1.{release}.v{number}"
        return f"/api/v1/namespaces/{namespace_of(release)}/secrets/{name}"

    def records(self, release: str = "app") -> list[Json]:
        secrets = self.api.items(f"/api/v1/namespaces/{namespace_of(release)}/secrets"
                                 f"?labelSelector=owner=helm,name={release}")
        records = list(map(decode, secrets))
        for secret, record in zip(secrets, records):
            assert secret["metadata"]["labels"]["status"] == record["info"]["status"]
        return sorted(records, key=lambda record: record["version"])

    def history(self, release: str = "app") -> str:
        """As in "1:superseded 2:deployed"."""
        return " ".join(f"{each['version']}:{each['info']['status']}"
                        for each in self.records(release))

    def deployed(self, release: str = "app") -> tuple[str, Json]:
        """The version and the values of the newest revision, the only deployed one."""
        records = self.records(release)
        assert [each for each in records if each["info"]["status"] == "deployed"] == records[-1:], \
            self.history(release)
        return records[-1]["chart"]["metadata"]["version"], records[-1].get("config") or {}

    def image(self, deployment: str = "app", namespace: str = "apps") -> str:
        spec = self.api.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/{deployment}")["spec"]
        return str(spec["template"]["spec"]["containers"][0]["image"])

    def config_maps(self, namespace: str = "apps") -> dict[str, Json]:
        return {each["metadata"]["name"]: each.get("data", {})
                for each in self.api.items(f"/api/v1/namespaces/{namespace}/configmaps")}

    def snapshot(self) -> set[tuple[str, str]]:
        """Changes with any write to Helm's records or to a ConfigMap."""
        return {(each["metadata"]["uid"], each["metadata"]["resourceVersion"])
                for namespace in ALL_NAMESPACES for kind in ("secrets", "configmaps")
                for each in self.api.items(f"/api/v1/namespaces/{namespace}/{kind}")}

    def wipe(self) -> None:
        """Deleting the namespaces would take seconds."""
        self.user.stop_all()
        self.kubelet.unpullable, self.kubelet.lifetimes = set(), {}
        self.drop_leases()
        rbac = "/apis/rbac.authorization.k8s.io/v1"
        for path in (WEBHOOKS, WEBHOOKS.replace("validating", "mutating"),
                     # One by one: deleting the collection would leave their objects in etcd.
                     *(f"{CRDS}/{name}" for name in self.api.names(CRDS)),
                     f"{API_SERVICES}?labelSelector=!kube-aggregator.kubernetes.io/automanaged",
                     "/api/v1/nodes", "/api/v1/persistentvolumes", "/apis/storage.k8s.io/v1/storageclasses",
                     f"{rbac}/clusterroles?labelSelector=!kubernetes.io/bootstrapping",
                     f"{rbac}/clusterrolebindings?labelSelector=!kubernetes.io/bootstrapping"):
            self.api.send("DELETE", path)
        for group, kinds in {
                "/apis/apps/v1": "deployments statefulsets replicasets", "/apis/batch/v1": "jobs",
                rbac: "roles rolebindings", "/apis/discovery.k8s.io/v1": "endpointslices",
                "/apis/policy/v1": "poddisruptionbudgets",
                "/api/v1": "pods secrets configmaps services serviceaccounts events persistentvolumeclaims "
                           "resourcequotas"}.items():
            for kind in kinds.split():
                for namespace in ALL_NAMESPACES:
                    self.delete_all(f"{group}/namespaces/{namespace}/{kind}")
        wait_until(lambda: not self.api.items(CRDS), "the CRDs to go")

    def delete_all(self, path: str) -> None:
        """An old Kubernetes lacks some kinds, and deletes Services only one by one."""
        try:
            self.api.send("DELETE", f"{path}?propagationPolicy=Background")  # 1.25 takes no body for a collection.
        except ApiError as error:
            if error.status not in (404, 405):
                raise
            for each in (self.api.find(path) or {"items": []})["items"]:
                self.api.send("DELETE", f"{path}/{each['metadata']['name']}")
