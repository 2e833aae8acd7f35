"""Success is claimed only when it is seen and lasts, and a failure is told as it is."""

import signal
import time

import pytest
from harness.basics import tool, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK, app, claim, config_map, deployment, fleet, pack, rancher_charts
from harness.harvester import release_file
from harness.proxy import calls
from harness.stage import lease_of
from harness.user import finish
from ways import APP_2, APP_3, INCIDENT, NOW, by_apply, each_way

FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"


def from_helm(choose):
    return lambda call: call.from_helm and choose(call)


def test_a_container_that_keeps_crashing(both):
    both.install(app(1))
    both.repository.publish(app(2))
    both.kubelet.run("v2.0.0", seconds=1)
    flags = ("--yes", *APP_2, "--settle", "3s", "--timeout", "4s")

    run = both.ask("apply", *flags, code=5)

    assert run.findings() == ["crash-loop"] and "and ready" not in run.err
    assert both.ask("apply", *flags, code=None).findings("blocker") == ["crash-loop"]


def test_releases_settle_side_by_side(stage):
    def is_upgraded():
        looks.append(time.monotonic())
        return stage.history("rancher-webhook").endswith("2:deployed")

    looks = []
    stage.install_candidates()
    stage.kubelet.run("v0.12.0"), stage.kubelet.run("v0.7.0")
    process = stage.user.start("apply", "--yes", *INCIDENT, "--settle", "8s")
    wait_until(is_upgraded, "the last upgrade")
    said = finish(process).err
    assert time.monotonic() - looks[-2] > 8  # The last look may have come late.
    assert said.index("rancher-webhook: Upgrade") < said.index("fleet: revision 2 is deployed")


def test_a_deletion_that_helm_gets_wrong(both, proxy):
    both.install(app(1))
    both.repository.publish(app(2))
    is_read, started = calls("GET", "/configmaps/only1"), both.user.home / "started"
    rule = proxy.fail(from_helm(is_read))
    proxy.fail(lambda call: is_read(call) and started.exists() and not rule.spoilt, times=99)  # The reads ahead.
    by_apply(both, *APP_2, "--kubeconfig", proxy.kubeconfig, "--helm", both.helm_that("touch started"))
    assert rule.spoilt and set(both.config_maps()) == {"common", "only2"}


def test_a_revision_that_helm_fails_to_supersede(both, proxy):
    both.install(app(1))
    both.repository.publish(app(2))
    rule = proxy.fail(from_helm(calls("PUT", ".app.v1")))
    by_apply(both, *APP_2, "--kubeconfig", proxy.kubeconfig)
    assert rule.spoilt and both.history() == "1:superseded 2:deployed"


@pytest.mark.parametrize("nth", [1, 2], ids=["the-mark", "the-status"])
@pytest.mark.parametrize("status", [0, 500])
def test_a_write_whose_reply_is_lost(stage, proxy, nth, status):
    stage.install(app(1))
    stage.abandon(app(2))
    stage.repository.publish(app(2))
    rule = proxy.lose_reply(calls("PUT", ".app.v2"), nth=nth, status=status)
    by_apply(stage, *APP_2, *NOW, "--kubeconfig", proxy.kubeconfig)
    assert rule.spoilt and stage.history() == "1:superseded 2:failed 3:deployed"


def test_a_refusal_to_read_workloads_is_not_called_silence(stage, proxy):
    stage.install(app(1))
    stage.repository.publish(app(2))
    rule = proxy.fail(lambda call: not call.from_helm and call.path.endswith("/deployments/app") and
                      stage.history().endswith("2:deployed"), times=999, status=403)
    words = stage.run("apply", "--yes", *APP_2, "--kubeconfig", proxy.kubeconfig, "--timeout", "20s", code=5).words
    assert rule.spoilt and "no permission" in words and "does not answer" not in words


def test_the_wrong_app_version_has_one_meaning(stage):
    for chart in rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    file = ("-f", stage.user.write("release.yaml", release_file().replace("app: 0.7.0", "app: v0.7.0")))
    for command, code in {"status --detailed-exitcode": 2, "plan": 3, "apply --yes": 3, "hook": 3}.items():
        run = stage.ask(*command.split(), *file, code=code)
        assert run.states()["rancher-webhook"] == "other-app-version"
        assert run.findings("blocker") == ["app-version-mismatch"]


