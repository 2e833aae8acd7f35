"""Releases that Fleet, Rancher, helm-controller or Flux manages."""

import time

import pytest

from harness import charts, harvester
from harness.charts import FLEET, FLEET_RC, WEBHOOK, app, config_map, crd, pack, thing
from harness.fleet import BUNDLE, Fleet, bundled
from ways import APP_2, INCIDENT, NOW, commands_in, refused

IN_PROGRESS = "another operation (install/upgrade/rollback) is in progress"
CLUSTER_REPO = "/apis/catalog.cattle.io/v1/clusterrepos/rancher-charts"


def stuck_bundle(stage, chart):
    stage.install(bundled(1))
    fleet = Fleet(stage, chart)
    fleet.start_agent("old")
    stage.abandon(bundled(2))
    fleet.report_error(IN_PROGRESS)
    return fleet


def test_fleets_release_is_repaired_once_its_agent_has_restarted_and_fleet_then_upgrades(both):
    with stuck_bundle(both, bundled(2)) as fleet:
        finding = both.ask("repair", "--yes", code=4).finding("helm-pending")
        assert "Fleet (Bundle fleet-local/mcc-app)" in finding["message"] and "Try again in 31m" in finding["fix"]

        fleet.restart_agent("new")
        both.install(pack("other", "1.0.0", []))
        run = both.run("status", "--target", "apps/other=1.0.0")
        assert "another release is stuck" in run.words and "repair apps/app" in run.words
        run = both.ask("repair", "--yes")
        assert "fleet-synced" in run.findings() and run.json["releases"][0]["owner"] == "fleet"
        assert both.history() == "1:superseded 2:failed 3:superseded 4:deployed" and both.deployed()[0] == "2.0.0"
        assert not both.ask("repair", "app", "--yes").json["changed"] and fleet.syncs() == 1


def test_for_a_sound_release_with_an_old_error_the_sync_is_the_only_step(stage):
    stage.install(bundled(1))
    with Fleet(stage, bundled(2, kubeVersion="<1.0.0")) as fleet:
        fleet.report_error(IN_PROGRESS)
        run = stage.ask("repair", "app", "--yes", code=5)
        assert run.actions() == ["ask-owner"]
        assert "chart requires kubeVersion" in run.json["findings"][-1]["evidence"]

        fleet.chart = bundled(2)
        stage.run("repair", "app", "--yes")
        assert stage.deployed()[0] == "2.0.0"


@pytest.mark.parametrize("trouble, words", [
    ("paused", "is paused"), ("elsewhere", "not found on this cluster"), ("fleet", "repair cattle-fleet-system/fleet")])
def test_where_fleet_cannot_sync_it_says_what_to_do_first(stage, trouble, words):
    fleet = stuck_bundle(stage, bundled(2))
    if trouble == "paused":
        stage.api.send("PATCH", BUNDLE, {"spec": {"paused": True}})
    elif trouble == "elsewhere":
        stage.api.send("DELETE", BUNDLE.replace("/bundles/", "/bundledeployments/"))
    else:
        stage.install(charts.fleet(FLEET))
        stage.forge_status("fleet", 1, "pending-install")
    finding = stage.ask("repair", "app", "--yes", *NOW).finding("fleet-cannot-sync")
    assert words in finding["message"] + finding["fix"]
    assert stage.deployed()[0] == "1.0.0" and fleet.syncs() == 0


def test_fleet_is_not_asked_while_its_own_release_is_left_out(stage):
    with stuck_bundle(stage, bundled(2)) as fleet:
        time.sleep(1)
        fleet.restart_agent("new")
        stage.install(charts.fleet(FLEET))
        stage.forge_status("fleet", 1, "pending-install")
        assert "fleet-cannot-sync" in stage.ask("repair", "--yes").findings()
        assert fleet.syncs() == 0


