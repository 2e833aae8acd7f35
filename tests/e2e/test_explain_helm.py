"""Helm's own error, piped into `explain`, gets the id that `plan` or `doctor` gives for the same scene.

The differential test does this for the changes that the API server refuses."""

import base64
import random
import re

import pytest

from harness import troubles
from harness.basics import wait_until
from harness.charts import annotated, app, claim, config_map, crd, deployment, hook_job, thing
from harness.stage import CRDS
from ways import APP_2, NOW, commands_in

WAIT = ("--wait", "--timeout", "3s", "--debug")


def explain_upgrade(stage, chart, *flags):
    run = stage.user.call("helm", "upgrade", "app", stage.file_of(chart), "-n", "apps", *flags, code=1)
    return stage.ask("explain", stdin=run.out + run.err)


def await_refusal(stage, *flags):
    wait_until(lambda: stage.run("plan", *APP_2, *flags, code=None).code == 3, "the API server to notice")


def killed_helm(stage):
    stage.abandon(app(1))


def dead_webhook(stage):
    troubles.dead_webhook(stage, "configmaps", "CREATE")
    await_refusal(stage)


def dead_webhook_on_records(stage):
    troubles.dead_webhook(stage, "secrets", "CREATE")
    await_refusal(stage)


def removed_api(stage):
    stage.define(crd("Widget"))
    stage.install(app(1, thing("example.test/v1", "Widget", "one")))
    stage.api.send("DELETE", f"{CRDS}/widgets.example.test")
    wait_until(lambda: not stage.api.find("/apis/example.test/v1"), "the API to go")


def no_rights(stage):
    stage.user.call("sh", "-ec", """kubectl create clusterrole reader --verb=get,list --resource=secrets,configmaps
                                    kubectl create clusterrolebinding reader --clusterrole=reader --user=guest""")
    guest = stage.user.write("guest", stage.plane.config(user={"token": stage.plane.tokens["guest"]}))
    await_refusal(stage, "--kubeconfig", guest)
    return "--kubeconfig", guest


@pytest.mark.parametrize("arrange, cause", [
    (killed_helm, "helm-pending"),
    (dead_webhook, "webhook-no-endpoints"), (dead_webhook_on_records, "webhook-no-endpoints"),
    (removed_api, "api-removed"), (no_rights, "permission-denied")])
def test_a_state_of_the_cluster(both, arrange, cause):
    both.install(app(1))
    both.repository.publish(app(2))
    flags = arrange(both) or ()
    assert cause in both.ask("plan", *APP_2, *NOW, *flags, code=None).findings()
    assert explain_upgrade(both, app(2), *flags).findings() == [cause]


@pytest.mark.parametrize("status, cause", [("uninstalled", "release-missing"), ("uninstalling", "helm-uninstalling")])
def test_where_helm_has_one_error_for_two_states_the_next_command_tells_them_apart(both, status, cause):
    both.install(app(1))
    both.forge_status("app", 1, status)
    run = explain_upgrade(both, app(2))
    assert run.findings() == ["helm-no-deployed"] and "repair app" in run.out
    assert cause in both.ask("repair", "app", *NOW, code=3).findings()


@pytest.mark.parametrize("chart, cause", [
    (app(2, '{{ fail "no" }}'), "render-failed"), (app(2, "a: b: c"), "render-failed"),
    (app(2, kubeVersion="< 1.20.0-0"), "kube-version"),
    (app(2, "{{/* " + base64.b64encode(random.Random(1).randbytes(900_000)).decode() + " */}}"), "record-too-large")])
def test_a_chart_that_helm_refuses(both, chart, cause):
    both.install(app(1))
    both.repository.publish(chart)
    assert cause in both.ask("plan", *APP_2, code=3).findings("blocker")
    assert explain_upgrade(both, chart).findings() == [cause]


def test_a_hook_that_fails(both):
    both.install(app(1))
    both.kubelet.hold(":gone")
    job = hook_job("migrate", "pre-upgrade", "example.test/migrate:gone")
    job["spec"]["activeDeadlineSeconds"] = 1
    assert explain_upgrade(both, app(2, job)).findings() == ["hook-failed"]
    assert "hook-failed" in both.ask("doctor", *APP_2).findings()


