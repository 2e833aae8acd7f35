"""Stands in for Fleet's controller and agent, for one Bundle, as Fleet 0.6 behaves."""

import contextlib
import threading
import time

from . import charts
from .api import Json
from .basics import REAL_DATA, tool, wait_until
from .charts import Chart, crd, thing
from .kubelet import TROUBLES
from .stage import Stage

GROUP = "fleet.cattle.io/v1alpha1"
BUNDLE = f"/apis/{GROUP}/namespaces/fleet-local/bundles/mcc-app"
DEPLOYMENT = f"/apis/{GROUP}/namespaces/fleet-local/bundledeployments/mcc-app"
AGENT_PODS = "/api/v1/namespaces/cattle-fleet-system/pods"
REAL_CRDS = REAL_DATA / "rancher-charts/assets/fleet-crd/fleet-crd-104.0.0+up0.10.0.tgz"
# After one of these, the agent records the deployment as applied and never tries again.
FINAL_ERRORS = ("timed out waiting for the condition", "error validating data", "chart requires kubeVersion",
                "YAML parse error")


def bundled(number: int, *more: Json, **about: Json) -> Chart:
    """The sample app, as Fleet's agent stores it."""
    return charts.app(number, *more, annotations={
        "fleet.cattle.io/bundle-id": "mcc-app", "fleet.cattle.io/agent-namespace": "cattle-fleet-system"}, **about)


class Fleet:
    """Has the CRDs of the real fleet-crd chart where the real data is there, and else small ones."""

    def __init__(self, stage: Stage, chart: Chart) -> None:
        self.stage, self.api, self.chart = stage, stage.api, chart
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.tried = "0"
        if REAL_CRDS.exists():
            stage.helm("install", "fleet-crd", REAL_CRDS)
            stage.await_crd("bundles.fleet.cattle.io")
            stage.await_crd("bundledeployments.fleet.cattle.io")
        else:
            for kind in ("Bundle", "BundleDeployment"):
                made = crd(kind, "fleet.cattle.io", version="v1alpha1")
                made["spec"]["versions"][0]["subresources"] = {"status": {}}
                stage.define(made)
        if not self.api.find("/api/v1/namespaces/fleet-local"):
            self.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": "fleet-local"}})
        self.api.send("POST", BUNDLE.rpartition("/")[0], thing(GROUP, "Bundle", "mcc-app", spec={}))
        deployment = thing(GROUP, "BundleDeployment", "mcc-app", spec={
            "deploymentID": "content:0", "options": {"helm": {"releaseName": "app", "timeoutSeconds": 600}}})
        deployment["metadata"]["labels"] = {"fleet.cattle.io/bundle-name": "mcc-app",
                                            "fleet.cattle.io/bundle-namespace": "fleet-local"}
        self.api.send("POST", DEPLOYMENT.rpartition("/")[0], deployment)

    def __enter__(self) -> "Fleet":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped.set()
        self.thread.join()

    def start_agent(self, name: str) -> None:
        self.stage.kubelet.run("fleet-agent")
        pod = thing("v1", "Pod", name) | charts.pod_template("fleet-agent", "example.test/fleet-agent")
        pod["metadata"]["name"] = name
        self.api.send("POST", AGENT_PODS, pod)
        wait_until(lambda: self.api.get(f"{AGENT_PODS}/{name}")["status"].get("containerStatuses"), "the agent")

    def restart_agent(self, name: str) -> None:
        time.sleep(1.1)  # Kubernetes keeps times in whole seconds.
        self.api.send("DELETE", f"{AGENT_PODS}?labelSelector=app=fleet-agent")
        self.start_agent(name)

    def report_error(self, message: str, condition: str = "Deployed", **more: Json) -> None:
        self.report(ready=False, conditions=[{"type": condition, "status": "False", "message": message}], **more)

    def report(self, **status: Json) -> None:
        self.api.send("PATCH", f"{DEPLOYMENT}/status", {"status": status})

    def syncs(self) -> int:
        return int(self.api.get(BUNDLE)["spec"].get("forceSyncGeneration", 0))

    def run(self) -> None:
        """The agent's own retries back off for minutes, so here only a new deployment id wakes it."""
        while not self.stopped.wait(0.1):
            with contextlib.suppress(*TROUBLES):
                spec = self.api.get(BUNDLE)["spec"]
                generation = spec.get("forceSyncGeneration", 0)
                if spec.get("paused") or str(generation) == self.tried:
                    continue
                self.tried = str(generation)
                self.api.send("PATCH", DEPLOYMENT, {"spec": {
                    "deploymentID": f"content:{generation}", "options": {"forceSyncGeneration": generation}}})
                self.deploy(generation)

    def deploy(self, generation: int) -> None:
        run = self.stage.user.call(tool(self.stage.helm_name), "upgrade", "app", self.stage.file_of(self.chart),
                                   "-n", "apps", code=None)
        applied = {"appliedDeploymentID": f"content:{generation}"}
        if run.code == 0:
            self.report(ready=True, nonModified=True, syncGeneration=generation, conditions=[],
                        release=f"apps/app:{self.stage.records()[-1]['version']}", **applied)
        elif any(error in run.err for error in FINAL_ERRORS):
            self.report_error("not installed: " + run.err, "Installed", release="", **applied)
        else:
            self.report_error(run.err)