def test_apply_warns_that_fleet_manages_a_target(stage):
    stuck_bundle(stage, bundled(2))
    stage.repository.publish(app(2))
    assert "lack Fleet's marks" in stage.ask("plan", *APP_2, *NOW).finding("owner-may-undo")["message"]


def test_it_refuses_while_fleets_revisions_keep_appearing(stage):
    stage.install(bundled(1))
    Fleet(stage, bundled(2))
    for _ in range(3):
        stage.helm("upgrade", "app", stage.file_of(bundled(2, config_map("bad", **{"not a key": ""}))), code=1)
    stage.forge_status("app", 4, "pending-rollback")
    before = stage.snapshot()
    assert "revisions keep appearing" in stage.run("repair", "--yes", *NOW, code=4).words
    assert stage.snapshot() == before


@pytest.mark.parametrize("command", ["repair", "apply", "hook"])
def test_ranchers_dead_helm_costs_no_wait(stage, command):
    stage.install_candidates()
    stage.define(crd("ClusterRepo", "catalog.cattle.io", "Cluster"))
    stage.create(thing("catalog.cattle.io/v1", "ClusterRepo", "rancher-charts"))
    harvester.start_operation(stage)
    harvester.name_operation(stage, "fleet", FLEET)
    stage.abandon(charts.fleet(FLEET))
    arguments = {"repair": ["--yes"], "apply": ["--yes", *INCIDENT],
                 "hook": [*INCIDENT, "--only", "fleet", "--deadline", "1s"]}[command]
    assert "helm-operation-x" in stage.run(command, *arguments, *NOW, code=4).words

    harvester.end_operation(stage)
    stage.run(command, *arguments)
    assert stage.deployed("fleet")[0] == (FLEET_RC if command == "repair" else FLEET)
    assert ("annotations" in stage.api.get(CLUSTER_REPO)["metadata"]) == (command == "repair")


def test_a_failed_operation_is_no_reason_to_wait_for_rancher(stage):
    stage.install(charts.fleet("105.0.0+up0.11.0"))
    harvester.run_rancher(stage)
    only = ("--only", "fleet")
    assert "rancher-will-upgrade" in stage.ask("status", *only).findings()
    time.sleep(1)
    harvester.start_operation(stage)
    harvester.name_operation(stage, "fleet", FLEET)
    harvester.end_operation(stage)
    for command in ("status", "doctor"):
        findings = stage.ask(command, *only).findings()
        assert "rancher-operation-failed" in findings and "rancher-will-upgrade" not in findings


def test_rancher_will_not_act_while_it_is_down(stage):
    stage.install(charts.fleet("105.0.0+up0.11.0"))
    harvester.run_rancher(stage)
    stage.api.send("PATCH", harvester.RANCHER, {"spec": {"replicas": 0}})
    for command in ("status", "doctor"):
        run = stage.run(command, "--only", "fleet", "--detailed-exitcode", code=2)
        assert "scaled to 0" in run.words and "by itself" not in run.words

    stage.kubelet.hold("rancher:v2.11.0")
    stage.api.send("DELETE", "/api/v1/namespaces/cattle-system/pods")
    stage.api.send("PATCH", harvester.RANCHER, {"spec": {"replicas": 1}})
    stage.await_stuck_pod("rancher:v2.11.0")
    words = stage.run("status", "--only", "fleet").words
    assert "rancher-not-ready" in words and "by itself" not in words and "Next:" not in words


def test_apply_is_not_advised_before_rancher_is_upgraded(stage, upgrade_server):
    stage.install(charts.fleet("105.0.0+up0.11.0"))
    harvester.run_rancher(stage, "v2.10.1", "105.0.0+up0.11.0")
    harvester.start_upgrade(stage, upgrade_server, harvester.release_file())
    words = stage.run("status", "--only", "fleet").words
    assert "rancher-not-ready" in words and " doctor" in words and "Next:" not in words


