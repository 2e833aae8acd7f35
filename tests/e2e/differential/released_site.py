"""A cluster of its own for one pair of released charts, with the older ones installed."""

import base64
import contextlib
import io
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from harness.api import Json
from harness.basics import tool, wait_until
from harness.charts import pack
from harness.control_plane import ControlPlane
from harness.stage import CRDS, decode
from harness.user import Run, User

from .inventory import title
from .released import ReleasedPair

# By release and title.
Objects = dict[tuple[str, str], Json]

# Another cluster, or another rendering, has other values for these.
BY_CHANCE = re.compile(r"caBundle|clusterIPs?|nodePort|healthCheckNodePort|checksum/.*|.*-checksum|"
                       r"deployment.kubernetes.io/revision|deprecated.daemonset.template.generation|"
                       r"(batch.kubernetes.io/)?controller-uid")


def documents(text: str | bytes) -> list[Json]:
    # A schema's `enum: [=]` is no YAML 1.1 string.
    return [each for each in yaml.load_all(text, yaml.CBaseLoader) if each]


def without_chance(value: Json) -> Json:
    if isinstance(value, dict):
        kept = {key: without_chance(each) for key, each in value.items() if not BY_CHANCE.fullmatch(key)}
        return {key: each for key, each in kept.items() if each not in ({}, None)}
    return list(map(without_chance, value)) if isinstance(value, list) else value


def essence(obj: Json) -> Json:
    metadata = {key: obj["metadata"].get(key) for key in ("labels", "annotations")}
    made_up = {"data": sorted(obj.get("data", {}))} if obj["kind"] == "Secret" else {}
    return without_chance(obj | made_up | {"metadata": metadata, "status": None})


