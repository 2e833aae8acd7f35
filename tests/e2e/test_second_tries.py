"""After any number of unfinished attempts, the objects are the goal's and no claim is lost."""

from attempts import (APPS, CLAIMS, FINISH, HELD, MIGRATE, WIDGET, assert_records_are_true, assert_runs,
                      container_of_web, die_in_hook, install_with_helm3, leave_pending, repair, time_out, use_helm, web)
from harness.basics import wait_until
from harness.charts import app, claim, crd, hook_job, pod_template, stateful_set, thing
from harness.proxy import calls
from harness.processes import cut_power
from ways import APP_2, APP_3, NOW, by_apply

DB = "/apis/apps/v1/namespaces/apps/statefulsets/db"
DATA = {"data-db-0", "data-db-1", "data-db-2"}
BEFORE_ROLLBACK = hook_job("before", "pre-rollback", HELD)


def db(replicas, **retention):
    made = stateful_set("db", replicas, **retention)
    made["spec"]["template"] = pod_template("db", "example.test/db:1")
    if not retention:
        del made["spec"]["persistentVolumeClaimRetentionPolicy"]
    return made


def plain(number, *more, replicas=1):
    return app(number, db(replicas), web(), thing("example.test/v1", "Widget", "one", spec={"size": 1}), *more)


def risky(*more):
    """If its policy outlasts its replicas, two claims go."""
    return app(2, db(3, whenScaled="Delete"), web(env=[{"name": "STALE", "value": "yes"}]),
               thing("example.test/v1", "Widget", "one", spec={"size": 2, "stale": True}), *more)


def start_with(stage, chart):
    stage.define(crd("Widget"))
    install_with_helm3(stage, chart)


def await_data(stage):
    wait_until(lambda: "db-2" in stage.api.names(f"{APPS}/pods"), "three replicas")


def stuck(stage, *more):
    start_with(stage, plain(1, *more))
    leave_pending(stage, risky())
    await_data(stage)


def assert_nothing_is_left_or_lost(stage, number):
    wait_until(lambda: not {"db-1", "db-2"} & stage.api.names(f"{APPS}/pods"), "one replica")
    assert {
        "env": container_of_web(stage).get("env"),
        "widget": stage.api.get(WIDGET)["spec"],
        "policy": stage.api.get(DB)["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"],
        # One that has an owner is about to be collected.
        "claims": DATA & {each["metadata"]["name"] for each in stage.api.items(CLAIMS)
                          if not each["metadata"].get("ownerReferences")},
    } == {"env": None, "widget": {"size": 1}, "policy": "Retain", "claims": DATA}
    assert_runs(stage, number)
    assert_records_are_true(stage)
    stage.install(plain(4))


def test_a_repair_that_timed_out_in_a_hook(both):
    stuck(both, BEFORE_ROLLBACK)
    both.kubelet.hold(HELD)
    assert " repair " in repair(both, "--timeout", "1s", code=5).json["error"]["fix"]
    both.kubelet.release()
    repair(both)
    assert_nothing_is_left_or_lost(both, 1)


def test_an_undo_whose_hook_failed(stage, proxy):
    use_helm(stage, "helm3")
    start_with(stage, plain(1, BEFORE_ROLLBACK))
    stage.repository.publish(risky())
    by_apply(stage, *APP_2, "--no-wait")
    await_data(stage)
    rule = proxy.fail(calls("POST", "/jobs"), status=403)
    stage.run("undo", "--yes", "--kubeconfig", proxy.kubeconfig, code=5)
    assert rule.spoilt
    stage.run("undo", "--yes", *NOW)
    assert_nothing_is_left_or_lost(stage, 1)


def test_a_power_cut_in_a_repair(stage):
    use_helm(stage, "helm3")
    stuck(stage, BEFORE_ROLLBACK)
    stage.kubelet.hold(HELD)
    process = stage.user.start("repair", "app", "--yes", *NOW)
    stage.await_stuck_pod(HELD)
    cut_power(process), process.communicate()
    stage.drop_leases()
    stage.kubelet.release()

    repair(stage)

    assert_nothing_is_left_or_lost(stage, 1)


def test_a_killed_helm_rollback(stage):
    stuck(stage, BEFORE_ROLLBACK)
    die_in_hook(stage, "rollback", "1")
    repair(stage)
    assert_nothing_is_left_or_lost(stage, 1)


def test_two_attempts_in_a_row(stage):
    stuck(stage)
    time_out(stage, 2, "Upgrade")
    # Helm compares this one with revision 1, so what revision 2 added stays.
    leave_pending(stage, plain(3, replicas=3))
    repair(stage)
    assert_nothing_is_left_or_lost(stage, 1)


def test_finish_after_a_failed_install(stage):
    use_helm(stage, "helm3")
    start_with(stage, risky())
    await_data(stage)
    time_out(stage, 1, "Release")
    die_in_hook(stage, "upgrade", stage.file_of(plain(3, MIGRATE)))
    repair(stage, *FINISH)
    assert_nothing_is_left_or_lost(stage, 3)


def test_apply_over_an_attempt_that_added_a_claim(both):
    start_with(both, plain(1))
    leave_pending(both, risky(claim("added")))
    await_data(both)
    both.repository.publish(plain(3))

    run = both.ask("apply", "--yes", *APP_3, *NOW, "--no-wait")

    assert_nothing_is_left_or_lost(both, 3)
    assert "orphan-kept" in run.findings("warning") and "added" in both.api.names(CLAIMS)