def explain_helm(stage, *arguments):
    run = stage.user.call("helm", *arguments, "-n", "apps", code=1)
    return stage.ask("explain", stdin=f"$ helm {' '.join(map(str, arguments))} -n apps\n{run.out}{run.err}")


def follow(stage, finding):
    """Pastes the first command of a fix. After `doctor`, or when told to wait, pastes the `repair` that is printed."""
    command = commands_in(finding)[0]
    is_doctor = " doctor" in command
    run = stage.user.call("sh", "-c", command + " --yes" * (not is_doctor), code=None)
    assert run.code in (0, 4), run.words
    if is_doctor or run.code == 4:
        assert (repairs := re.findall(r"(?m)^ +(\S*helm-reconcile repair .*)", run.out + run.err)), run.words
        stage.user.call("sh", "-c", f"{repairs[0]} --yes")


def test_a_hooks_job_from_an_earlier_run(both):
    def migrate(tag):
        job = hook_job("migrate", "pre-install,pre-upgrade", f"example.test/migrate:{tag}")
        return annotated(job, hook="pre-install,pre-upgrade", hook_delete_policy="hook-failed")

    both.install(app(1, migrate(1)))
    run = explain_helm(both, "upgrade", "app", both.file_of(app(2, migrate(2))))
    assert run.findings() == ["hook-left-over"] and "repair apps/app" in run.out
    follow(both, run.finding("hook-left-over"))
    both.install(app(2, migrate(2)))
    assert both.deployed()[0] == "2.0.0"

    # Helm's error alone names no release.
    follow(both, explain_upgrade(both, app(3, migrate(3))).finding("hook-left-over"))
    both.install(app(3, migrate(3)))
    assert both.deployed()[0] == "3.0.0"


def test_deleted_records(both):
    both.install(app(1))
    before = both.api.get("/apis/apps/v1/namespaces/apps/deployments/app")["metadata"]["uid"]
    both.api.send("DELETE", both.record_path("app", 1))
    finding = explain_upgrade(both, app(2)).finding("helm-no-deployed")
    assert "no release app" in both.user.call("sh", "-c", commands_in(finding)[0], code=3).words

    [flag] = re.findall(r"run your Helm command again with `(\S+)`", finding["fix"])
    both.helm("upgrade", "app", both.file_of(app(2)), flag)
    assert both.image() == "example.test/app:v2.0.0"
    assert both.api.get("/apis/apps/v1/namespaces/apps/deployments/app")["metadata"]["uid"] == before


def test_an_atomic_upgrade_that_cannot_roll_back(both):
    # The rollback stops at its hook, before it has changed anything.
    both.install(app(1, hook_job("check", "pre-rollback", "example.test/check:slow")))
    both.kubelet.hold(":v2.0.0"), both.kubelet.hold(":slow")
    finding = explain_upgrade(both, app(2), "--atomic", "--timeout", "2s").finding("rollback-failed")
    assert both.image() == "example.test/app:v2.0.0"

    both.kubelet.unpullable = {":v2.0.0"}
    follow(both, finding)
    assert both.image() == "example.test/app:v1.0.0" and both.deployed()[0] == "1.0.0"


def test_a_delete_hook_that_times_out(both):
    both.install(app(1, hook_job("tidy", "pre-delete", "example.test/tidy:gone")))
    both.kubelet.hold(":gone")
    run = explain_helm(both, "uninstall", "app", "--timeout", "1s")
    assert run.findings() == ["hook-failed"] and "repair apps/app --strategy uninstall" in run.out


def test_a_claim_that_can_neither_grow_nor_shrink(both):
    def sized(size):
        made = claim("data")
        made["spec"]["resources"]["requests"]["storage"] = size
        return made

    both.install(app(1, sized("2Gi")))
    assert "no volume yet" in explain_upgrade(both, app(2, sized("3Gi"))).finding("claim-resize")["message"]
    both.api.send("PATCH", "/api/v1/namespaces/apps/persistentvolumeclaims/data/status",
                  {"status": {"phase": "Bound", "capacity": {"storage": "2Gi"}}})
    for size in "1Gi", "3Gi":
        run = explain_upgrade(both, app(2, sized(size)))
        assert run.findings() == ["claim-resize"]
    assert "2Gi" in both.user.call("sh", "-c", commands_in(run.finding("claim-resize"))[0]).out


