"""The runbook's situations. The operator has a terminal of 80 by 24, and pastes only what is printed."""

import re
import shlex
import socket
import time

import pytest

from harness import charts, harvester, troubles
from harness.basics import PROGRAM, ROOT, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK, WEBHOOK_RC, rancher_charts, thing
from harness.harvester import UPGRADES, release_file, run_rancher, start_upgrade
from harness.owner import provide_kind
from harness.printed import commands_in
from harness.server import Server
from harness.stage import WEBHOOKS
from harness.user import finish

OLD = ("105.0.2+up0.11.2", "105.0.1+up0.6.2")
NAMES = ("fleet-crd", "fleet", "rancher-webhook")
HOOK_AHEAD = "helm-reconcile hook --wait-for-upgrade 24h --deadline 6h"


@pytest.fixture
def stage(stage):
    (stage.user.home / "bin/helm-reconcile").symlink_to(PROGRAM)
    return stage


def paste(stage, command, code=0):
    """With the answer to its question, and without the seconds that it watches new pods."""
    if re.match("helm-reconcile (apply|repair)", command):
        command = command.removesuffix(" --settle 0s") + " --yes --settle 0s"
    return stage.user.call("sh", "-c", command, code=code)


def screen(stage, command):
    """Its verdict, and its next command."""
    run = paste(stage, command)
    rows = [line[at:at + 80] for line in run.out.splitlines() for at in range(0, len(line) or 1, 80)]
    assert len(rows) <= 24 and run.err == "", run.out + run.err
    verdict, _, following = run.out.rpartition("\n\n")[2].partition("\nNext: ")
    assert commands_in(run.out) == [following.strip()], run.out
    assert not (" doctor" in command and "helm-reconcile doctor" in run.out.removesuffix(f"Next: {command}\n"))
    return " ".join(verdict.split()), following.strip()


def install(stage, *versions):
    for chart in rancher_charts(*versions):
        stage.install(chart)


def hidden_candidate(stage):
    stage.install_candidates()


def pending_fleet(stage):
    stage.install_candidates()
    harvester.start_operation(stage)
    harvester.name_operation(stage, ("fleet", FLEET))
    stage.abandon(charts.fleet(FLEET))
    harvester.end_operation(stage)


def webhook_down(stage):
    stage.install_candidates()
    stage.create(charts.deployment("hook", "example.test/hook", replicas=0))
    troubles.dead_webhook(stage, "secrets", "CREATE")
    stage.api.send("PATCH", f"{troubles.APPS}/services/hook", {"spec": {"selector": {"app": "hook"}}})


def rancher_down(stage):
    install(stage, *OLD)
    stage.repository.publish(*rancher_charts(FLEET, WEBHOOK))
    stage.api.send("PATCH", harvester.RANCHER, {"spec": {"replicas": 0}})


def iso_names_a_candidate(stage):
    install(stage, FLEET, WEBHOOK)
    stage.repository.publish(*rancher_charts(FLEET_RC, WEBHOOK_RC))


def old_file(stage):
    stage.install_candidates()
    stage.user.write("old.yaml", release_file(FLEET_RC, WEBHOOK_RC, "v1.5.0-rc3", "v2.11.2"))


def old_bundle(stage):
    old_file(stage)
    harvester.fake_exec(stage, stage.repository.copy_to(stage.user.home / "catalog"))
    stage.repository.publish(*rancher_charts(FLEET_RC, WEBHOOK_RC))
    stage.run("bundle", "old.tar", "-f", "old.yaml")


def no_source(stage):
    install(stage, FLEET_RC, WEBHOOK_RC)
    stage.repository.publish(charts.app(1))


def restarted_job(stage):
    stage.install_candidates()
    stage.user.write("new-rancher", "")
    assert "wait helm release" not in finish(harvester.run_script(stage)).err
    (stage.user.home / "new-rancher").unlink()  # So that the test sees the waits pass.


def bring_the_webhook_back(stage, command):
    """No pod runs here that could answer, so its registration goes once it has a pod again."""
    paste(stage, command)
    assert stage.api.get("/apis/apps/v1/namespaces/apps/deployments/hook")["spec"]["replicas"] == 1
    stage.api.send("DELETE", f"{WEBHOOKS}/dead")
    wait_until(lambda: stage.run("plan", code=None).code == 0, "the webhook to go")
    return screen(stage, "helm-reconcile status")[1]


def carry_the_charts_in(stage, command):
    bundle, apply = commands_in(paste(stage, command, code=3).err)
    assert bundle == f"helm-reconcile bundle charts.tar --target fleet={FLEET} --target rancher-webhook={WEBHOOK}"
    with Server() as ranchers:
        ranchers.publish(*rancher_charts(FLEET, WEBHOOK))
        stage.user.call(*shlex.split(bundle), env={
            "HELM_RECONCILE_REPO": ranchers.url, "KUBECONFIG": "/nowhere", "HELM_RECONCILE_CACHE_DIR": "outside"})
    return apply


