"""Releases that Fleet manages."""

from datetime import timedelta

import pytest

from harness import charts
from harness.charts import FLEET, app, config_map, crd, pack, thing
from harness.fleet import BUNDLE, DEPLOYMENT, VERSIONS, bundled, fleet_on, install_real_crds, made_by
from ways import APP_2, NOW, commands_in, paste_repair

PASSING_ERROR = "etcdserver: request timed out"
BAD = config_map("bad", **{"not a key": ""})


def stuck_bundle(stage, *version_and_proxy):
    """The agent was killed in an upgrade, and is not back yet."""
    fleet = fleet_on(stage, *version_and_proxy)
    assert not fleet.deploy(bundled(1))
    fleet.abandon(stage, bundled(2))
    return fleet


def later(proxy, **time):
    proxy.clock_ahead = timedelta(**time)
    return "--kubeconfig", proxy.kubeconfig


def test_an_agent_that_has_restarted_has_its_turn_and_then_costs_no_wait(stage, proxy):
    install_real_crds(stage)
    with stuck_bundle(stage, "0.11.0") as fleet:
        fleet.start_agent(ago=3600)
        finding = stage.ask("repair", "--yes", code=4).finding("helm-pending")
        assert "Fleet (Bundle fleet-local/mcc-app)" in finding["message"] and "UTC (31m)" in finding["fix"]

        fleet.start_agent(ago=-4)  # Its second container, which runs no Helm, is still the old one.
        stage.run("repair", "--yes", *NOW, *later(proxy, seconds=10), code=4)
        assert stage.history() == "1:deployed 2:pending-upgrade"

        stage.install(pack("other", "1.0.0", []))
        run = stage.run("status", "--target", "apps/other=1.0.0", *later(proxy, minutes=2))
        assert "another release is stuck" in run.words and "repair apps/app" in run.words
        run = stage.ask("repair", "--yes", *later(proxy, minutes=2))
        assert "fleet-synced" in run.findings() and run.json["releases"][0]["owner"] == "fleet"
        assert stage.deployed()[0] == "2.0.0"
        assert not stage.ask("repair", "app", "--yes").json["changed"] and fleet.syncs() == 1


def test_an_error_after_the_revision_proves_that_the_agents_helm_has_returned(stage, proxy):
    fleet = stuck_bundle(stage)
    fleet.start_agent(ago=3600)
    fleet.report_error("an error from before", ago=60)
    stage.run("repair", "--dry-run", *later(proxy, seconds=10), code=4)
    fleet.report_error(PASSING_ERROR, ago=-4)
    stage.run("repair", "--dry-run", *later(proxy, seconds=10))


@pytest.mark.parametrize("version", VERSIONS[:2])
def test_a_first_install_is_finished_and_not_made_again(stage, version):
    with fleet_on(stage, version) as fleet:
        fleet.abandon(stage, bundled(1))
        stage.kubelet.release()
        assert "fleet-synced" in stage.ask("repair", "--yes", *NOW).findings()
        assert stage.deployed()[0] == "1.0.0" and not fleet.uninstalls


def test_an_agent_that_applies_server_side_can_go_on_after_a_rollback(both, proxy):
    with stuck_bundle(both, VERSIONS[-1], proxy) as fleet:
        assert "fleet-synced" in both.ask("repair", "--yes", *NOW).findings()
    assert both.deployed()[0] == "2.0.0" and not fleet.deploy(bundled(3))


def test_the_command_for_a_field_conflict_works_when_pasted(both, proxy):
    with fleet_on(both, VERSIONS[-1], proxy) as fleet:
        assert not fleet.deploy(bundled(1))
        both.user.call("kubectl", "-n", "apps", "set", "image", "deployment/app", "app=example.test/by-hand")
        assert "conflict with" in fleet.deploy(bundled(2))
        paste_repair(both, both.ask("doctor").finding("bundle-error"))
    assert both.deployed()[0] == "2.0.0" and both.image() == "example.test/app:v2.0.0"
    assert not fleet.deploy(bundled(3))


def test_for_a_sound_release_with_an_old_error_the_sync_is_the_only_step(stage):
    with fleet_on(stage) as fleet:
        fleet.deploy(bundled(1))
        fleet.want(bundled(2, kubeVersion="<1.0.0"))
        fleet.pass_on()
        fleet.report_error(PASSING_ERROR)
        run = stage.ask("repair", "app", "--yes", code=5)
        assert [each for each in run.actions() if each != "mark-run"] == ["ask-owner"]
        assert "chart requires kubeVersion" in run.json["findings"][-1]["evidence"]

        fleet.want(bundled(2))
        stage.run("repair", "app", "--yes")
        assert stage.deployed()[0] == "2.0.0"


def test_a_bundle_that_failed_before_its_first_install_is_offered_a_sync_and_no_repair(stage):
    fleet = fleet_on(stage)
    assert fleet.deploy(bundled(1, kubeVersion="<1.0.0")) and not stage.records()
    commands = commands_in(stage.ask("doctor").finding("bundle-error"))
    assert not any(" repair" in line for line in commands)
    stage.user.call("sh", "-ec", "\n".join(commands))
    assert fleet.syncs() > 0


