"""Stands in for the helm-controller of RKE2 and k3s, and for the script in its Job. The Job is a real one."""

from .api import Json
from .basics import wait_until
from .charts import Chart, app, thing
from .control_plane import ControlPlane
from .owner import Owner, container_status, moment, own_pods, provide_kind, provide_namespace, running
from .user import User

HELM_CHART = "/apis/helm.cattle.io/v1/namespaces/cattle-system/helmcharts/app"
CONFIG = HELM_CHART.replace("helmcharts", "helmchartconfigs")
JOB = "/apis/batch/v1/namespaces/cattle-system/jobs/helm-install-app"
PODS = "/api/v1/namespaces/cattle-system/pods"
HASH = "helmcharts.helm.cattle.io/configHash"
UNMANAGED = "helmcharts.helm.cattle.io/unmanaged"
# The tags of k3s-io/klipper-helm whose `entry` is followed. They go with k3s-io/helm-controller v0.16.13 and v0.17.7.
OLD, NEW = "v0.9.8-build20250709", "v0.13.3-build20260727"
# RKE2 writes this into every chart that it ships.
ANNOTATIONS = {"fleet.cattle.io/bundle-id": "rke2"}


def shipped(number: int, *more: Json) -> Chart:
    return app(number, *more, annotations=ANNOTATIONS)


def job(image: str, retries: int = 1000, **env: str) -> Json:
    """After pkg/controllers/chart/chart.go at v0.17.7."""
    labels = {"helmcharts.helm.cattle.io/chart": "app"}
    template = own_pods("helm", image, labels, "helm", restartPolicy="OnFailure")
    template["spec"]["containers"][0]["env"] = [{"name": name, "value": value} for name, value in env.items()]
    return thing("batch/v1", "Job", "", metadata={"name": "helm-install-app", "labels": labels},
                 spec={"backoffLimit": retries, "template": template})


def has_condition(obj: Json, kind: str) -> bool:
    return any(each["type"] == kind and each["status"] == "True" for each in obj["status"].get("conditions", []))


