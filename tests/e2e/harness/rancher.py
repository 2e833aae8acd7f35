"""Stands in for Rancher as it runs Helm: an Operation, and a pod for it."""

from .api import Json
from .charts import thing
from .owner import Owner, container_status, moment, own_pods, provide_kind, provide_namespace
from .stage import decode

SHELL = "example.test/shell"


def operation(name: str, namespace: str, *releases: tuple[str, str], timeout: str = "5m0s") -> Json:
    """For these releases and versions in turn. It belongs in the releases' namespace.

    After rancher/rancher pkg/catalogv2/helmop/operation.go at commit dca9878a, with the options of
    pkg/catalogv2/system/system.go at 01ff4386. Neither sets status.chart or status.version."""
    command: list[str] = []
    for release, version in releases:
        flags = ["--history-max=5", "--install=true", f"--namespace={namespace}", "--reset-values=true",
                 f"--timeout={timeout}", f"--version={version}", "--wait=true"]
        command += [";", "helm", "upgrade", *flags, release,
                    f"/home/shell/helm/{release}-{version.replace('+', '-')}.tgz"]
    return thing("catalog.cattle.io/v1", "Operation", name, status={
        "action": "upgrade", "command": command[1:], "namespace": namespace, "releaseName": releases[-1][0],
        "podName": name, "podNamespace": "cattle-system"})


def operation_pod() -> Json:
    return own_pods("helm", SHELL, {}, "helm", "proxy", restartPolicy="Never")


def operation_containers(started: str, ended: str | None = None, code: int = 1) -> list[Json]:
    """The container `ended` has exited just now."""
    over = {"terminated": {"exitCode": code, "startedAt": started, "finishedAt": moment()}}
    return [container_status(name, SHELL, over if name == ended else {"running": {"startedAt": started}})
            for name in ("helm", "proxy")]


class Rancher(Owner):
    """As it treats a system chart, after pkg/catalogv2/system/system.go at commit 01ff4386."""

    timeout = "5m0s"
    pod = started = ""

    def act(self) -> str:
        status = self.newest()[1]
        if status.startswith("pending"):
            return f"Rancher skips a release that is {status}"
        provide_kind(self.api, "Operation", "catalog.cattle.io", "v1")
        provide_namespace(self.api, "cattle-system")
        name = f"helm-operation-{len(self.made)}"
        self.pod, self.started = f"/api/v1/namespaces/cattle-system/pods/{name}", moment()
        self.create(self.pod, operation_pod())
        self.create(f"/apis/catalog.cattle.io/v1/namespaces/{self.namespace}/operations/{name}",
                    operation(name, self.namespace, (self.name, self.chart.version), timeout=self.timeout))
        self.report_pod(self.pod, *operation_containers(self.started))
        # It carries the user's values over only from a newest revision that is deployed.
        values = decode(self.records()[-1]).get("config", {}) if status == "deployed" else {}
        error = self.helm("upgrade", "--install", "--history-max=5", "--reset-values",
                          "--values", self.user.write("ranchers-values.json", values))
        self.report_pod(self.pod, *operation_containers(self.started, "helm", int(bool(error))))
        return error

    def died(self) -> None:
        self.report_pod(self.pod, *operation_containers(self.started, "helm", 137))
