"""Rancher, another Helm, and another copy of the tool."""

from datetime import timedelta

import pytest

from harness.basics import wait_until
from harness.charts import FLEET, app, deployment, hook_job
from harness.harvester import OPERATION_POD, name_operation, report_operation, start_operation
from harness.user import finish
from ways import APP_2, APP_3, INCIDENT, NOW, Asking, each_way, run_script


@pytest.fixture
def stuck(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    stage.repository.publish(app(2))
    return stage


def test_a_young_pending_revision_is_left_to_its_helm(both):
    both.install(app(1))
    both.repository.publish(app(2))
    helm = both.begin("upgrade", "app", "v2.0.0", both.file_of(app(2)))
    before = both.snapshot()

    assert "pending-upgrade for " in both.run("status", *APP_2).out
    both.run("plan", *APP_2, code=4)
    assert both.ask("apply", "--yes", *APP_2, code=4).findings("blocker") == ["helm-pending"]
    assert both.snapshot() == before

    both.kubelet.release()
    finish(helm)
    assert both.ask("apply", "--yes", *APP_2).json["changed"] is False


def test_a_helm_whose_hook_still_runs_is_not_taken_for_gone(stage, proxy):
    stage.install(app(1))
    stage.kubelet.run("migrate")
    chart = app(2, hook_job("migrate", "pre-upgrade", "example.test/migrate"))
    stage.user.spawn(["helm", "upgrade", "app", stage.file_of(chart), "-n", "apps", "--timeout", "1h"])
    stage.await_stuck_pod("migrate")
    proxy.clock_ahead = timedelta(minutes=30)
    repair = ("repair", "app", "--kubeconfig", proxy.kubeconfig)

    assert "helm-pending" in stage.ask(*repair, "--yes", code=4).findings("blocker")
    assert stage.history() == "1:deployed 2:pending-upgrade"
    stage.run(*repair, "--dry-run", *NOW)


def test_an_operation_pod_blocks_recovery_unless_it_is_for_another_release(stuck):
    script = stuck.run("plan", *APP_2, *NOW, "-o", "script").out
    start_operation(stuck)
    assert stuck.ask("apply", "--yes", *APP_2, *NOW, code=4).findings("blocker") == [
        "helm-pending", "rancher-operation"]
    assert "Rancher is running Helm" in run_script(stuck, script, code=1).err

    name_operation(stuck, ("app", "2.0.0"))
    stuck.run("plan", *APP_2, *NOW, code=4)
    path = name_operation(stuck, ("other", "2.0.0"))
    stuck.run("plan", *APP_2, *NOW)
    stuck.api.send("DELETE", path)
    stuck.api.send("PATCH", f"{OPERATION_POD}/status", {"status": {"phase": "Failed"}})
    stuck.run("apply", "--yes", *APP_2, *NOW)


def test_a_script_stops_only_for_an_operation_on_its_own_release(stuck):
    script = stuck.run("plan", *APP_2, *NOW, "-o", "script").out
    start_operation(stuck)
    app_2, other = ("app", "2.0.0"), ("other", "2.0.0")
    for releases, status in (([app_2], {}), ([app_2, other], {}), ([other, app_2], {}),
                             ([app_2], {"command": []}), ([other], {"command": [], "releaseName": ""})):
        name_operation(stuck, *releases, **status)
        assert "Rancher is running Helm" in run_script(stuck, script, code=1).err

    name_operation(stuck, other, ("app-crd", "2.0.0"))
    run_script(stuck, script)
    assert stuck.deployed()[0] == "2.0.0"


@each_way
def test_an_operation_is_over_when_its_helm_container_has_ended(stuck, reconcile):
    script = stuck.run("plan", *APP_2, *NOW, "-o", "script").out
    start_operation(stuck)
    report_operation(stuck, ended="proxy")
    stuck.run("plan", *APP_2, *NOW, code=4)
    assert "Rancher is running Helm" in run_script(stuck, script, code=1).err

    stuck.api.send("DELETE", OPERATION_POD)
    start_operation(stuck)
    report_operation(stuck, ended="helm", code=137)
    reconcile(stuck, *APP_2, *NOW)
    assert stuck.deployed()[0] == "2.0.0"


@pytest.mark.parametrize("meanwhile", [
    start_operation,
    lambda stage: stage.forge("app", 2, lambda it: it["metadata"]["labels"].update(alive="yes")),
], ids=["an-operation-starts", "the-revision-changes"])
def test_the_tests_are_repeated_before_the_write(stuck, meanwhile):
    asking = Asking(stuck.user, *APP_2, *NOW)
    meanwhile(stuck)
    asking.answer(code=4)
    assert stuck.history() == "1:deployed 2:pending-upgrade"


@pytest.mark.parametrize("other, code", [(3, 0), (2, 4)], ids=["at-the-target", "elsewhere"])
def test_rancher_finishes_first(stage, other, code):
    stage.install(app(1))
    stage.repository.publish(app(3))
    asking = Asking(stage.user, *APP_3)
    stage.install(app(other), "--set", "whose=ranchers")
    asking.answer(code=code)
    assert stage.deployed() == (f"{other}.0.0", {"whose": "ranchers"})
    assert stage.history() == "1:superseded 2:deployed"


@pytest.mark.parametrize("values", ["mine", "theirs"])
def test_a_writer_that_slips_in_just_before_helm_is_noticed(stage, values):
    stage.install(app(1), "--set", "whose=mine")
    stage.repository.publish(app(2))
    helm = stage.helm_that(f"helm upgrade app {app(1).file} -n apps --set whose={values} </dev/null")
    assert "Nothing was changed" in stage.run("apply", "--yes", *APP_2, "--helm", helm, code=4).words
    assert stage.history() == "1:superseded 2:deployed" and stage.image() == "example.test/app:v1.0.0"
    stage.run("apply", "--yes", *APP_2)
    assert stage.deployed() == ("2.0.0", {"whose": values})


def test_rancher_goes_first(stage):
    stage.install_candidates()
    stage.kubelet.hold("rancher:v2.10.1")
    stage.create(deployment("rancher", "example.test:5000/rancher:v2.10.1"), namespace="cattle-system")
    stage.await_stuck_pod("rancher:v2.10.1")
    targets = ("--target", f"fleet={FLEET}")
    finding = stage.ask("apply", "--yes", *targets, code=4).finding("rancher-not-ready")
    assert "cannot be pulled" in finding["evidence"] and "--ignore-rancher" in finding["fix"]
    stage.run("plan", *INCIDENT, "--ignore-rancher")

    stage.kubelet.release()
    wait_until(lambda: stage.run("plan", *targets, code=None).code == 0, "Rancher")
    assert "is at v2.10.1, and the release file is for v2.11.0" in stage.run("plan", *INCIDENT, code=4).words


@pytest.mark.parametrize("both", ["helm3"], indirect=True)
@pytest.mark.parametrize("command", ["upgrade", "apply", "hook"])
def test_a_deployment_during_the_rehearsal_is_no_reason_to_refuse(both, proxy, command):
    """Helm 3 has seen that only2 does not exist, and its dry run then finds that it does."""
    both.install(app(1))
    both.repository.publish(app(2))

    def deploy_first(request):
        if "/configmaps?" in request.path and request.command == "POST" and len(both.records()) == 1:
            both.install(app(2))
        return proxy.relay(request)

    proxy.intercept = deploy_first
    if command == "upgrade":
        both.run("upgrade", "app", both.file_of(app(2)), "-n", "apps", "--kubeconfig", proxy.kubeconfig)
        assert both.history() == "1:superseded 2:superseded 3:deployed"
    elif command == "hook":
        both.run("hook", *APP_2, "--ignore-rancher", "--grace", "0s", "--kubeconfig", proxy.kubeconfig)
        assert both.history() == "1:superseded 2:deployed"
    else:
        both.run("apply", "--yes", *APP_2, "--kubeconfig", proxy.kubeconfig, code=4)
        both.run("apply", "--yes", *APP_2, "--settle", "0s")
        assert both.history() == "1:superseded 2:deployed"
    assert any(call.status == 409 and "dryRun" in call.query and "configmaps" in call.path for call in proxy.log)
