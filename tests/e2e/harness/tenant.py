"""A team's account: the built-in role `edit` in the namespace apps, and nothing else."""

from pathlib import Path
from typing import Any

from .basics import PROGRAM, ROOT, tool, wait_until
from .charts import thing
from .stage import Stage
from .user import Run

RBAC = "rbac.authorization.k8s.io/v1"


def install_plugin(stage: Stage) -> None:
    """From the package, as a user does."""
    stage.user.call(ROOT / "scripts/packaging/assemble", "package", PROGRAM)
    unsigned = ["--verify=false"] if stage.helm_name == "helm4" else []
    stage.user.call(tool(stage.helm_name), "plugin", "install", stage.user.home / "package", *unsigned)


class Tenant:
    """Its runs use its own kubeconfig. `stage` goes on as the administrator."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.env = {"KUBECONFIG": self.kubeconfig()}
        stage.create(thing(RBAC, "RoleBinding", "tenant", subjects=[{"kind": "User", "name": "guest"}],
                           roleRef={"kind": "ClusterRole", "name": "edit"}))
        self.await_right("create", "secrets", "apps")

    def kubeconfig(self, namespace: str = "") -> Path:
        config = self.stage.plane.config(user={"token": self.stage.plane.tokens["guest"]})
        config["contexts"][0]["context"]["namespace"] = namespace
        return self.stage.user.write(f"tenant-{namespace}", config)

    def set_namespace(self, namespace: str) -> None:
        """In its context, which at first names none."""
        self.env["KUBECONFIG"] = self.kubeconfig(namespace)

    def await_right(self, verb: str, resource: str, namespace: str, group: str = "") -> None:
        review = {"spec": {"user": "guest", "resourceAttributes": {
            "verb": verb, "group": group, "resource": resource, "namespace": namespace}}}
        wait_until(lambda: self.stage.api.send(
            "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"], "the role")

    def run(self, *arguments: object, **options: Any) -> Run:
        return self.stage.user.run(*arguments, env=self.env | options.pop("env", {}), **options)

    def ask(self, *arguments: object, **options: Any) -> Run:
        return self.run(*arguments, "-o", "json", **options)

    def call(self, *command: object, **options: Any) -> Run:
        """Runs another program, such as `helm`."""
        return self.stage.user.call(*command, env=self.env | options.pop("env", {}), **options)