def test_a_renamed_service_meets_its_own_port(both):
    def service(name):
        return thing("v1", "Service", name, spec={"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]})

    both.install(app(1, service("old")))
    run = explain_upgrade(both, app(2, service("new")))
    assert run.findings() == ["address-taken"] and "That is 30080." in run.out


def test_an_uninstall_whose_crd_is_gone(both):
    removed_api(both)
    both.user.env["KUBECACHEDIR"] = str(both.user.home / "new-cache")  # The old one still has the kind.
    run = explain_helm(both, "uninstall", "app", "--debug")
    assert run.findings() == ["api-removed"] and "repair apps/app --strategy uninstall" in run.out


def test_a_second_install(both):
    both.install(app(1))
    assert explain_helm(both, "install", "app", both.file_of(app(1))).findings() == ["name-in-use"]


def test_a_record_that_has_lost_its_labels(both):
    both.install(app(1))
    both.create(thing("v1", "Secret", "sh.helm.release.v1.app.v2"))
    assert explain_upgrade(both, app(2)).findings() == ["helm-corrupt"]


def test_a_key_that_stands_twice(both):
    def web(*entries):
        made = deployment("web")
        made["spec"]["template"]["spec"]["containers"][0]["env"] = [
            {"name": name, "value": value} for name, value in entries]
        return made

    both.install(app(1, web("Aa", "Bb")))
    both.repository.publish(chart := app(2, web("Ac", "Bd", "Ae")))
    assert both.ask("plan", *APP_2, code=3).findings("blocker") == ["duplicate-list-key"]
    [finding] = explain_upgrade(both, chart).json["findings"]
    assert finding["id"] == "duplicate-list-key" and "name=A" in finding["message"].replace('"', "")


def test_a_namespace_that_is_being_deleted(both):
    both.install(app(1))
    elsewhere = config_map("other")
    elsewhere["metadata"]["namespace"] = "leaving"
    both.repository.publish(chart := app(2, elsewhere))
    with troubles.terminating_namespace(both, "leaving"):
        assert both.ask("plan", *APP_2, code=3).findings("blocker") == ["namespace-terminating"]
        assert explain_upgrade(both, chart).findings() == ["namespace-terminating"]


@pytest.mark.parametrize("error, cause", [
    ('secrets is forbidden: User "ci" cannot create resource "secrets"', "permission-denied"),
    ('failed calling webhook "a.test": Post "https://a.b.svc/": EOF', "webhook-unreachable"),
    ('create: failed to create: admission webhook "a.test" denied the request: no', "record-unwritable"),
    ('warning: Hook pre-upgrade app/a.yaml failed: jobs.batch "a" already exists', "hook-left-over"),
    ("the moon is full", "helm-error")])
def test_a_failed_apply_gives_the_same_id(stage, error, cause):
    stage.install(app(1))
    stage.repository.publish(app(2))
    helm = stage.helm_that(f"echo 'Error: UPGRADE FAILED: {error}' >&2; exit 1")
    assert stage.ask("apply", "--yes", *APP_2, "--helm", helm, code=1).findings() == [cause]
    assert stage.ask("explain", stdin=f"Error: UPGRADE FAILED: {error}").findings() == [cause]


def test_a_claim_with_no_volume(both):
    both.install(app(1))
    run = explain_upgrade(both, app(2, claim("unbound")), *WAIT)
    assert run.findings() == ["pvc-unbound"]
    assert "pvc-unbound" in both.ask("doctor", *APP_2).findings()


def test_where_helm_names_only_the_workload_the_next_command_finds_the_cause(both):
    both.install(app(1))
    both.kubelet.hold(":v2.0.0")
    run = explain_upgrade(both, app(2), *WAIT)
    assert run.findings() == ["workload-not-ready"] and " doctor" in run.out
    both.await_stuck_pod(":v2.0.0")
    assert "image-pull" in both.ask("doctor", *APP_2).findings()
