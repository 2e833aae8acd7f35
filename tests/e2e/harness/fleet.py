"""Stands in for Fleet's controller and agent, for one Bundle. Files that are named here are rancher/fleet's."""

import hashlib

from . import charts
from .api import Json
from .basics import REAL_DATA
from .charts import Chart, thing
from .control_plane import ControlPlane
from .owner import Owner, container_status, moment, own_pods, provide_kind, provide_namespace, running
from .proxy import Proxy
from .stage import Stage
from .user import User

GROUP = "fleet.cattle.io/v1alpha1"
BUNDLE = f"/apis/{GROUP}/namespaces/fleet-local/bundles/mcc-app"
DEPLOYMENT = f"/apis/{GROUP}/namespaces/fleet-local/bundledeployments/mcc-app"
AGENT = "/api/v1/namespaces/cattle-fleet-system/pods/fleet-agent-0"
REAL_CRDS = REAL_DATA / "rancher-charts/assets/fleet-crd/fleet-crd-104.0.0+up0.10.0.tgz"
# One for each way to treat a pending revision that Harvester 1.2 to 1.8 have shipped.
VERSIONS = ("0.12.0", "0.14.3", "0.15.2")
# The agent adds these to the chart: internal/helmdeployer/install.go at v0.12.0.
ANNOTATIONS = {"fleet.cattle.io/bundle-id": "mcc-app", "fleet.cattle.io/agent-namespace": "cattle-fleet-system"}
# After one of these, it records the deployment as applied: internal/cmd/agent/deployer/deployer.go at v0.15.2.
FINAL_ERRORS = ("timed out waiting for the condition", "error validating data", "chart requires kubeVersion",
                "YAML parse error")


def bundled(number: int, *more: Json, **about: Json) -> Chart:
    """The sample app, as Fleet's agent stores it."""
    return charts.app(number, *more, annotations=ANNOTATIONS, **about)


def made_by(managed_chart: str) -> dict[str, str]:
    """Annotations of its Bundle: rancher/rancher pkg/controllers/provisioningv2/managedchart at commit 075ef211."""
    return {"objectset.rio.cattle.io/id": "mcc-bundle", "objectset.rio.cattle.io/owner-name": managed_chart,
            "objectset.rio.cattle.io/owner-namespace": "fleet-local",
            "objectset.rio.cattle.io/owner-gvk": "management.cattle.io/v3, Kind=ManagedChart"}


def install_real_crds(stage: Stage) -> None:
    """Where the real data is there. They drop the fields that Fleet does not know, and cost some seconds."""
    if REAL_CRDS.exists():
        stage.helm("install", "fleet-crd", REAL_CRDS)


def fleet_on(stage: Stage, version: str = VERSIONS[0], proxy: Proxy | None = None) -> "Fleet":
    """From 0.15 the field manager matters, so the agent needs a proxy."""
    fleet = Fleet(stage.plane, stage.user, version)
    if proxy:
        proxy.field_manager, fleet.env = fleet.field_manager, {"KUBECONFIG": proxy.kubeconfig}
    return fleet


