"""When an upgrade does not go well: waits, rollbacks, signals, and Fleet's settings."""

import os
import pty
import signal

import pytest
import yaml

from harness.basics import PROGRAM, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK_RC, app, crd, deployment, fleet, hook_job, pack, thing
from harness.processes import cut_power, helm_of
from harness.stage import lease_of
from harness.user import finish
from ways import APP_2, APP_3, INCIDENT, NOW, by_apply, by_script, each_way

FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"
HARVESTERS = {"apiServerURL": "https://10.0.0.1/?a=$b&c", "apiServerCA": "LS0tLS1C+/=="}
NEW_FLEET = "fleet:v0.12.0"
ONLY_FLEET = (*INCIDENT, "--only", "fleet")
LAX = deployment("app", strategy={"rollingUpdate": {"maxUnavailable": 1}})


def install_fleet_as_harvester_does(stage):
    stage.install(fleet(FLEET_RC))
    stage.repository.publish(fleet(FLEET))
    config = yaml.safe_load(stage.api.get(FLEET_CONFIG)["data"]["config"]) | HARVESTERS
    stage.api.send("PATCH", FLEET_CONFIG, {"data": {"config": yaml.dump(config)}})


def assert_fleet_settings(stage, agent):
    config_map = stage.api.get(FLEET_CONFIG)
    assert yaml.safe_load(config_map["data"]["config"]) == HARVESTERS | {"agent": agent}
    assert "helm-reconcile/saved-settings" not in config_map["metadata"]["annotations"]


def start_stuck(stage, *arguments, image="v2.0.0", **options):
    stage.kubelet.hold(image)
    process = stage.user.start("apply", "--yes", *arguments, **options)
    stage.await_stuck_pod(image)
    return process


@each_way
def test_fleets_settings_come_through_an_upgrade_and_its_undoing(both, reconcile):
    install_fleet_as_harvester_does(both)
    reconcile(both, *ONLY_FLEET)
    assert_fleet_settings(both, "v0.12.0")
    both.run("undo", "--yes")
    assert both.deployed("fleet")[0] == FLEET_RC
    assert_fleet_settings(both, "v0.12.0-rc.3")


@pytest.mark.parametrize("helm_too", [False, True], ids=["alone", "with-its-helm"])
def test_after_kill_9_running_it_again_finishes_the_job(both, helm_too):
    install_fleet_as_harvester_does(both)
    process = start_stuck(both, *ONLY_FLEET, image=NEW_FLEET)
    cut_power(process) if helm_too else process.kill()
    process.communicate()
    if helm_too:
        both.drop_leases()
    assert HARVESTERS["apiServerCA"] not in both.api.get(FLEET_CONFIG)["data"]["config"]

    both.run("apply", "--yes", *ONLY_FLEET, code=4)
    both.kubelet.release()
    if not helm_too:
        wait_until(lambda: both.history("fleet") == "1:superseded 2:deployed", "the orphaned Helm")
        wait_until(lambda: not both.api.find(lease_of("fleet")), "its keeper to give the Lease back")
    by_apply(both, *ONLY_FLEET, *NOW)

    assert both.deployed("fleet") == (FLEET, {})
    assert_fleet_settings(both, "v0.12.0")


def test_a_timeout_names_the_cause_and_leaves_the_rest_untouched(both):
    both.install_candidates()
    both.kubelet.hold(NEW_FLEET)

    run = both.ask("apply", "--yes", *INCIDENT, "--timeout", "8s", code=5)

    assert "fleet: waiting for Deployment fleet-controller: " in run.err
    assert run.states() == {"fleet-crd": "current", "fleet": "failed", "rancher-webhook": "behind"}
    assert run.finding("image-pull")["evidence"] == "ImagePullBackOff\nevent Failed: manifest unknown"
    assert f"{PROGRAM} apply -f " in run.json["error"]["fix"]
    assert both.history("rancher-webhook") == "1:deployed"

    both.kubelet.release()
    by_apply(both, *INCIDENT)
    undone = both.ask("undo", "--yes")  # Of both runs.
    assert list(undone.states()) == ["rancher-webhook", "fleet", "fleet-crd"]
    assert [both.deployed(name)[0] for name in undone.states()] == [WEBHOOK_RC, FLEET_RC, FLEET_RC]
    assert both.ask("undo", "--yes").json["changed"] is False