def test_restoring_fleets_settings_is_a_change(stage):
    stage.install(fleet(FLEET))
    stage.api.send("PATCH", FLEET_CONFIG, {"metadata": {"annotations": {
        "helm-reconcile/saved-settings": '{"format":1,"apiServerCA":"Q0E="}'}}})
    assert stage.ask("apply", "--yes", *INCIDENT, "--only", "fleet").json["changed"] is True
    assert "Q0E=" in stage.api.get(FLEET_CONFIG)["data"]["config"]


def test_fleets_settings_are_not_restored_without_the_lock(stage):
    stage.install(fleet(FLEET_RC), "--set", "apiServerURL=https://rancher.example.test")
    stage.repository.publish(fleet(FLEET))
    stage.kubelet.hold("fleet:v0.12.0")
    process = stage.user.start("apply", "--yes", *INCIDENT, "--only", "fleet")
    stage.await_stuck_pod("fleet:v0.12.0")
    stage.api.send("PATCH", lease_of("fleet"), {"spec": {"holderIdentity": "another"}})
    assert "was lost" in finish(process, 5).words
    assert "helm-reconcile/saved-settings" in stage.api.get(FLEET_CONFIG)["metadata"]["annotations"]


def test_a_hook_that_is_stopped_tells_what_it_left(stage):
    stage.install_candidates()
    stage.kubelet.hold("fleet:v0.12.0")
    process = stage.user.start("hook", *INCIDENT, "-o", "json")
    stage.await_stuck_pod("fleet:v0.12.0")
    process.send_signal(signal.SIGTERM)
    run = finish(process, 5)
    assert run.states() == {"fleet-crd": "current", "fleet": "failed", "rancher-webhook": "behind"}
    assert "did not finish within" not in run.words


def test_a_description_with_the_word_failed(stage):
    stage.install(app(1, config_map("fixed", a="1")), "--set", "key=old")
    stage.install(app(2, config_map("fixed", a="2") | {"immutable": True}), "--set", "key=new",
                  "--description", "rotate key after failed audit")
    stage.helm("rollback", "app", "1", code=1)
    stage.api.send("DELETE", "/api/v1/namespaces/apps/configmaps/fixed")
    stage.repository.publish(app(3))
    by_apply(stage, *APP_3)
    assert stage.deployed() == ("3.0.0", {"key": "new"})


def test_helm_3_over_an_attempt_that_helm_4_applied_server_side(stage):
    def chart(number, **data):
        return pack("app", f"{number}.0.0", [deployment("app"), config_map("common", **data)])

    stage.install(chart(1, kept="1"))
    stage.abandon(chart(2, kept="1", abandoned="2"))
    stage.repository.publish(chart(3, kept="3"))
    by_apply(stage, *APP_3, *NOW, "--helm", tool("helm3"))
    assert stage.config_maps() == {"common": {"kept": "3"}}


@each_way
def test_a_paused_deployment_is_not_waited_for(both, reconcile):
    both.install(app(1))
    both.repository.publish(app(2, deployment("later", paused=True)))
    reconcile(both, *APP_2, "--timeout", "15s")
    assert both.deployed()[0] == "2.0.0"


def test_an_unbound_claim_is_named_and_can_be_skipped(both):
    both.install(app(1))
    both.repository.publish(app(2, claim("unbound")))
    run = both.ask("apply", "--yes", *APP_2, "--timeout", "5s", code=5)
    assert run.finding("pvc-unbound")["subject"] == "apps/unbound"
    assert "--no-wait" in run.json["error"]["fix"]
    assert "were not checked" in both.run("apply", "--yes", *APP_2, "--no-wait").err


def test_it_names_no_wait_that_helm_does_not_make(stage):
    run = stage.run("upgrade", "--install", "app", stage.file_of(app(1, claim("unbound"))), "-n", "apps",
                    "--helm", stage.helm_that("sleep 2; touch slept"))
    assert (stage.user.home / "slept").exists()
    assert "waiting for" not in run.err and "were not checked (--wait does that)" in run.err


def test_a_release_named_fleet_elsewhere_is_not_ranchers(stage):
    stage.user.call("sh", "-c", f"helm install fleet {stage.file_of(fleet(FLEET_RC))} -n apps --set apiServerURL=x")
    stage.repository.publish(fleet(FLEET))
    run = stage.ask("apply", "--yes", "--target", f"apps/fleet={FLEET}")
    assert (run.actions(), run.findings()) == (["pull", "get-values", "upgrade", "verify"], [])