class HelmController(Owner):
    def __init__(self, plane: ControlPlane, user: User, script: str = OLD, namespace: str = "apps",
                 **spec: Json) -> None:
        """`spec` is for the HelmChart."""
        super().__init__(plane, user, namespace)
        self.is_new, self.image = script == NEW, f"example.test/klipper-helm:{script}"
        self.helm_name = "helm4" if self.is_new else "helm3"
        self.pod: Json = None  # The last one that ran.
        self.started = ""
        self.is_edited = False  # Since the Job was made.
        provide_namespace(self.api, "cattle-system")
        for kind in ("HelmChart", "HelmChartConfig"):
            provide_kind(self.api, kind, "helm.cattle.io", "v1")
        self.create(HELM_CHART, thing("helm.cattle.io/v1", "HelmChart", "", status={"jobName": "helm-install-app"},
                                      spec={"chart": "app", "targetNamespace": namespace} | spec))

    def configure(self, policy: str) -> None:
        self.create(CONFIG, thing("helm.cattle.io/v1", "HelmChartConfig", "", spec={"failurePolicy": policy}))

    # The controller, after pkg/controllers/chart/chart.go at v0.16.13 and v0.17.7.

    def want(self, chart: Chart) -> None:
        if chart != self.chart:
            self.chart = chart
            self.api.send("PATCH", HELM_CHART, {"spec": {"version": chart.version}})
            self.is_edited = True
            if self.needs_job():
                self.make_job()

    def make_job(self) -> None:
        self.is_edited = False
        self.delete(JOB)
        wait_until(lambda: not self.api.find(JOB), "the Job to go")
        spec, config = self.api.get(HELM_CHART)["spec"], self.api.find(CONFIG) or {"spec": {}}
        env = {"NAME": "app", "VERSION": self.chart.version, "TARGET_NAMESPACE": self.namespace,
               "FAILURE_POLICY": config["spec"].get("failurePolicy") or spec.get("failurePolicy") or "reinstall"}
        if self.is_new:
            env |= {"EXPECTED_RELEASE_REVISION": str(self.newest()[0]), "CONFIG_HASH": self.chart.digest[:63]}
        self.create(JOB, job(self.image, spec.get("backOffLimit", 1000), **env))

    def needs_job(self) -> bool:
        """An edit replaces the Job, even a suspended one. Both make a deleted Job again. Only the new one looks at
        the release."""
        if UNMANAGED in self.api.get(HELM_CHART)["metadata"].get("annotations", {}):
            return False
        if self.is_edited or not (found := self.api.find(JOB)):
            return True
        if not self.is_new or not has_condition(found, "Complete"):
            return False
        labels = records[-1]["metadata"]["labels"] if (records := self.records()) else {}
        return (labels.get("status"), labels.get(HASH)) != ("deployed", self.chart.digest[:63])

    # The kubelet.

    def live_pod(self) -> Json:
        uid = self.api.get(JOB)["metadata"]["uid"]
        return next((each for each in self.api.items(f"{PODS}?labelSelector=controller-uid={uid}")
                     if each["status"]["phase"] in ("Pending", "Running")
                     and "deletionTimestamp" not in each["metadata"]), None)

    def is_woken(self) -> bool:
        return self.needs_job() or bool((pod := self.live_pod()) and pod["status"]["phase"] == "Pending")

    def report(self, state: Json, phase: str = "Running", **more: Json) -> None:
        self.report_pod(f"{PODS}/{self.pod['metadata']['name']}", container_status("helm", self.image, state, **more),
                        phase=phase)

    def restarts(self) -> int:
        return int(self.pod["status"].get("containerStatuses", [{}])[0].get("restartCount", 0))

    def start_container(self) -> None:
        self.pod, self.started = wait_until(self.live_pod, "the Job's pod"), moment()
        self.report(running(), restartCount=self.restarts())

    def ended(self, code: int) -> Json:
        return {"terminated": {"exitCode": code, "startedAt": self.started, "finishedAt": moment()}}

    def crash(self, code: int) -> None:
        self.report({"waiting": {"reason": "CrashLoopBackOff"}}, lastState=self.ended(code),
                    restartCount=self.restarts() + 1)

    def died(self) -> None:
        self.crash(137)

    def act(self) -> str:
        if self.needs_job():
            self.make_job()
        found = self.api.get(JOB)
        if has_condition(found, "Complete"):
            return ""
        if found["spec"].get("suspend") or has_condition(found, "Failed"):
            return "the Job is suspended, or has failed"
        self.start_container()
        env = {each["name"]: each.get("value", "") for each in self.pod["spec"]["containers"][0]["env"]}
        # Under `retry` the script exits 0 after a failed upgrade.
        if (error := self.script(env)) and not (self.is_new and env["FAILURE_POLICY"] == "retry"):
            self.crash(1)
            return error
        self.report(self.ended(0), "Succeeded", restartCount=self.restarts())
        wait_until(lambda: has_condition(self.api.get(JOB), "Complete"), "the Job to end")
        return error or self.act()

    # The script. It leaves out mapkubeapis.

    def script(self, env: dict[str, str]) -> str:
        (number, status), policy = self.newest(), env["FAILURE_POLICY"]
        labels = [f"--labels={HASH}={env['CONFIG_HASH']}"] if self.is_new else []
        if number and env.get("EXPECTED_RELEASE_REVISION", str(number)) != str(number):
            return ""  # Someone else has made a revision since this Job was made.
        upgradable = ("deployed", "pending-upgrade", *["superseded"] * self.is_new)
        is_broken = status.startswith("pending") or status in ("uninstalling", *["superseded"] * self.is_new)
        if is_broken:
            self.mark_failed()
        if status in upgradable:
            return self.helm("upgrade", *labels)
        if is_broken or status == "failed":
            if policy == "retry" and self.is_new:
                return self.helm("upgrade", *labels)
            if policy != "reinstall":
                return f"the policy {policy} leaves a failed release to a person"
            self.helm("uninstall")
        return self.helm("install", *labels)
