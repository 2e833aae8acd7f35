"""Releases that Rancher manages, and Rancher's own."""

import time
from datetime import timedelta

import pytest

from harness import charts, harvester
from harness.charts import FLEET, FLEET_RC, WEBHOOK, app, config_map, crd, deployment, pack, thing
from harness.rancher import Rancher
from harness.user import finish
from ways import INCIDENT, NOW, commands_in, refused

CLUSTER_REPO = "/apis/catalog.cattle.io/v1/clusterrepos/rancher-charts"


@pytest.mark.parametrize("command", ["repair", "apply", "hook"])
def test_ranchers_dead_helm_costs_no_wait(stage, command):
    stage.install_candidates()
    stage.define(crd("ClusterRepo", "catalog.cattle.io", "Cluster"))
    stage.create(thing("catalog.cattle.io/v1", "ClusterRepo", "rancher-charts"))
    harvester.start_operation(stage)
    harvester.name_operation(stage, ("fleet", FLEET))
    stage.abandon(charts.fleet(FLEET))
    arguments = {"repair": ["--yes"], "apply": ["--yes", *INCIDENT],
                 "hook": [*INCIDENT, "--only", "fleet", "--deadline", "1s"]}[command]
    assert "helm-operation-x" in stage.run(command, *arguments, *NOW, code=4).words

    harvester.end_operation(stage)
    stage.run(command, *arguments)
    assert stage.deployed("fleet")[0] == (FLEET_RC if command == "repair" else FLEET)
    assert ("annotations" in stage.api.get(CLUSTER_REPO)["metadata"]) == (command == "repair")


def test_the_repair_that_doctor_prints_for_a_failed_release_does_something(stage):
    stage.install(charts.fleet(FLEET_RC))
    stage.abandon(charts.fleet(FLEET), gently=True)
    [command] = commands_in(stage.ask("doctor").finding("helm-failed"))
    stage.user.call("sh", "-ec", command + " --yes")
    assert stage.deployed("fleet")[0] == FLEET_RC


def test_a_failed_operation_is_no_reason_to_wait_for_rancher(stage):
    stage.install(charts.fleet("105.0.0+up0.11.0"))
    harvester.run_rancher(stage)
    only = ("--only", "fleet")
    assert "rancher-will-upgrade" in stage.ask("status", *only).findings()
    time.sleep(1)
    harvester.start_operation(stage)
    harvester.name_operation(stage, ("fleet", FLEET))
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
    assert "rancher-not-ready" in words and "by itself" not in words and words.endswith(" doctor")


def test_apply_is_not_advised_before_rancher_is_upgraded(stage, upgrade_server):
    stage.install(charts.fleet("105.0.0+up0.11.0"))
    harvester.run_rancher(stage, "v2.10.1", "105.0.0+up0.11.0")
    harvester.start_upgrade(stage, upgrade_server, harvester.release_file())
    words = stage.run("status", "--only", "fleet").words
    assert "rancher-not-ready" in words and words.endswith(" doctor") and " apply" not in words


def test_a_live_helm_on_the_first_of_two_charts_is_seen(stage):
    stage.install(charts.rancher_charts(FLEET, WEBHOOK)[0])
    stage.forge_status("fleet-crd", 1, "pending-install")
    harvester.start_operation(stage)
    harvester.report_operation(stage)
    harvester.name_operation(stage, ("fleet-crd", FLEET), ("fleet", FLEET))
    assert "helm-operation-x" in stage.run("repair", "fleet-crd", "--yes", *NOW, code=4).words


def test_an_operation_whose_pod_is_gone_still_gives_the_timeout(stage, proxy):
    stage.install(app(1))
    rancher = Rancher(stage.plane, stage.user)
    rancher.timeout = "10m0s"
    rancher.abandon(stage, app(2))
    repair = ("repair", "app", "--dry-run", "--kubeconfig", proxy.kubeconfig)
    stage.run(*repair)

    rancher.delete(rancher.pod)
    for minutes, code in (25, 4), (32, 0):
        proxy.clock_ahead = timedelta(minutes=minutes)
        stage.run(*repair, code=code)


def test_going_back_to_an_older_rancher_needs_a_flag(stage):
    old, new = (pack("rancher", version, [deployment("server")]) for version in ("2.13.1", "2.14.0"))
    stage.install(old)
    stage.abandon(new)
    for named in (), ("rancher",):
        finding = refused(stage, *named, *NOW, command="repair")["rollback-downgrades"]
        assert any("repair" in line and "--strategy finish" in line for line in commands_in(finding))
    stage.run("repair", "rancher", "--yes", *NOW, "--allow-downgrade")
    assert stage.deployed("rancher")[0] == "2.13.1"