def test_a_hook_job_that_never_ends_is_named(stage):
    stage.install(app(1))
    stage.repository.publish(app(2, hook_job("migrate", "post-upgrade", "example.test/job:1")))
    stage.kubelet.hold("job:1")
    run = stage.ask("apply", "--yes", *APP_2, "--timeout", "4s", code=5)
    assert "waiting for Job migrate: has not finished" in run.err
    assert run.finding("image-pull")["subject"].startswith("apps/migrate-")


def test_a_pod_that_helm_3_takes_for_ready(both):
    both.install(pack("app", "1.0.0", [LAX]))
    both.repository.publish(pack("app", "2.0.0", [LAX]))
    both.kubelet.hold("v2.0.0")
    assert "image-pull" in both.ask("apply", "--yes", *APP_2, "--timeout", "4s", code=5).findings()
    assert "image-pull" in both.ask("apply", "--yes", *APP_2, "--timeout", "1s", code=None).findings()
    both.kubelet.release()
    by_apply(both, *APP_2)


def test_rollback_on_failure(both):
    install_fleet_as_harvester_does(both)
    both.kubelet.hold(NEW_FLEET)
    run = both.ask("apply", "--yes", *ONLY_FLEET, "--timeout", "3s", "--rollback-on-failure", code=5)
    assert (run.states(), run.findings()[-1]) == ({"fleet": "behind"}, "rolled-back")
    assert both.history("fleet") == "1:superseded 2:failed 3:deployed"
    assert_fleet_settings(both, "v0.12.0-rc.3")


@pytest.mark.parametrize("both", ["helm3"], indirect=True)  # It records this pod as deployed.
def test_rollback_on_failure_leaves_another_writers_revision(both):
    both.install(pack("app", "1.0.0", [LAX]))
    both.repository.publish(chart := pack("app", "2.0.0", [LAX]))
    process = start_stuck(both, *APP_2, "--timeout", "8s", "--rollback-on-failure")
    wait_until(lambda: both.history() == "1:superseded 2:deployed", "Helm")
    both.install(chart, "--set", "whose=a-colleagues")
    assert "Someone has changed it since" in finish(process, 5).words
    assert both.deployed() == ("2.0.0", {"whose": "a-colleagues"})


def test_a_killed_undo_is_finished_by_the_next(stage):
    install_fleet_as_harvester_does(stage)
    by_apply(stage, *ONLY_FLEET)
    helm = stage.user.write("fatal-helm", '#!/bin/sh\ncase "$*" in *--no-hooks*) ;;\n'
                                          'rollback*) kill -9 $(cut -d" " -f4 /proc/$PPID/stat) ;; esac\n'
                                          'exec helm "$@"\n', mode=0o755)
    stage.run("undo", "--yes", "--helm", helm, code=-9)
    wait_until(lambda: stage.history("fleet").endswith("3:deployed"), "the orphaned Helm")
    wait_until(lambda: not stage.api.find(lease_of("fleet")), "its keeper to give the Lease back")
    assert stage.ask("undo", "--yes").actions() == ["restore-fleet-settings"]
    assert_fleet_settings(stage, "v0.12.0-rc.3")


def test_a_script_from_a_listing_keeps_fleets_settings(stage):
    install_fleet_as_harvester_does(stage)
    listing = stage.user.write("list", stage.user.call("sh", "-c", "helm list -A").out)
    by_script(stage, *ONLY_FLEET, "--from-list", listing)
    assert_fleet_settings(stage, "v0.12.0")


def test_ctrl_c_on_a_piped_script_leaves_no_pending_revision(both):
    install_fleet_as_harvester_does(both)
    both.user.write("fix.sh", both.run("plan", *ONLY_FLEET, "-o", "script").out)
    both.kubelet.hold(NEW_FLEET)
    shell = both.user.spawn(["sh", "-c", "dash fix.sh 2>&1 | cat"])
    both.await_stuck_pod(NEW_FLEET)
    os.killpg(shell.pid, signal.SIGINT)
    wait_until(lambda: both.history("fleet") == "1:deployed 2:failed", "Helm to stop", seconds=20)
    wait_until(lambda: HARVESTERS["apiServerCA"] in both.api.get(FLEET_CONFIG)["data"]["config"],
               "Fleet's settings", seconds=20)