class Fleet(Owner):
    # The name of its program: package/Dockerfile.agent at v0.15.2.
    field_manager = "fleetagent"

    def __init__(self, plane: ControlPlane, user: User, version: str, namespace: str = "apps") -> None:
        super().__init__(plane, user, namespace)
        self.version, self.image = tuple(map(int, version.split("."))), f"example.test/fleet-agent:v{version}"
        self.helm_name = "helm4" if self.version >= (0, 15) else "helm3"
        self.seen_syncs = 0
        self.is_down = False
        for kind in ("Bundle", "BundleDeployment"):
            provide_kind(self.api, kind, "fleet.cattle.io", "v1alpha1", has_status=True)
        for name in ("fleet-local", "cattle-fleet-system"):
            provide_namespace(self.api, name)
        options = {"defaultNamespace": namespace, "helm": {"releaseName": "app", "timeoutSeconds": 600}}
        self.create(BUNDLE, thing(GROUP, "Bundle", "", spec=options, metadata={"annotations": made_by("app")}))
        self.create(DEPLOYMENT, thing(GROUP, "BundleDeployment", "", spec={"options": options}, metadata={"labels": {
            "fleet.cattle.io/bundle-name": "mcc-app", "fleet.cattle.io/bundle-namespace": "fleet-local"}}))
        # internal/cmd/controller/agentmanagement/agent/manifest.go at v0.11.0.
        self.sidecars = ["fleet-agent-clusterstatus"] * ((0, 10) <= self.version < (0, 12))
        self.create(AGENT, own_pods("fleet-agent", self.image, {"app": "fleet-agent"}, "fleet-agent", *self.sidecars))
        self.start_agent(ago=3600)

    def report_agent(self, state: Json) -> None:
        self.is_down = "running" not in state
        self.report_pod(AGENT, container_status("fleet-agent", self.image, state),
                        *(container_status(name, self.image, running(3600)) for name in self.sidecars))

    def start_agent(self, ago: float = 0) -> None:
        """A negative time is for a run whose clock is ahead."""
        self.report_agent(running(ago))

    def died(self) -> None:
        self.report_agent({"waiting": {"reason": "CrashLoopBackOff"}})

    # The controller.

    def syncs(self) -> int:
        return int(self.api.get(BUNDLE)["spec"].get("forceSyncGeneration", 0))

    def is_woken(self) -> bool:
        return self.syncs() != self.seen_syncs

    def pass_on(self) -> Json:
        """The id is that of the content and the options: internal/cmd/controller/options/calculate.go at v0.15.2."""
        spec = self.api.get(BUNDLE)["spec"]
        self.seen_syncs = spec.get("forceSyncGeneration", 0)
        identifier = f"s-{self.chart.digest[:61]}:{hashlib.sha256(str(self.seen_syncs).encode()).hexdigest()}"
        return self.api.send("PATCH", DEPLOYMENT, {"spec": {"paused": True} if spec.get("paused") else {
            "paused": None, "deploymentID": identifier, "options": {"forceSyncGeneration": self.seen_syncs}}})

    def summarize(self, state: str, message: str = "") -> None:
        counts = dict.fromkeys(("ready", "notReady", "errApplied"), 0) | {state[0].lower() + state[1:]: 1}
        unready = [{"name": "fleet-local/local", "bundleState": state, "message": message}] * (state != "Ready")
        self.api.send("PATCH", f"{BUNDLE}/status", {"status": {
            "summary": counts | {"desiredReady": 1, "nonReadyResources": unready},
            "conditions": [{"type": "Ready", "status": str(state == "Ready"), "lastUpdateTime": moment()}]}})

    # The agent.

    def report(self, errors: dict[str, str], ago: float = 0, **status: Json) -> None:
        """`errors` has a message for each condition, or none if it is true.

        A condition's time moves only when the condition changes, so not for the same error again:
        internal/cmd/agent/controller/bundledeployment_controller.go and deployer/monitor at v0.15.2."""
        conditions = {each["type"]: each for each in self.api.get(DEPLOYMENT).get("status", {}).get("conditions", [])}
        for kind, error in errors.items():
            if kind not in conditions or conditions[kind].get("message", "") != error:
                conditions[kind] = {"type": kind, "status": str(not error), "lastUpdateTime": moment(ago)} | (
                    {"reason": "Error", "message": error} if error else {})
        self.api.send("PATCH", f"{DEPLOYMENT}/status", {"status": status | {"conditions": list(conditions.values())}})

    def report_error(self, error: str, ago: float = 0) -> None:
        """One that it will try again after. The rest of the status stays as it was."""
        self.report({"Deployed": error}, ago)
        self.summarize("ErrApplied", error)

    def report_unready(self) -> None:
        self.report({"Ready": (error := f"deployment.apps {self.namespace}/app is not ready")}, ready=False)
        self.summarize("NotReady", error)

    def act(self) -> str:
        """After internal/cmd/agent/deployer/deployer.go at v0.15.2."""
        if self.is_down:
            self.start_agent()
        deployment = self.pass_on()
        spec, status = deployment["spec"], deployment.get("status", {})
        if spec.get("paused"):
            return "the Bundle is paused"
        revision = int(status.get("release", "").rpartition(":")[2] or 0)
        if spec["deploymentID"] == status.get("appliedDeploymentID") and (not revision or revision in self.history()):
            return ""
        error = self.run_helm()
        applied = {"appliedDeploymentID": spec["deploymentID"], "nonModified": True}
        if not error:
            self.report(dict.fromkeys(("Installed", "Deployed", "Ready"), ""), ready=True, **applied,
                        syncGeneration=self.seen_syncs, release=f"{self.namespace}/app:{self.newest()[0]}")
            self.summarize("Ready")
        elif any(words in error for words in FINAL_ERRORS):
            self.report({"Installed": f"not installed: {error}", "Deployed": "", "Ready": f"not ready: {error}"},
                        ready=False, release=None, **applied)
            self.summarize("ErrApplied", f"not installed: {error}")
        else:
            self.report_error(error)
        return error

    def run_helm(self) -> str:
        """After internal/helmdeployer/install.go at v0.12.0, v0.14.3 and v0.15.2."""
        is_new, (number, status) = self.version >= (0, 15), self.newest()
        if status == "uninstalling" or (status == "pending-install" and (0, 13, 2) <= self.version <= (0, 14, 3)):
            if error := self.helm("uninstall"):
                return error
        history = self.history()
        if not history or not (is_new or "deployed" in history.values()):
            return self.helm("install", "--replace")
        if status.startswith("pending"):
            if is_new and number - 1 not in history:
                self.mark_failed()
            elif error := self.helm("rollback", "--history-max=0", *["--server-side=false"] * is_new):
                return error
        return self.helm("upgrade", "--history-max=2", "--take-ownership")