class Site:
    def __init__(self, plane: ControlPlane, pair: ReleasedPair, helm: str) -> None:
        self.plane, self.api, self.pair, self.namespace = plane, plane.api, pair, pair.namespace()
        self.user = User(plane.folder / "home")
        self.user.env |= {"KUBECONFIG": str(plane.kubeconfig), "GOGC": "400"}
        (self.user.home / "bin/helm").symlink_to(tool(helm))
        plane.kubelet.do_job, plane.kubelet.head_start = self.create_crds, 3600
        plane.kubelet.balance_loads()
        for name in ("cattle-system", "cattle-fleet-system"):  # Rancher's charts count on these.
            self.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    def helm(self, *arguments: object, code: int | None = 0) -> Run:
        return self.user.call("helm", *arguments, "-n", self.namespace, code=code)

    def install(self) -> None:
        for chart in self.pair.charts:
            line = ["install", "--create-namespace", chart, self.pair.archive(chart, self.pair.older)]
            if self.helm(*line, code=None).code != 0:
                # Helm 4 rejects some older charts, which their users have installed with Helm 3.
                self.helm("uninstall", chart, "--no-hooks", "--ignore-not-found")
                self.user.call(tool("helm3"), *line, "-n", self.namespace)
            self.await_crds()

    def conflict_flags(self, chart: str) -> list[str]:
        """With these, Helm 4 overwrites another manager's fields, as Helm 3 and our commands do."""
        return ["--force-conflicts"] if self.records(chart)[0].get("apply_method") == "ssa" else []

    def upgrade_line(self, chart: str) -> list[object]:
        return ["upgrade", chart, self.pair.archive(chart, self.pair.newer), *self.conflict_flags(chart),
                "-n", self.namespace]

    def upgrade(self) -> str:
        """Returns the chart on which Helm fails, if any."""
        for chart in self.pair.charts:
            if self.user.call("helm", *self.upgrade_line(chart), code=None).code != 0:
                return chart
            self.await_crds()
        return ""

    def roll_back(self) -> str:
        """To the first revisions. Returns Helm's error, if any."""
        for chart in reversed(self.pair.charts):
            if (run := self.helm("rollback", chart, 1, *self.conflict_flags(chart), code=None)).code != 0:
                return run.words
        self.await_crds()
        return ""

    def repository(self) -> Path:
        (folder := self.user.home / "repository").mkdir()
        for chart in self.pair.charts:
            shutil.copy(self.pair.archive(chart, self.pair.newer), folder)
        self.user.call("helm", "repo", "index", folder)
        return folder

    def is_made_for_this_kubernetes(self, chart: str) -> bool:
        """By the annotation that Rancher reads, and Helm's own comparison."""
        wanted = self.pair.annotations(chart, self.pair.newer).get("catalog.cattle.io/kube-version", "*")
        question = pack("question", "1.0.0", [], kubeVersion=wanted)
        (self.user.home / question.file).write_bytes(question.archive)
        return self.helm("template", question.file, "--kube-version", self.api.get("/version")["gitVersion"],
                         code=None).code == 0

    def await_crds(self) -> None:
        wait_until(lambda: all(
            "deletionTimestamp" not in crd["metadata"] and self.plurals(
                f"{crd['spec']['group']}/{crd['status']['storedVersions'][-1]}").get(crd["spec"]["names"]["kind"])
            for crd in self.api.items(CRDS)), "the CRDs to be served")

    def create_crds(self, pod: Json) -> None:
        """Does the work of the Job with which some of Rancher's CRD charts install their CRDs."""
        if pod["spec"]["containers"][0]["name"] != "create-crds":
            return
        [name] = [each["configMap"]["name"] for each in pod["spec"]["volumes"] if "configMap" in each]
        [text] = self.api.get(f"/api/v1/namespaces/{self.namespace}/configmaps/{name}")["data"].values()
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(text))) as archive:
            crds = "\n---\n".join(archive.extractfile(each).read().decode() for each in archive if each.isfile())
        self.user.call(tool("kubectl"), "apply", "--server-side", "--force-conflicts", "-f", "-", stdin=crds)

    def records(self, *charts: str) -> list[Json]:
        return sorted(map(decode, self.api.items(
            f"/api/v1/namespaces/{self.namespace}/secrets?labelSelector=owner=helm,"
            f"name+in+({','.join(charts or self.pair.charts)})")), key=lambda each: each["version"])

    def deployed(self, chart: str) -> str:
        """The version of the newest revision, which must be the only deployed one."""
        *earlier, newest = self.records(chart)
        states = [each["info"]["status"] for each in (*earlier, newest)]
        assert states.count("deployed") == 1 and states[-1] == "deployed", f"{chart} has the revisions {states}"
        return str(newest["chart"]["metadata"]["version"])

    def plurals(self, api_version: str) -> dict[str, str]:
        root = "/api" if api_version == "v1" else "/apis"
        return {each["kind"]: f"{root}/{api_version}/{each['name']}" for each in
                (self.api.find(f"{root}/{api_version}") or {"resources": []})["resources"] if "/" not in each["name"]}

    def kinds(self) -> set[tuple[str, str]]:
        """Those in the manifest of any revision."""
        manifests = {each["manifest"] for each in self.records()}
        return {(each["apiVersion"], each["kind"]) for text in manifests for top in documents(text)
                for each in top.get("items", [top])}

    def objects(self, kinds: set[tuple[str, str]]) -> Objects:
        found = {}
        for api_version, kind in sorted(kinds):
            path = self.plurals(api_version).get(kind)
            for each in self.api.items(path) if path else []:
                release = each["metadata"].get("annotations", {}).get("meta.helm.sh/release-name")
                if release in self.pair.charts and "deletionTimestamp" not in each["metadata"]:
                    obj = each | {"kind": kind}
                    found[release, title(obj, self.namespace)] = essence(obj)
        return found


@contextlib.contextmanager
def open_site(pair: ReleasedPair, helm: str) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-differential-") as folder, \
            ControlPlane(Path(folder), audit=True) as plane:
        site = Site(plane, pair, helm)
        site.install()
        yield site