def test_a_bundle_that_is_not_ready_is_offered_a_sync(stage, proxy):
    with fleet_on(stage) as fleet:
        fleet.deploy(bundled(1))
        fleet.report_unready()
        paste_repair(stage, stage.ask("doctor", *later(proxy, hours=1)).finding("bundle-not-ready"))
        assert fleet.syncs() == 1


@pytest.mark.parametrize("known_by", ["reference", "annotation", "nothing"])
def test_a_managed_charts_name_is_not_guessed(stage, known_by):
    stage.define(crd("Bundle", "fleet.cattle.io", version="v1alpha1"))
    stage.define(crd("ManagedChart", "management.cattle.io", version="v3"))
    if not stage.api.find("/api/v1/namespaces/fleet-local"):
        stage.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": "fleet-local"}})
    chart = stage.api.send("POST", "/apis/management.cattle.io/v3/namespaces/fleet-local/managedcharts",
                           thing("management.cattle.io/v3", "ManagedChart", "a-long-name"))
    reference = {"apiVersion": chart["apiVersion"], "kind": chart["kind"], "name": "a-long-name",
                 "uid": chart["metadata"]["uid"]}
    marks = {"reference": {"ownerReferences": [reference]}, "annotation": {"annotations": made_by("a-long-name")}}
    drift = {"apiVersion": "v1", "kind": "ConfigMap", "name": "web", "patch": '{"data":{"a":"1"}}'}
    stage.api.send("POST", BUNDLE.rpartition("/")[0], thing(
        "fleet.cattle.io/v1alpha1", "Bundle", "", metadata={"name": "mcc-a-lo-1f2e3"} | marks.get(known_by, {}),
        status={"summary": {"modified": 1, "nonReadyResources": [{"modifiedStatus": [drift]}]}}))
    lines = [line for line in commands_in(stage.ask("doctor").finding("bundle-modified")) if "managedchart" in line]
    assert all(" a-long-name" in line for line in lines) and bool(lines) == (known_by != "nothing")


@pytest.mark.parametrize("trouble, words", [
    ("paused", "is paused"), ("elsewhere", "not found on this cluster"), ("fleet", "repair cattle-fleet-system/fleet")])
def test_where_fleet_cannot_sync_it_says_what_to_do_first(stage, trouble, words):
    fleet = stuck_bundle(stage)
    if trouble == "paused":
        stage.api.send("PATCH", BUNDLE, {"spec": {"paused": True}})
        fleet.pass_on()
    elif trouble == "elsewhere":
        stage.api.send("DELETE", DEPLOYMENT)
    else:
        stage.install(charts.fleet(FLEET))
        stage.forge_status("fleet", 1, "pending-install")
    finding = stage.ask("repair", "app", "--yes", *NOW).finding("fleet-cannot-sync")
    assert words in finding["message"] + finding["fix"]
    assert stage.deployed()[0] == "1.0.0" and fleet.syncs() == 0


def test_fleet_is_not_asked_while_its_own_release_is_left_out(stage, proxy):
    with stuck_bundle(stage) as fleet:
        fleet.start_agent(ago=-4)
        stage.install(charts.fleet(FLEET))
        stage.forge_status("fleet", 1, "pending-install")
        assert "fleet-cannot-sync" in stage.ask("repair", "--yes", *later(proxy, minutes=2)).findings()
        assert fleet.syncs() == 0


def test_apply_warns_that_fleet_manages_a_target(stage):
    stuck_bundle(stage)
    stage.repository.publish(app(2))
    assert "lack Fleet's labels" in stage.ask("plan", *APP_2, *NOW).finding("owner-may-undo")["message"]


def test_it_refuses_while_fleets_revisions_keep_appearing(stage):
    fleet = fleet_on(stage)
    fleet.deploy(bundled(1))
    for _ in range(2):
        assert fleet.deploy(bundled(2, BAD))
    fleet.abandon(stage, bundled(2))
    fleet.start_agent(ago=3600)
    assert stage.history() == "1:deployed 4:pending-upgrade"
    before = stage.snapshot()
    assert "revisions keep appearing" in stage.run("repair", "--yes", *NOW, code=4).words
    assert stage.snapshot() == before


@pytest.mark.parametrize("has_deployment", [False, True], ids=["let-go", "still-fleets"])
def test_no_rollback_gives_the_agent_a_release_to_uninstall(both, has_deployment):
    fleet = fleet_on(both)
    assert not fleet.deploy(bundled(1))
    both.repository.publish(app(2))
    both.run("apply", "--yes", *APP_2)
    if not has_deployment:
        fleet.delete(DEPLOYMENT)
    run = both.ask("undo", "--yes", code=0 if has_deployment else 3)
    assert run.findings("blocker") == ["owner-forbids"] * (not has_deployment)
    assert both.deployed()[0] == ("1.0.0" if has_deployment else "2.0.0")


@pytest.mark.parametrize("field, says, names", [("paused", "Cluster local is paused", "clusters.fleet.cattle.io local"),
                                                ("offSchedule", "a Schedule", "schedules.fleet.cattle.io")])
def test_what_only_the_bundle_deployment_shows(both, field, says, names):
    fleet = stuck_bundle(both)
    both.api.send("PATCH", DEPLOYMENT, {"spec": {field: True}})
    finding = both.ask("repair", "--yes", *NOW).finding("fleet-cannot-sync")
    assert says in finding["message"] and names in finding["fix"]
    assert both.deployed()[0] == "1.0.0" and fleet.syncs() == 0