def test_going_back_to_another_older_chart_is_a_warning(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    assert "rollback-downgrades" in stage.ask("repair", "--yes", *NOW).findings("warning")


def test_a_bundle_of_charts_leaves_the_rollback_to_harvester(stage, proxy):
    stage.install_candidates()
    harvester.run_rancher(stage)
    text = harvester.release_file().replace("v1.5.0", "v1.8.0") + "minUpgradableVersion: v1.7.0\n"
    stage.run("bundle", "charts.tar", "-f", stage.user.write("release.yaml", text))
    targets = stage.user.call("tar", "-xOf", "charts.tar", "targets.yaml").out
    stage.abandon(charts.fleet("106.0.0+up0.12.0-rc.4"))
    proxy.clock_ahead = timedelta(minutes=5)
    run = stage.run("hook", "--repo", "charts.tar", "--deadline", "1s", *NOW, "--kubeconfig", proxy.kubeconfig, code=4)
    assert "Waiting for Harvester to roll back" in run.words and not any(call.is_write for call in proxy.log)
    assert "minUpgradableVersion" in targets


def test_the_upgrade_controller_of_a_provisioned_cluster(stage):
    name = "mcc-edge-managed-system-upgrade-controller"
    old, new = (pack("system-upgrade-controller", version, [config_map("plans")]) for version in ("1.0.0", "2.0.0"))
    stage.install(charts.rancher_charts(FLEET, WEBHOOK)[2])
    stage.user.call("helm", "install", name, stage.file_of(old), "-n", "cattle-system")
    stage.repository.publish(new)
    agent = deployment("cattle-cluster-agent", "example.test/agent")
    agent["spec"]["template"]["spec"]["containers"][0]["env"] = [
        {"name": "CATTLE_SUC_APP_NAME_OVERRIDE", "value": name}]
    stage.create(agent, namespace="cattle-system")
    for setting, value in {"rancher-webhook-version": WEBHOOK, "system-upgrade-controller-chart-version": "2.0.0",
                           "server-version": "v2.11.0"}.items():
        harvester.set_setting(stage, setting, value=value, source="env")

    assert stage.ask("status", "--all-system-charts").states().get(name) == "behind"
    assert name in stage.ask("status").finding("system-chart-behind")["subject"]


def test_repair_still_takes_the_flag_that_ignores_rancher(stage):
    stage.run("repair", "--yes", "--ignore-rancher")
    assert "--ignore-rancher" not in stage.run("repair", "--help").out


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


def assert_rancher_keeps(stage, values):
    stage.kubelet.release()
    rancher = Rancher(stage.plane, stage.user, "cattle-fleet-system", "fleet")
    assert not rancher.deploy(charts.fleet(FLEET))
    assert stage.deployed("fleet") == (FLEET, values)


@pytest.mark.parametrize("end", ["timeout", "signal"])
def test_after_a_failed_apply_rancher_keeps_the_users_values(both, end):
    both.install_candidates("--set", "mine=kept")
    both.kubelet.hold("fleet:v0.12.0")
    process = both.user.start("apply", "--yes", *INCIDENT, "--only", "fleet", *["--timeout=2s"] * (end == "timeout"))
    if end == "signal":
        both.await_stuck_pod("fleet:v0.12.0"), process.terminate()
    assert "[rolled-back]" in finish(process, 5).words
    assert_rancher_keeps(both, {"mine": "kept"})


@pytest.mark.parametrize("values", [{"mine": "kept"}, {"apiServerURL": "ranchers-own"}], ids=["users", "ranchers"])
def test_unlock_is_refused_where_rancher_would_drop_a_value(both, values):
    both.install(charts.fleet(FLEET_RC), "-f", both.user.write("values.json", values))
    both.abandon(charts.fleet(FLEET))
    unlock = ("fleet", "--strategy", "unlock", *NOW)
    if "mine" in values:
        assert refused(both, *unlock, command="repair")["owner-forbids"]["evidence"] == "set in the values: mine"
        both.run("repair", "fleet", "--yes", *NOW)
        assert_rancher_keeps(both, values)
    else:
        both.run("repair", "--yes", *unlock)
        assert both.history("fleet") == "1:deployed 2:failed"
