"""The guards and the last check go by what is in the cluster, whatever the records say."""

import pytest

from attempts import APPS, CLAIMS, HELD, WIDGET, leave_pending, repair, use_helm, web
from harness.basics import wait_until
from harness.charts import (annotated, app, claim, config_map, crd, deployment, pack, pod_template, stateful_set, thing,
                            unattended_pod)
from harness.user import finish
from ways import APP_2, APP_3, NOW, by_apply, commands_in, paste, refused

ONE = thing("example.test/v1", "Widget", "one")
FINALIZER = "example.test/hold"
REPLICA_SET = deployment("idle", HELD) | {"kind": "ReplicaSet"}


@pytest.fixture
def hold(plane):
    """Puts a finalizer on an object. Left there, it would carry the object into the next test."""
    paths = []

    def put(path, finalizer=FINALIZER):
        paths.append(path)
        plane.api.send("PATCH", path, {"metadata": {"finalizers": [finalizer]}})

    yield put
    for path in filter(plane.api.find, paths):
        plane.api.send("PATCH", path, {"metadata": {"finalizers": None}})


def is_going(stage, path):
    found = stage.api.find(path)
    return not found or "deletionTimestamp" in found["metadata"]


def allowing(*names):
    return [word for name in names for word in ("--allow-deletion", name)]


def about_data(run, severity):
    return " ".join(each["message"] for each in run.json["findings"]
                    if (each["id"], each["severity"]) == ("data-deletion", severity))


# Data.

def test_a_stateful_set_that_comes_back_smaller(both):
    def db(replicas, service):
        made = stateful_set("db", replicas, whenScaled="Delete")
        made["spec"] |= {"serviceName": service, "template": pod_template("db", "example.test/db:1")}
        return made

    both.install(app(1, db(2, "old")))
    both.repository.publish(app(2, db(1, "new")))
    wait_until(lambda: both.api.find(f"{APPS}/pods/db-1"), "two replicas")
    [command] = commands_in(refused(both, *APP_2)["field-immutable"])
    run = both.user.call("sh", "-c", command + " --yes", code=3)
    assert "would delete PersistentVolumeClaim data-db-1" in run.words

    both.user.call("kubectl", "-n", "apps", "delete", "statefulset/db", "--cascade=orphan")
    assert "data-db-1" in refused(both, *APP_2)["data-deletion"]["message"]


def test_leave_to_delete_a_crd_is_no_leave_to_delete_claims(both):
    both.install(app(1, crd("Widget")))
    both.await_crd("widgets.example.test")
    both.create(ONE)
    held = claim("held")
    held["metadata"]["ownerReferences"] = [{"apiVersion": "example.test/v1", "kind": "Widget", "name": "one",
                                            "uid": both.api.get(WIDGET)["metadata"]["uid"]}]
    both.create(held)
    both.repository.publish(app(2))
    arguments = (*APP_2, "--allow-crd-deletion", "widgets.example.test")
    assert "PersistentVolumeClaim held" in refused(both, *arguments)["data-deletion"]["message"]
    both.run("plan", *arguments, *allowing("persistentvolumeclaim/held"))


def test_a_deletion_is_allowed_only_for_the_object_named(stage):
    far = claim("far-claim")
    far["metadata"]["namespace"] = "harvester-system"
    stage.install(app(1, claim("near-claim"), far, thing("v1", "Namespace", "let-go")))
    stage.repository.publish(app(2))
    assert "--allow-deletion" in refused(stage, *APP_2)["data-deletion"]["fix"]

    # Without a namespace, the name means one in the release's own.
    some = allowing("persistentvolumeclaim/near-claim", "namespace/let-go", "persistentvolumeclaim/far-claim")
    run = stage.ask("apply", "--yes", *APP_2, *some, code=3)
    assert "far-claim" in about_data(run, "blocker") and "near-claim" not in about_data(run, "blocker")

    run = stage.ask("apply", "--yes", "--no-wait", *APP_2, *some,
                    *allowing("harvester-system/persistentvolumeclaim/far-claim"))
    assert all(name in about_data(run, "warning") for name in ("near-claim", "far-claim", "let-go"))
    assert stage.api.names("/api/v1/persistentvolumeclaims") == set() and is_going(stage, "/api/v1/namespaces/let-go")