def look_again(stage, command):
    return screen(stage, command)[1]


# The scene, the operator's flags, the verdict's words, doctor's command, and the step between that and `apply`.
SITUATIONS = [
    (hidden_candidate, "", "`apply` can do it", "helm-reconcile apply", None),
    (pending_fleet, "", "`apply` can do it", "helm-reconcile apply", None),
    (webhook_down, "", "Blocked by webhook-no-endpoints", "kubectl -n apps scale deployment hook --replicas=1",
     bring_the_webhook_back),
    (rancher_down, "", "`apply` can do it", "helm-reconcile apply", None),
    (iso_names_a_candidate, "", "even if they are wrong", "helm-reconcile apply --allow-downgrade --ignore-rancher",
     None),
    (old_file, " -f old.yaml", "Blocked by targets-outdated", "helm-reconcile status", look_again),
    (old_bundle, " --repo old.tar", "Blocked by targets-outdated", "helm-reconcile status --repo cluster", look_again),
    (no_source, "", "`apply` can do it", "helm-reconcile apply", carry_the_charts_in),
    (restarted_job, "", "`apply` can do it", "helm-reconcile apply", None)]


@pytest.mark.parametrize("scene, flags, words, command, between", SITUATIONS,
                         ids=[row[0].__name__ for row in SITUATIONS])
def test_during_the_upgrade(stage, upgrade_server, scene, flags, words, command, between):
    awaited = (FLEET_RC, WEBHOOK_RC) if scene is iso_names_a_candidate else (FLEET, WEBHOOK)
    run_rancher(stage, "v2.11.2")
    start_upgrade(stage, upgrade_server, release_file(*awaited, rancher="v2.11.2"))
    scene(stage)
    script = harvester.run_script(stage, "v1.5.0", *awaited)

    of_status, of_doctor = (screen(stage, f"helm-reconcile {name}{flags}") for name in ("status", "doctor"))
    assert words in of_status[0] and words in of_doctor[0]
    assert of_doctor[1] == command and of_status[1] == (
        "helm-reconcile doctor" if scene is webhook_down else command)
    assert script.poll() is None

    paste(stage, between(stage, command) if between else command)
    assert finish(script).err.count("wait helm release") == 3
    assert screen(stage, "helm-reconcile status")[0].startswith("Every release is at its target.")


def test_a_rancher_that_cannot_start_is_named_before_apply_is_refused(stage, upgrade_server):
    stage.install_candidates()
    stage.kubelet.hold("rancher:v2.11.0")
    stage.create(charts.deployment("rancher", "example.test/rancher:v2.11.0"), namespace="cattle-system")
    stage.await_stuck_pod("rancher:v2.11.0")
    start_upgrade(stage, upgrade_server, release_file())
    verdict, following = screen(stage, "helm-reconcile status")
    assert verdict.startswith("Blocked by rancher-not-ready")
    assert screen(stage, following)[0].startswith("Blocked by image-pull")


def test_no_flag_downgrades_to_a_file_that_is_older_than_rancher(stage):
    install(stage, FLEET, WEBHOOK)
    stage.repository.publish(*rancher_charts(*OLD))
    run_rancher(stage)
    old = ("-f", stage.user.write("old.yaml", release_file(*OLD, "v1.4.2", "v2.10.1")))
    before = stage.snapshot()
    assert stage.ask("status", *old, "--detailed-exitcode", code=2).findings() == ["targets-outdated"]
    for command in ("apply", "--yes"), ("hook",):
        run = stage.ask(*command, *old, "--allow-downgrade", "--ignore-rancher", code=3)
        assert run.findings() == ["targets-outdated"]
    assert stage.snapshot() == before


@pytest.fixture
def idle_harvester(stage, authority):
    harvester.be_harvester(stage, "v1.4.2")
    stage.user.write("new.yaml", release_file())
    with harvester.admitting_upgrades(stage, authority):
        yield


def verdict_before(stage):
    """Both commands give the same."""
    of_status, of_doctor = (screen(stage, f"helm-reconcile {name} -f new.yaml") for name in ("status", "doctor"))
    assert of_status == (of_doctor[0], of_doctor[1].replace(" doctor ", " status "))
    return of_status


def upgrade_beside(stage, upgrade_server, hook):
    hook = stage.user.spawn([*shlex.split(hook), "--settle", "0s", "--grace", "0s"])
    start_upgrade(stage, upgrade_server, release_file())
    script = harvester.run_script(stage)
    run_rancher(stage)
    finish(hook)
    assert finish(script).err.count("wait helm release") == 3


