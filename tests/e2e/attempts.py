"""Attempts that did not finish, and what must hold once they are cleared up."""

import yaml

from harness.basics import tool
from harness.charts import deployment, hook_job
from ways import NOW

APPS = "/api/v1/namespaces/apps"
CLAIMS = f"{APPS}/persistentvolumeclaims"
WEB = "/apis/apps/v1/namespaces/apps/deployments/web"
WIDGET = "/apis/example.test/v1/namespaces/apps/widgets/one"
HELD = "example.test/job:held"
MIGRATE = hook_job("migrate", "pre-upgrade", HELD)
FINISH = ("--strategy", "finish", "--skip-hooks")


def use_helm(stage, name):
    """From now on, for the test and for the program."""
    stage.helm_name = name
    (link := stage.user.home / "bin/helm").unlink()
    link.symlink_to(tool(name))


def install_with_helm3(stage, chart):
    """Helm 4 then patches as Helm 3 does. Its server-side apply would drop stale fields by itself."""
    stage.user.call(tool("helm3"), "install", chart.name, stage.file_of(chart), "-n", "apps")


def web(**container):
    made = deployment("web", "example.test/web:1")
    made["spec"]["template"]["spec"]["containers"][0] |= container
    return made


def container_of_web(stage):
    return stage.api.get(WEB)["spec"]["template"]["spec"]["containers"][0]


def edit_web(stage, **container):
    stage.api.send("PATCH", WEB, {"spec": {"template": web(**container)["spec"]["template"]}})


def leave_pending(stage, chart):
    """As if Helm had died after its last write to an object. A real kill could come before that."""
    [before] = (each["version"] for each in stage.records(chart.name) if each["info"]["status"] == "deployed")
    stage.install(chart)
    stage.forge_status(chart.name, before, "deployed")
    stage.forge_payload(chart.name, len(stage.records(chart.name)), lambda payload: payload["info"].update(
        status="pending-upgrade", description="Preparing upgrade"))


def time_out(stage, number, action):
    """Makes a revision what Helm leaves when its wait ends."""
    stage.forge_payload("app", number, lambda payload: payload["info"].update(
        status="failed", description=f'{action} "app" failed: context deadline exceeded'))


def die_in_hook(stage, verb, *arguments):
    """Kills Helm in a hook with the image HELD, before it has written any other object."""
    helm = stage.begin(verb, "app", HELD, *arguments)
    helm.kill(), helm.communicate(), stage.kubelet.release()


def repair(stage, *arguments, code=0):
    return stage.ask("repair", "app", "--yes", *NOW, *arguments, code=code)


def assert_runs(stage, number):
    found = stage.deployed()[0], stage.image(), stage.config_maps()
    assert found == (f"{number}.0.0", f"example.test/app:v{number}.0.0",
                     {"common": {f"key{number}": "set"}, f"only{number}": {}}), found


def assert_records_are_true(stage):
    """A rollback deploys a record's manifest, so each must equal the first one of its version, which Helm made."""
    made_by_helm = {}
    for record in stage.records():
        objects = {(each["kind"], each["metadata"]["name"]): each
                   for each in yaml.safe_load_all(record["manifest"]) if each}
        version = record["chart"]["metadata"]["version"]
        assert objects == made_by_helm.setdefault(version, objects), f"revision {record['version']} is not {version}"