def test_a_mounted_claim_can_be_let_go(stage, hold):
    def is_mounted():
        return any(pod["spec"].get("volumes") for pod in stage.api.items(f"{APPS}/pods"))

    mounting = web()
    mounting["spec"]["template"]["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    stage.install(app(1, claim("data"), mounting))
    stage.repository.publish(app(2, web()))
    wait_until(is_mounted, "the pod")
    # The controller that protects a claim in use does not run here, so the test plays it.
    hold(path := f"{CLAIMS}/data", "kubernetes.io/pvc-protection")

    process = stage.user.start("apply", "--yes", *APP_2, *allowing("persistentvolumeclaim/data"))
    wait_until(lambda: process.poll() or (is_going(stage, path) and not is_mounted()), "the claim to be free")
    stage.api.send("PATCH", path, {"metadata": {"finalizers": None}})

    finish(process)
    assert (stage.deployed()[0], stage.api.names(CLAIMS)) == ("2.0.0", set())


def test_allow_deletion_takes_only_what_holds_data(stage):
    stage.install(app(1, claim("data")))
    stage.repository.publish(app(2))
    before = stage.snapshot()
    stage.run("plan", *APP_2, *allowing("persistentvolumeclaim/data"))
    for value in ("data", "persistentvolumeclaim/", "a/apps/persistentvolumeclaim/data", "configmap/only1"):
        assert "--allow-deletion" in stage.run("apply", "--yes", *APP_2, *allowing(value), code=1).words
    assert stage.snapshot() == before and not is_going(stage, f"{CLAIMS}/data")


def test_a_pasted_retention_policy_holds_on_a_stuck_release(stage):
    def old():
        made = stateful_set("old", whenDeleted="Delete")
        made["spec"]["template"] = pod_template("old", "example.test/db:1")
        return made

    def owners():
        return (stage.api.find(f"{CLAIMS}/data-old-0") or {"metadata": {}})["metadata"].get("ownerReferences")

    use_helm(stage, "helm3")
    stage.install(app(1, old()))
    leave_pending(stage, app(2, old()))
    stage.repository.publish(app(3))
    wait_until(owners, "the claim")
    paste(stage, refused(stage, *APP_3, *NOW)["data-deletion"])
    wait_until(lambda: not owners(), "the controller to let go")

    by_apply(stage, *APP_3, *NOW, "--no-wait")

    assert stage.deployed()[0] == "3.0.0" and not is_going(stage, f"{CLAIMS}/data-old-0") and not owners()


# Another release's objects.

def test_a_rollback_over_an_object_that_has_moved(both):
    both.install(app(1, config_map("moved", whose="ours")))
    leave_pending(both, app(2))
    both.install(pack("other", "1.0.0", [config_map("moved", whose="theirs")]))
    assert "ownership-conflict" in refused(both, "app", *NOW, command="repair")


def test_an_upgrade_over_an_object_that_was_taken_over(stage):
    stage.install(app(1, config_map("moved", whose="ours")))
    stage.install(pack("other", "1.0.0", [config_map("moved", whose="theirs")]),
                  "--take-ownership", "--force-conflicts")
    stage.repository.publish(app(2, config_map("moved", whose="ours")))
    assert "ownership-conflict" in refused(stage, *APP_2)


def test_a_hook_with_the_name_of_another_releases_object(stage):
    use_helm(stage, "helm3")
    stage.install(app(1))
    stage.install(pack("other", "1.0.0", [config_map("theirs")]))
    stage.repository.publish(app(2, annotated(config_map("theirs"), hook="pre-upgrade")))
    assert "ownership-conflict" in refused(stage, *APP_2)


# False success.

def test_an_object_that_is_being_deleted(both, hold):
    both.install(app(1))
    leave_pending(both, app(2))
    both.repository.publish(app(3))
    hold(f"{APPS}/configmaps/common")
    both.api.send("DELETE", f"{APPS}/configmaps/common")
    for blockers in (refused(both, "app", *NOW, command="repair"), refused(both, *APP_3, *NOW)):
        assert FINALIZER in str(blockers["object-terminating"])


def test_an_object_that_is_deleted_while_helm_runs(stage, hold):
    stage.install(app(1))
    leave_pending(stage, app(2))
    hold(f"{APPS}/configmaps/common")
    helm = stage.user.write("odd-helm", """#!/bin/sh
        case " $* " in *--no-hooks*) ;; *" rollback "*) kubectl -n apps delete --wait=false configmap common ;; esac
        exec helm "$@"
        """, mode=0o755)
    run = repair(stage, "--helm", helm, "--timeout", "2s", code=5)
    assert is_going(stage, f"{APPS}/configmaps/common")
    assert "ConfigMap common" in run.finding("object-terminating")["message"]


@pytest.mark.parametrize("helm, unready, command", [
    ("helm3", "Pod", "repair"), ("helm4", "Pod", "undo"), ("helm3", "ReplicaSet", "undo"),
    ("helm4", "ReplicaSet", "repair")])
def test_going_back_to_what_does_not_get_ready(stage, helm, unready, command):
    use_helm(stage, helm)
    stage.kubelet.hold(HELD)
    stage.install(pack("app", "1.0.0", [unattended_pod("idle") if unready == "Pod" else REPLICA_SET]))
    stage.repository.publish(empty := pack("app", "2.0.0", []))
    by_apply(stage, *APP_2) if command == "undo" else leave_pending(stage, empty)
    error = stage.ask(command, "--yes", *NOW, "--timeout", "1s", code=5).json["error"]
    assert f"{unready} idle" in error["message"]
    assert stage.deployed()[0] == "1.0.0"


def await_no_widgets(stage):
    wait_until(lambda: not stage.api.find("/apis/example.test/v1"), "the API to go")


def assert_the_widget_is_back(stage):
    assert stage.api.find(WIDGET) and "kind: Widget" in stage.helm("get manifest", "app")


def test_a_custom_object_whose_crd_comes_back_with_another_release(stage):
    stage.install(pack("app-crd", "1.0.0", [crd("Widget")]))
    stage.await_crd("widgets.example.test")
    stage.install(app(1, ONE))
    leave_pending(stage, app(2, ONE))
    leave_pending(stage, pack("app-crd", "2.0.0", []))
    await_no_widgets(stage)
    stage.run("repair", "--yes", *NOW)
    assert_the_widget_is_back(stage)


def test_a_custom_object_whose_crd_comes_back_with_its_own_chart(stage):
    use_helm(stage, "helm3")
    stage.install(app(1, crd("Widget")))
    stage.await_crd("widgets.example.test")
    stage.install(app(2, crd("Widget"), ONE))
    leave_pending(stage, app(3))
    await_no_widgets(stage)
    repair(stage)
    assert_the_widget_is_back(stage)
