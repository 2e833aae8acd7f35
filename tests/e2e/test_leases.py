"""Each release has a Lease, which lives as long as the Helm that changes it."""

import signal
import time

import pytest

from attempts import HELD, assert_runs
from harness.basics import wait_until
from harness.cable import Cable
from harness.charts import app, deployment, hook_job, pack
from harness.fencing import writes_of_helms
from harness.processes import children_of, cut_power, freeze, helm_of, is_running, send
from harness.stage import lease_of, leases_in
from harness.user import finish
from ways import APP_2, NOW, Asking

OTHER_2 = ("--target", "apps/other=2.0.0")
RBAC = "rbac.authorization.k8s.io/v1"


def other(number):
    return pack("other", f"{number}.0.0", [deployment("other")])


def start_apply(stage, *flags):
    stage.install(app(1))
    stage.repository.publish(app(2), other(2))
    stage.kubelet.hold("app:v2.0.0")
    process = stage.user.start("apply", "--yes", *APP_2, *flags)
    stage.await_stuck_pod("app:v2.0.0")
    return process


def test_one_release_has_one_writer_and_others_go_on(stage):
    stage.install(other(1))
    stage.install(app(1))
    stage.repository.publish(app(2))
    asking = Asking(stage.user, *APP_2)
    first = start_apply(stage)

    assert "another helm-reconcile is changing apps/app" in asking.answer(code=4).words
    assert "lock-held" in stage.ask("repair", "app", "--yes", *NOW, code=4).findings("blocker")
    assert stage.ask("list", "-n", "apps").json["releases"][0]["writer"] == "alive"
    stage.run("apply", "--yes", *OTHER_2)
    stage.kubelet.release()
    finish(first)
    assert stage.history() == "1:superseded 2:superseded 3:deployed" and stage.deployed("other")[0] == "2.0.0"
    assert stage.api.items(leases_in("apps")) == []


def test_two_releases_are_repaired_at_once(both, tenant):
    hooked = {name: pack(name, "1.0.0", [deployment(name), hook_job(f"{name}-hook", "pre-rollback", f"{name}:held")])
              for name in ("one", "two")}
    for name, chart in hooked.items():
        both.install(chart), both.install(chart)
        both.forge_status(name, 1, "deployed"), both.forge_status(name, 2, "pending-upgrade")
        both.kubelet.hold(f"{name}:held")
    runs = [both.user.start("repair", name, "-n", "apps", "--yes", *NOW, env=tenant.env) for name in hooked]
    for name in hooked:
        both.await_stuck_pod(f"{name}:held")
    tenant.run("repair", "one", "-n", "apps", "--yes", *NOW, code=4)
    both.kubelet.release()
    list(map(finish, runs))
    assert [both.history(name) for name in hooked] == ["1:superseded 2:failed 3:deployed"] * 2


@pytest.mark.parametrize("command", ["apply", "repair"])
def test_after_a_power_cut_the_rerun_goes_ahead_within_20_seconds(stage, command):
    if command == "apply":
        process, again = start_apply(stage), ("apply", "--yes", *APP_2)
    else:
        stage.install(app(1, hook_job("back", "pre-rollback", HELD)))
        stage.abandon(app(2))
        stage.kubelet.hold(HELD)
        process, again = stage.user.start("repair", "app", "--yes", *NOW), ("repair", "app", "--yes")
        stage.await_stuck_pod(HELD)
    cut_power(process), process.communicate()
    died, history = time.monotonic(), stage.history()
    stage.kubelet.release()

    rerun = stage.user.start(*again)
    wait_until(lambda: stage.history() != history, "the rerun's first write")
    assert 12 < time.monotonic() - died < 20
    finish(rerun)
    assert_runs(stage, 2 if command == "apply" else 1)
    assert stage.api.items(leases_in("apps")) == []


def test_after_kill_9_its_helm_still_counts_as_alive(stage):
    process = start_apply(stage)
    process.kill(), process.communicate()
    renewed = stage.api.get(lease_of())["spec"]["renewTime"]
    wait_until(lambda: stage.api.get(lease_of())["spec"]["renewTime"] > renewed, "a renewal", seconds=10)
    assert "Another program is changing" in stage.run("repair", "app", "--yes", *NOW, code=4).words
    stage.kubelet.release()
    stage.run("unlock", "app", "-n", "apps")
    assert stage.history() == "1:superseded 2:deployed" and stage.api.items(leases_in("apps")) == []