def test_going_back_passes_the_crd_guard(stage):
    stage.install(app(1))
    stage.repository.publish(app(2, crd("Widget")))
    helm = stage.helm_that('helm "$@"; code=$?; until [ -e ~/go ]; do sleep 0.05; done; exit $code')
    process = start_stuck(stage, *APP_2, "--timeout", "5s", "--rollback-on-failure", "--helm", helm)
    stage.await_crd("widgets.example.test")
    stage.create(thing("example.test/v1", "Widget", "precious"))
    stage.user.write("go", "")

    assert "rollback would delete the CRD widgets.example.test" in finish(process, 5).words
    assert stage.ask("undo", "--yes", code=3).findings("blocker") == ["crd-deletion"]
    assert stage.history() == "1:deployed 2:failed"
    stage.run("undo", "--yes", "--allow-crd-deletion", "widgets.example.test")
    assert stage.deployed()[0] == "1.0.0"


def test_undo_goes_by_number_and_skips_what_someone_has_changed(both):
    both.install(app(1), "--set", "whose=mine")
    both.abandon(app(1), gently=True)
    both.install(pack("other", "1.0.0", []))
    both.repository.publish(app(3), pack("other", "2.0.0", []))
    assert "Nothing to do" in both.run("undo").out
    by_apply(both, *APP_3, "--target", "apps/other=2.0.0")
    both.install(pack("other", "5.0.0", []))

    assert both.ask("undo", "--dry-run").actions() == ["rollback", "verify"]
    both.run("undo", code=1)
    run = both.ask("undo", "--yes")

    assert run.finding("undo-skipped")["subject"] == "apps/other"
    assert both.deployed("app") == ("1.0.0", {"whose": "mine"})
    assert both.deployed("other")[0] == "5.0.0"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly(both, number):
    install_fleet_as_harvester_does(both)
    process = start_stuck(both, *ONLY_FLEET, image=NEW_FLEET)
    for _ in range(3):
        os.killpg(process.pid, number)
    assert "stopped by a signal" in finish(process, 5).words
    assert both.history("fleet") == "1:deployed 2:failed"
    assert both.api.find(lease_of("fleet")) is None
    assert_fleet_settings(both, "v0.12.0")


@pytest.mark.parametrize("loss", ["hang-up", "closed-pipe"])
def test_losing_the_terminal_does_not_strand_helm(both, loss):
    both.install(app(1))
    both.repository.publish(app(2))
    both.kubelet.hold("v2.0.0")
    ours, theirs = pty.openpty() if loss == "hang-up" else os.pipe()
    # Opening it again makes it the controlling terminal, so that closing our end sends SIGHUP.
    prologue = f"exec <{os.ttyname(theirs)}; " if loss == "hang-up" else ""
    process = both.user.spawn(["sh", "-c", prologue + 'exec "$@"', "sh", PROGRAM, "apply", "--yes",
                               *APP_2], stdout=theirs, stderr=theirs)
    both.await_stuck_pod("v2.0.0")
    os.close(ours), os.close(theirs)
    both.kubelet.release()
    finish(process, 0)
    assert both.history() == "1:superseded 2:deployed"


def test_a_helm_that_is_killed_leaves_no_pending_revision(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    process = start_stuck(stage, *APP_2)
    os.kill(helm_of(process), signal.SIGKILL)
    assert "killed by signal 9" in finish(process, 5).words
    assert stage.history() == "1:deployed 2:failed"


def test_a_helm_that_hangs_meets_a_deadline(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    helm = stage.helm_that("exec sleep 100")
    run = stage.run("apply", "--yes", *APP_2, "--helm", helm, "--timeout", "1s",
                    "--request-timeout", "3s", code=1)
    assert "did not finish within 6s" in run.words
