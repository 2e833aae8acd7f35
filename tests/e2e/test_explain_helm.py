"""Helm's own error, piped into `explain`, gets the id that `plan` or `doctor` gives for the same scene.

The differential test does this for the changes that the API server refuses."""

import base64
import random

import pytest

from harness import troubles
from harness.basics import wait_until
from harness.charts import app, claim, crd, hook_job, thing
from harness.stage import CRDS
from ways import APP_2, NOW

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
    assert cause in both.ask("repair", "app", code=3).findings()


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
    assert "image-pull" in both.ask("doctor", *APP_2).findings()
