"""`finish`, and the working copies that earlier versions have left: each revision gives the version that it names."""

import json

import pytest
import yaml

from attempts import (APPS, FINISH, MIGRATE, assert_records_are_true, assert_runs, die_in_hook, install_with_helm3,
                      leave_pending, repair, use_helm)
from harness.charts import app, config_map, hook_job
from ways import NOW

JOBS = "/apis/batch/v1/namespaces/apps/jobs"


def stuck_before_any_write(stage):
    """The objects are revision 1's, so Helm's own comparison would find nothing for `finish` to do."""
    install_with_helm3(stage, app(1))
    die_in_hook(stage, "upgrade", stage.file_of(app(2, MIGRATE)))


def fail_to_finish(stage, proxy):
    """Helm cannot store its revision, so the copy is the newest."""
    rule = proxy.fail(lambda call: call.from_helm and call.is_write and call.path.endswith("/secrets"), status=403)
    repair(stage, *FINISH, "--kubeconfig", proxy.kubeconfig, code=5)
    assert rule.spoilt


def assert_a_bare_rollback_gives_what_it_names(stage):
    stage.helm("rollback", "app")
    assert stage.image() == f"example.test/app:v{stage.deployed()[0]}"


def test_a_bare_rollback_after_finish(both):
    stuck_before_any_write(both)
    repair(both, *FINISH)
    assert_runs(both, 2)
    assert_a_bare_rollback_gives_what_it_names(both)
    assert_records_are_true(both)


def test_a_finish_that_fails_leaves_no_false_record(stage, proxy):
    stuck_before_any_write(stage)
    fail_to_finish(stage, proxy)
    assert_records_are_true(stage)
    assert_a_bare_rollback_gives_what_it_names(stage)


def test_finish_then_unlock_then_finish(stage, proxy):
    use_helm(stage, "helm3")
    stuck_before_any_write(stage)
    fail_to_finish(stage, proxy)
    repair(stage, "--strategy", "unlock")
    repair(stage, *FINISH)
    assert_runs(stage, 2)
    assert_records_are_true(stage)


def test_finish_runs_no_rollback_hook(both):
    both.install(app(1))
    leave_pending(both, app(2, hook_job("migrate-down", "pre-rollback,post-rollback", "example.test/job")))
    run = repair(both, "--strategy", "finish")
    assert both.api.names(JOBS) == set()
    assert_runs(both, 2)
    assert run.json["releases"][0]["changes"]["hooks"] == []


def test_the_plan_of_finish_starts_from_the_live_objects(stage):
    stuck_before_any_write(stage)
    [release] = stage.ask("repair", "app", *NOW, *FINISH, "--dry-run", "--diff").json["releases"]
    assert release["changes"]["images"] == [{"from": "example.test/app:v1.0.0", "to": "example.test/app:v2.0.0"}]
    assert set(release["changes"]["changed"]) == {"ConfigMap common", "Deployment app"}
    assert all(word in json.dumps(release["diff"]) for word in ("app:v1.0.0", "app:v2.0.0", "key1", "key2"))


# Earlier builds knew a copy only by its description, and left it false.

def leave_an_earlier_builds_copy(stage):
    """Where its `finish` was killed: revision 3 names 2.0.0, and has 1.0.0's form of the objects that both have."""
    stuck_before_any_write(stage)
    stage.api.send("DELETE", f"{APPS}/configmaps/only1")
    stage.forge("app", 2, lambda secret: secret["metadata"]["labels"].update({
        "helm-reconcile/format": "1", "helm-reconcile/repair": "repair.1700000000000.1700000000"}))
    record = stage.api.get(stage.record_path("app", 2))
    stage.api.send("POST", f"{APPS}/secrets", record | {"metadata": {
        "name": "sh.helm.release.v1.app.v3", "labels": record["metadata"]["labels"] | {"version": "3"}}})
    stage.forge_payload("app", 3, lambda payload: payload.update(
        version=3, manifest=payload["manifest"].replace("app:v2.0.0", "app:v1.0.0").replace("key2", "key1"),
        info=payload["info"] | {"description": "Working copy, made by helm-reconcile"}))


def mark_failed(stage, number):
    stage.forge_payload("app", number, lambda payload: payload["info"].update(
        status="failed", description="Abandoned; marked as failed by helm-reconcile"))


def killed(stage):
    pass


def unlocked(stage):
    mark_failed(stage, 3)


def finished(stage):
    stage.helm("rollback", "app", "2")
    stage.forge_status("app", 3, "superseded")
    mark_failed(stage, 2)


@pytest.mark.parametrize("then, strategy, number", [
    (killed, (), 1), (killed, FINISH, 2), (unlocked, FINISH, 2), (finished, (), 2),
], ids=["killed-rollback", "killed-finish", "unlocked-finish", "finished"])
def test_a_copy_that_an_earlier_build_left(both, then, strategy, number):
    leave_an_earlier_builds_copy(both)
    then(both)
    repair(both, *strategy)
    assert_runs(both, number)
    assert_records_are_true(both)
    assert_a_bare_rollback_gives_what_it_names(both)


@pytest.mark.parametrize("then, number", [(killed, 1), (finished, 2)], ids=["killed", "finished"])
def test_a_copy_that_version_0_3_left(both, then, number):
    """Where its `finish` was killed: revision 3 names 1.0.0, and has a label, and has objects of both versions."""
    stuck_before_any_write(both)
    first, second = both.records()
    record = both.api.get(both.record_path("app", 1))
    both.api.send("POST", f"{APPS}/secrets", record | {"metadata": {
        "name": "sh.helm.release.v1.app.v3",
        "labels": record["metadata"]["labels"] | {"version": "3", "helm-reconcile/copy": "3.open"}}})
    both.forge_payload("app", 3, lambda payload: payload.update(
        version=3, manifest=second["manifest"].replace("key2", "key1").replace("v2.0.0", "v1.0.0") + "\n---\n"
        + yaml.dump(config_map("only1")),
        info=first["info"] | {"status": "pending-upgrade", "description": "Working copy, made by helm-reconcile"}))
    then(both)
    repair(both)
    assert_runs(both, number)
    assert_records_are_true(both)
    assert_a_bare_rollback_gives_what_it_names(both)
