"""Releases that the helm-controller of RKE2 and k3s manages."""

import re

import pytest

import attempts
from harness.basics import wait_until
from harness.charts import app, claim, hook_job, thing
from harness.helm_controller import HELM_CHART, JOB, NEW, OLD, UNMANAGED, HelmController, has_condition, shipped
from harness.processes import cut_power
from harness.proxy import calls
from harness.tenant import RBAC
from harness.user import finish
from ways import APP_2, NOW, commands_in, paste, paste_repair, refused

HELD = "helm-reconcile/held-at"


def stalled(stage, script=OLD, config="", **spec):
    """Its Helm was killed in an upgrade, and the Job's pod is in CrashLoopBackOff."""
    controller = HelmController(stage.plane, stage.user, script, **spec)
    if config:
        controller.configure(config)
    assert not controller.deploy(shipped(1))
    controller.abandon(stage, shipped(2))
    return controller


def is_held(stage):
    job = stage.api.get(JOB)
    assert bool(job["spec"].get("suspend")) == (HELD in job["metadata"].get("annotations", {}))
    return bool(job["spec"].get("suspend"))


def assert_it_upgrades(stage, controller):
    assert UNMANAGED not in stage.api.get(HELM_CHART)["metadata"].get("annotations", {})
    assert not is_held(stage) and not controller.turn()
    assert stage.deployed()[0] == "2.0.0" and not controller.uninstalls


def test_a_chart_that_rke2_ships_is_not_fleets(stage):
    stage.install(shipped(1))
    stage.abandon(shipped(2))
    assert not stage.ask("repair", "--dry-run", *NOW).json["releases"][0].get("owner")

    HelmController(stage.plane, stage.user)
    assert stage.ask("repair", "--dry-run", *NOW).json["releases"][0]["owner"] == "helm-controller"
    assert "owner-forbids" in refused(stage, *NOW, "--strategy", "unlock", command="repair")
    stage.repository.publish(shipped(2))
    assert "repair apps/app" in refused(stage, *APP_2, *NOW)["helm-pending"]["fix"]


@pytest.mark.parametrize("script", [OLD, NEW], ids=["old", "new"])
def test_a_crashing_job_is_held_during_the_rollback_and_then_upgrades(both, proxy, script):
    controller = stalled(both, script)
    pods_at_writes = []

    def look(call):
        if call.is_write and "/namespaces/apps/" in call.path and not re.search("/events|/leases", call.path):
            pods_at_writes.append(controller.live_pod())

    proxy.fail(look)  # It chooses none.
    with controller:
        run = both.ask("repair", "--yes", *NOW, "--kubeconfig", proxy.kubeconfig)
        wait_until(lambda: has_condition(both.api.find(JOB) or {"status": {}}, "Complete"), "the Job")
    assert {"hold-job", "resume-job"} <= set(run.actions()) and pods_at_writes and not any(pods_at_writes)
    assert_it_upgrades(both, controller)


def test_a_running_container_is_alive(stage):
    stalled(stage).start_container()
    assert "helm-install-app" in stage.run("repair", "--yes", *NOW, code=4).words
    assert not is_held(stage) and stage.history() == "1:deployed 2:pending-upgrade"


def test_after_a_failed_rollback_the_job_is_resumed_and_uninstalls_nothing(both, proxy):
    controller = stalled(both, NEW)
    rule = proxy.fail(calls("PATCH", "/deployments/app"), times=99, status=400)
    both.run("repair", "--yes", *NOW, "--kubeconfig", proxy.kubeconfig, code=5)
    assert rule.spoilt and both.history().endswith(":superseded")
    assert_it_upgrades(both, controller)


def test_a_job_that_a_killed_run_has_left_held_is_seen_and_resumed(stage, proxy):
    controller = stalled(stage)

    def is_the_resuming(call):
        if call.is_write and call.path == JOB and is_held(stage):
            cut_power(process)
            return True

    rule = proxy.fail(is_the_resuming)
    process = stage.user.start("repair", "--yes", *NOW, "--kubeconfig", proxy.kubeconfig)
    process.communicate()
    assert rule.spoilt and is_held(stage) and stage.deployed()[0] == "1.0.0"

    stage.drop_leases()
    paste_repair(stage, stage.ask("doctor").finding("job-held"))
    assert_it_upgrades(stage, controller)


def test_a_job_that_has_failed_for_good_is_made_again_by_the_printed_command(stage):
    controller = stalled(stage, backOffLimit=1)
    wait_until(lambda: has_condition(stage.api.get(JOB), "Failed"), "the Job to fail")
    finding = stage.ask("repair", "--yes", *NOW).finding("owner-gave-up")
    assert "delete job" in commands_in(finding)[-1] and controller.turn()
    paste(stage, finding)
    assert not stage.api.find(JOB) and not controller.turn()
    assert stage.deployed()[0] == "2.0.0" and not controller.uninstalls