def test_a_release_of_helm_controller_is_never_failed(both, proxy):
    both.install(app(1))
    both.define(crd("HelmChart", "helm.cattle.io"))
    both.create(thing("helm.cattle.io/v1", "HelmChart", "app", spec={"targetNamespace": "apps"}),
                namespace="cattle-system")
    both.abandon(app(2))
    both.create(config_map("only1") | {"metadata": {"name": "only1", "labels": {
        "app.kubernetes.io/managed-by": "Helm"}, "annotations": {
        "meta.helm.sh/release-name": "app", "meta.helm.sh/release-namespace": "apps"}}})
    both.repository.publish(app(2))
    both.kubelet.hold("klipper")
    both.create(charts.hook_job("helm-install-app", "", "example.test/klipper"), namespace="cattle-system")
    both.await_stuck_pod("klipper")
    assert "Job cattle-system/helm-install-app is active" in both.run("repair", "--yes", *NOW, code=4).words

    both.api.send("DELETE", "/apis/batch/v1/namespaces/cattle-system/jobs/helm-install-app")
    assert "owner-forbids" in refused(both, *NOW, "--strategy", "unlock", command="repair")
    assert "repair apps/app" in refused(both, *APP_2, *NOW)["helm-pending"]["fix"]
    both.run("repair", "--yes", *NOW, "--kubeconfig", proxy.kubeconfig)
    assert both.deployed()[0] == "1.0.0"
    assert not [call for call in proxy.log if "/secrets" in call.path and b"failed" in call.body[:1000]]


def test_flux_is_left_to_its_own_remedy(stage):
    labelled = config_map("labelled")
    labelled["metadata"]["labels"] = {"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "apps"}
    stage.install(app(1, labelled))
    stage.abandon(app(2, labelled))
    stage.define(crd("HelmRelease", "helm.toolkit.fluxcd.io"))
    stage.create(thing("helm.toolkit.fluxcd.io/v1", "HelmRelease", "web"))
    finding = refused(stage, *NOW, command="repair")["owner-forbids"]
    assert "Flux (HelmRelease apps/web)" in finding["message"]
    stage.user.call("sh", "-ec", commands_in(finding)[0])
    assert "reconcile.fluxcd.io/resetAt" in stage.api.get(
        "/apis/helm.toolkit.fluxcd.io/v1/namespaces/apps/helmreleases/web")["metadata"]["annotations"]


def test_the_other_system_charts(stage):
    for chart in charts.rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    old, new = (pack("remotedialer-proxy", version, [config_map("proxy")]) for version in ("1.0.0", "2.0.0"))
    stage.user.call("helm", "install", old.name, stage.file_of(old), "-n", "cattle-system")
    stage.repository.publish(new)
    harvester.run_rancher(stage)
    harvester.set_setting(stage, "remodialer-proxy-version", value="2.0.0")
    harvester.set_setting(stage, "rancher-turtles-version", value="9.0.0")

    for command in ("status", "doctor"):
        assert "--target remotedialer-proxy=2.0.0" in stage.ask(command).finding("system-chart-behind")["fix"]
    assert not stage.ask("apply", "--yes").json["changed"]
    run = stage.ask("apply", "--yes", "--all-system-charts")
    assert run.states() == dict.fromkeys(["fleet-crd", "fleet", "remotedialer-proxy", "rancher-webhook"], "current")

    build = stage.user.write("build.yaml", f"fleetVersion: {FLEET}\nwebhookVersion: {WEBHOOK}\n"
                                           "remoteDialerProxyVersion: 3.0.0\nturtlesVersion: 9.0.0\n")
    assert stage.ask("status", "-f", build, "--all-system-charts").states()["remotedialer-proxy"] == "behind"
    assert "needs targets from" in stage.run("status", *INCIDENT, "--all-system-charts", code=1).words

    stage.api.send("DELETE", harvester.RANCHER)
    stage.create(charts.deployment("cattle-cluster-agent", "example.test/agent"), namespace="cattle-system")
    assert list(stage.ask("status").states()) == ["rancher-webhook"]