def mend_network_charts(stage):
    """One failed upgrade would uninstall two of these."""
    group = "/apis/helm.cattle.io/v1/namespaces/kube-system"
    for kind in "HelmChart", "HelmChartConfig":
        provide_kind(stage.api, kind, "helm.cattle.io", "v1")
    for name, spec in {"rke2-canal": {}, "rke2-multus": {}, "rke2-cilium": {"failurePolicy": "retry"},
                       "rke2-metrics-server": {}}.items():
        stage.api.send("POST", f"{group}/helmcharts", thing("helm.cattle.io/v1", "HelmChart", name, spec=spec))
    stage.api.send("POST", f"{group}/helmchartconfigs", thing(
        "helm.cattle.io/v1", "HelmChartConfig", "rke2-canal", spec={"valuesContent": "mtu: 1400"}))

    for name in "rke2-canal", "rke2-multus":
        assert verdict_before(stage)[0].startswith("Ready for the upgrade. Read the warnings above.")
        shown = paste(stage, "helm-reconcile status -f new.yaml").out
        assert f"kube-system/{name} [owner-uninstalled]" in shown
        paste(stage, re.findall("(?m)^ +(echo .*)", shown)[0])
    assert [each["spec"] for each in stage.api.items(f"{group}/helmchartconfigs")] == [
        {"failurePolicy": "abort", "valuesContent": "mtu: 1400"}, {"failurePolicy": "abort"}]


def test_before_the_upgrade_of_a_healthy_cluster(stage, upgrade_server, idle_harvester):
    install(stage, *OLD)
    stage.repository.publish(*rancher_charts(FLEET, WEBHOOK))
    run_rancher(stage, "v2.10.1", *OLD)
    mend_network_charts(stage)
    assert verdict_before(stage) == ("Ready for the upgrade. To guard it, start this first.", HOOK_AHEAD)
    stage.run("doctor", "-f", "new.yaml", "--detailed-exitcode")

    stage.api.send("POST", "/api/v1/nodes", thing("v1", "Node", "third", spec={"unschedulable": True}, status={
        "conditions": [{"type": "Ready", "status": "True"}]}))
    verdict, again = verdict_before(stage)
    assert verdict.startswith("Harvester will refuse the upgrade, because: node third is unschedulable")
    assert stage.api.items(UPGRADES) == []

    stage.user.call("kubectl", "apply", "-f", ROOT / "manifests/read-only/role.yaml")
    stage.user.call("kubectl", "create", "clusterrolebinding", "guest", "--user=guest",
                    "--clusterrole=helm-reconcile-read-only")
    guest = {"HELM_KUBETOKEN": stage.plane.tokens["guest"]}
    wait_until(lambda: "Harvester was not asked" in stage.run("status", "-f", "new.yaml", env=guest, code=None).words,
               "the role to bind")

    stage.user.call("kubectl", "uncordon", "third")
    upgrade_beside(stage, upgrade_server, screen(stage, again)[1])


def test_before_an_upgrade_that_will_hang(stage, upgrade_server, idle_harvester):
    stage.install_candidates()
    run_rancher(stage, "v2.10.1", FLEET_RC, WEBHOOK_RC)
    harvester.start_operation(stage)
    harvester.name_operation(stage, ("fleet", FLEET_RC))
    stage.abandon(charts.fleet(FLEET_RC))
    harvester.end_operation(stage)
    stage.kubelet.release()
    wait_until(lambda: "image-pull" not in stage.ask("doctor").findings(), "the pod to start")

    verdict, repair = verdict_before(stage)
    assert verdict.startswith("The upgrade will hang, because fleet is pending.")
    paste(stage, repair)
    verdict, hook = verdict_before(stage)
    assert verdict.startswith("The upgrade will hang, because Rancher will not upgrade fleet") and hook == HOOK_AHEAD
    upgrade_beside(stage, upgrade_server, hook)


def test_twenty_contexts_take_the_time_of_the_slowest(stage):
    stage.install_candidates()
    run_rancher(stage)
    plane = stage.plane
    with socket.create_server(("127.0.0.1", 0), backlog=64) as silent:
        parts = [*(plane.config(name=f"site{n}") for n in range(10)),
                 plane.config(user={"token": plane.tokens["guest"]}, name="closed"),
                 *(plane.config({"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}, name=f"silent{n}")
                   for n in range(9))]
        stage.user.env["KUBECONFIG"] = str(stage.user.write("many", {
            kind: [part[kind][0] for part in parts] for kind in ("clusters", "users", "contexts")}))
        start = time.monotonic()
        shown = paste(stage, "helm-reconcile status --all-contexts --request-timeout 2s", code=1)
        assert time.monotonic() - start < 9
    rows = {row.split()[0]: row.split(maxsplit=3)[1:] for row in shown.out.splitlines()[1:]}
    assert {name: row[0] for name, row in rows.items()} == {"closed": "forbidden"} | {
        f"site{n}": "work-to-do" for n in range(10)} | {f"silent{n}": "unreachable" for n in range(9)}
    assert rows["closed"][2] == "helm-reconcile status --kube-context closed"

    paste(stage, rows["site3"][2])
    assert [stage.deployed(name)[0] for name in NAMES] == [FLEET, FLEET, WEBHOOK]
    contexts = stage.ask("status", "--all-contexts", "-f", "-", stdin=release_file(), code=1).json["contexts"]
    assert [each["verdict"]["kind"] for each in contexts if not each["error"]] == ["done"] * 10