@pytest.mark.parametrize("then", ["its own advice", "a second unlock", "a bare repair"])
def test_under_abort_an_unlock_is_not_the_end(stage, then):
    controller = stalled(stage, config="abort")
    unlock = ("repair", "app", "--strategy", "unlock", "--yes", *NOW)
    finding = stage.ask(*unlock).finding("owner-gave-up")
    assert "to a person" in controller.turn()
    if then == "a second unlock":
        finding = stage.ask(*unlock).finding("owner-gave-up")
    if then == "a bare repair":
        finding = stage.ask("repair", "--yes", *NOW).finding("helm-failed")
    paste_repair(stage, finding)
    assert_it_upgrades(stage, controller)


def test_under_abort_a_failed_release_waits_for_a_repair(stage):
    controller = HelmController(stage.plane, stage.user)
    controller.configure("abort")
    controller.deploy(shipped(1))
    with controller.launching(lambda command: stage.user.call(*command, "--wait", "--timeout=1s", code=1)):
        stage.kubelet.hold("v2.0.0")
        assert controller.deploy(shipped(2))
    stage.kubelet.release()
    assert "to a person" in controller.turn()

    stage.run("repair", "app", "--yes")
    assert_it_upgrades(stage, controller)


@pytest.mark.parametrize("own, config, is_refused", [("retry", "reinstall", True), ("reinstall", "retry", False)])
def test_the_configs_policy_decides_on_unlock(stage, own, config, is_refused):
    controller = stalled(stage, NEW, config, failurePolicy=own)
    if is_refused:
        assert "owner-forbids" in refused(stage, *NOW, "--strategy", "unlock", command="repair")
    else:
        stage.run("repair", "--yes", *NOW, "--strategy", "unlock")
        assert stage.history().endswith(":failed")
    assert_it_upgrades(stage, controller)


@pytest.mark.parametrize("is_killed", [False, True], ids=["lives", "killed"])
def test_an_edit_during_the_rollback_waits_for_its_end(both, is_killed):
    back = hook_job("back", "pre-rollback", attempts.HELD)
    controller = HelmController(both.plane, both.user)
    assert not controller.deploy(shipped(1, claim("data"), back))
    controller.abandon(both, shipped(3, claim("data")))
    uid = both.api.get(f"{attempts.CLAIMS}/data")["metadata"]["uid"]
    both.kubelet.hold(attempts.HELD)
    process = both.user.start("repair", "app", "--yes", *NOW)
    both.await_stuck_pod(attempts.HELD)
    if is_killed:
        cut_power(process), process.communicate(), both.drop_leases()

    assert "suspended" in controller.deploy(shipped(2, claim("data")))
    both.kubelet.release()
    if is_killed:
        both.run("repair", "app", "--dry-run", *NOW)
        assert "HelmChart cattle-system/app" in both.run("doctor", "-v").words
        attempts.repair(both)
    else:
        finish(process)
    assert_it_upgrades(both, controller)
    assert both.api.get(f"{attempts.CLAIMS}/data")["metadata"]["uid"] == uid


def test_a_helm_chart_that_a_person_has_made_unmanaged_stays_so(stage):
    stalled(stage)
    stage.api.send("PATCH", HELM_CHART, {"metadata": {"annotations": {UNMANAGED: "mine"}}})
    attempts.repair(stage)
    assert stage.api.get(HELM_CHART)["metadata"]["annotations"] == {UNMANAGED: "mine"}


def test_an_account_that_cannot_see_the_helm_chart_leaves_no_failed_revision(both, tenant):
    controller = stalled(both, NEW)
    controller.delete(JOB)  # So that the next one expects this revision.
    both.forge("app", 2, lambda secret: secret["metadata"]["labels"].pop("helmcharts.helm.cattle.io/configHash"))
    both.forge_payload("app", 2, lambda payload: payload["chart"]["metadata"].pop("annotations"))
    tenant.run("unlock", "app", "-n", "apps", *NOW)
    assert both.history() == "1:deployed 2:superseded"
    assert not controller.turn() and both.deployed()[0] == "2.0.0" and not controller.uninstalls


def test_a_helm_chart_in_the_accounts_own_namespace_is_seen(both, tenant):
    HelmController(both.plane, both.user, namespace="elsewhere")
    both.create(thing("helm.cattle.io/v1", "HelmChart", "app", spec={"chart": "app"}),
                thing(RBAC, "Role", "charts", rules=[{"apiGroups": ["helm.cattle.io"], "resources": ["*"],
                                                      "verbs": ["*"]}]),
                thing(RBAC, "RoleBinding", "charts", subjects=[{"kind": "User", "name": "guest"}],
                      roleRef={"kind": "Role", "name": "charts"}))
    tenant.await_right("get", "helmcharts", "apps", "helm.cattle.io")
    both.install(app(1)), both.abandon(app(2))
    assert "owner-forbids" in tenant.ask("unlock", "app", "-n", "apps", *NOW, code=3).findings("blocker")
    assert both.history() == "1:deployed 2:pending-upgrade"


def test_under_abort_unlock_names_the_way_past_a_failed_release(both):
    controller = stalled(both, config="abort")
    both.run("unlock", "app", "-n", "apps", *NOW)
    assert "to a person" in controller.turn()
    assert "Nothing to do" not in both.run("unlock", "app", "-n", "apps").words
    paste_repair(both, both.ask("unlock", "app", "-n", "apps").finding("owner-gave-up"))
    assert_it_upgrades(both, controller)
