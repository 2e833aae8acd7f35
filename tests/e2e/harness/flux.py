"""Stands in for Flux's helm-controller, for one HelmRelease. Files that are named here are fluxcd/helm-controller's."""

from . import charts
from .api import Json
from .charts import Chart, thing
from .control_plane import ControlPlane
from .owner import Owner, container_status, moment, own_pods, provide_kind, running
from .user import User

IMAGE = "example.test/helm-controller"
RESET = "reconcile.fluxcd.io/resetAt"


def labels_for(namespace: str) -> dict[str, str]:
    """Flux puts these on every object that it renders."""
    return {"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": namespace}


def fluxed(number: int, *more: Json) -> Chart:
    return charts.pack("app", f"{number}.0.0", [
        charts.labelled(each, labels_for("apps")) for each in (charts.deployment("app"), *more)])


class Flux(Owner):
    def __init__(self, plane: ControlPlane, user: User, namespace: str = "apps") -> None:
        super().__init__(plane, user, namespace)
        self.path = f"/apis/helm.toolkit.fluxcd.io/v2/namespaces/{namespace}/helmreleases/web"
        self.pod = f"/api/v1/namespaces/{namespace}/pods/helm-controller-0"
        # While this stays the same, it has nothing to do, or has given up.
        self.last_seen: object = None
        self.error = ""
        provide_kind(self.api, "HelmRelease", "helm.toolkit.fluxcd.io", "v2", has_status=True)
        self.create(self.path, thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "", spec={
            "interval": "10m", "releaseName": "app",
            "chart": {"spec": {"chart": "app", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}}))
        # config/manager/deployment.yaml at commit 29d6035f.
        self.create(self.pod, own_pods("manager", IMAGE, {"app": "helm-controller"}, "manager"))
        self.report_pod(self.pod, container_status("manager", IMAGE, running(3600)))

    def want(self, chart: Chart) -> None:
        self.chart = chart
        self.api.send("PATCH", self.path, {"spec": {"chart": {"spec": {"version": chart.version}}}})

    def suspend(self, suspended: bool = True) -> None:
        self.api.send("PATCH", self.path, {"spec": {"suspend": suspended}})

    def died(self) -> None:
        self.report_pod(self.pod, container_status("manager", IMAGE, running(), restartCount=1))

    def report(self, message: str, **conditions: tuple[object, str]) -> str:
        """Each condition is a status and a reason."""
        self.api.send("PATCH", f"{self.path}/status", {"status": {"conditions": [
            {"type": kind, "status": str(status), "reason": reason, "message": message, "lastTransitionTime": moment()}
            for kind, (status, reason) in conditions.items()]}})
        return message

    def act(self) -> str:
        """After internal/reconcile/state.go at commit 2d927b9b and atomic_release.go at 00785fbf, with no retries."""
        release = self.api.get(self.path)
        if release["spec"].get("suspend"):
            return "the HelmRelease is suspended"
        asked = self.chart.digest, release["metadata"].get("annotations", {}).get(RESET)
        if self.newest()[1].startswith("pending"):
            self.mark_failed()
        status = self.newest()[1]
        if status in ("uninstalling", "superseded"):
            return self.report(f"cannot tell the state of a release that is {status}", Ready=(False, "StateError"))
        if self.last_seen == (asked, self.newest()):
            return self.error
        verb = "install" if status in ("", "uninstalled") else "upgrade"
        self.report(f"running the {verb}", Ready=("Unknown", "Progressing"), Reconciling=(True, "Progressing"))
        self.error = self.helm(verb, "--replace" if verb == "install" else "--history-max=5")
        self.last_seen = asked, self.newest()
        if self.error:
            self.report(self.error, Ready=(False, f"{verb.title()}Failed"), Stalled=(True, "RetriesExceeded"))
        else:
            self.report(f"the {verb} has succeeded", Ready=(True, f"{verb.title()}Succeeded"))
        return self.error