def test_a_helm_that_wakes_up_late_writes_nothing(both):
    process = start_apply(both)
    frozen = freeze(process.pid)
    both.drop_leases()
    both.run("repair", "app", "--yes", *NOW)
    both.kubelet.release()
    before = both.snapshot()
    time.sleep(11)  # The gate closes by the clock. Until then the Lease would not have lapsed.
    send(frozen, signal.SIGCONT)
    finish(process, 5)
    assert both.snapshot() == before and not any(map(is_running, frozen))
    assert_runs(both, 1)


def test_helm_is_stopped_when_the_lease_is_lost(stage):
    process = start_apply(stage)
    stage.api.send("PATCH", lease_of(), {"spec": {"holderIdentity": "another"}})
    assert "was lost" in finish(process, 5).words
    assert stage.history() == "1:deployed 2:pending-upgrade"
    assert stage.api.get(lease_of())["spec"]["holderIdentity"] == "another"


def test_after_a_failed_helm_the_last_renewal_is_not_trusted(stage):
    process = start_apply(stage)
    helm = helm_of(process)
    stage.api.send("PATCH", lease_of(), {"spec": {"holderIdentity": "another"}})
    send([helm], signal.SIGKILL)  # As the keeper does, if it is the first to see the loss.
    assert "was lost" in finish(process, 5).words
    assert stage.history() == "1:deployed 2:pending-upgrade"


def test_helm_does_not_outlive_its_keeper(stage):
    process = start_apply(stage)
    helm = helm_of(process)
    send(children_of(process.pid), signal.SIGKILL)
    finish(process, 5)
    wait_until(lambda: not is_running(helm), "Helm to end", seconds=5)
    assert stage.history() == "1:deployed 2:failed"


def test_an_outage_that_outlasts_the_lease_does_not_end_a_run(both):
    with Cable(both.plane.port) as cable:
        process = start_apply(both, "--kubeconfig", both.user.write("far", both.plane.config_through(cable.url)))
        cable.pull()
        both.kubelet.release()
        time.sleep(17)
        assert both.history() == "1:deployed 2:pending-upgrade"
        cable.plug_in()
        finish(process)
    assert_runs(both, 2)


def test_a_change_says_who_made_it(stage, tenant):
    stage.install(app(1))
    stage.repository.publish(app(2))
    record = tenant.ask("apply", "--yes", "-n", "apps", *APP_2).json
    assert record["user"] == "guest" and record["startedAt"] <= record["finishedAt"]
    [event] = stage.api.items("/api/v1/namespaces/apps/events?fieldSelector=reason=ReleaseChanged")
    assert event["message"].startswith("guest ran") and "revision 2 (2.0.0) is deployed" in event["message"]
    assert "user" not in tenant.ask("apply", "--yes", "-n", "apps", *APP_2).json


def test_the_judge_of_the_fault_run():
    def event(second, user, resource, name, code=200):
        return {"user": {"username": user}, "verb": "update", "requestURI": name, "responseStatus": {"code": code},
                "userAgent": "Helm/3" if resource != "leases" else "helm-reconcile",
                "objectRef": {"resource": resource, "name": name},
                "stageTimestamp": str(second), "requestReceivedTimestamp": str(second)}
    events = [event(1, "a", "leases", "helm-reconcile.app"), event(2, "a", "secrets", "sh.helm.release.v1.app.v2"),
              event(3, "b", "leases", "helm-reconcile.app", code=409), event(4, "b", "leases", "helm-reconcile.other"),
              event(5, "a", "configmaps", "early"), event(6, "b", "leases", "helm-reconcile.app"),
              event(7, "a", "leases", "helm-reconcile-queue.app.1"), event(8, "a", "configmaps", "late")]
    held, late = writes_of_helms(events, {"a", "b"})
    assert len(held) == 2 and late == ["8 a update late"]
