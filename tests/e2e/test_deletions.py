"""Every route by which Helm deletes something is seen beforehand."""

import json

import pytest
from harness.basics import wait_until
from harness.charts import annotated, app, claim, config_map, crd, pack, pod_template, stateful_set, thing
from ways import APP_2, APP_3, NOW, by_apply, paste, refused

CLAIMS = "/api/v1/namespaces/apps/persistentvolumeclaims"
WIDGETS = "/apis/example.test/v1/namespaces/apps/widgets"
DB = "/apis/apps/v1/namespaces/apps/statefulsets/db"
HAS_WIDGETS = '(.Capabilities.APIVersions.Has "example.test/v1/Widget")'
BY_REVISION = config_map("of-revision-{{ .Release.Revision }}")
FIRST_REVISION_ONLY = """{{ if eq .Release.Revision 1 }}
{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
 "metadata": {"name": "widgets.example.test"},
 "spec": {"group": "example.test", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
          "versions": [{"name": "v1", "served": true, "storage": true,
                        "schema": {"openAPIV3Schema": {"type": "object"}}}]}}
{{ end }}"""


def make_widget(stage):
    stage.await_crd("widgets.example.test")
    stage.api.send("POST", WIDGETS, thing("example.test/v1", "Widget", "precious"))


def install_hook(stage, chart):
    """Helm 4 waits for a hook's claim to be bound."""
    process = stage.user.spawn(["helm", "install", "app", stage.file_of(chart), "-n", "apps"])
    while process.poll() is None:
        for name in stage.api.names(CLAIMS):
            stage.api.send("PATCH", f"{CLAIMS}/{name}/status", {"status": {"phase": "Bound"}})
    assert process.returncode == 0, process.communicate()


@pytest.mark.parametrize("kind", ["claim", "Namespace"])
def test_a_hook_that_holds_data(both, kind):
    held = claim("held") if kind == "claim" else thing("v1", "Namespace", f"held-{both.helm_name}")
    hook = annotated(held, hook="pre-install,pre-upgrade", resource_policy="keep")
    install_hook(both, app(1, hook))
    both.repository.publish(app(2, hook))
    assert "It is a hook" in refused(both, *APP_2)["data-deletion"]["message"]


def test_a_hooks_earlier_object_is_listed(stage):
    hook = annotated(config_map("hooked"), hook="pre-install,post-upgrade")
    stage.install(app(1, hook))
    stage.repository.publish(app(2, hook))
    assert "Deletes: ConfigMap hooked (a hook" in stage.run("plan", *APP_2).words


def test_a_renamed_stateful_set_that_takes_its_claims(both):
    both.install(app(1, stateful_set("old", whenDeleted="Delete")))
    both.repository.publish(app(2, stateful_set("new", whenDeleted="Delete")))
    wait_until(lambda: both.api.find(f"{CLAIMS}/data-old-0"), "the claim")

    finding = refused(both, *APP_2)["data-deletion"]

    assert "PersistentVolumeClaim data-old-0" in finding["message"]
    paste(both, finding)
    wait_until(lambda: both.run("plan", *APP_2, code=None).code == 0, "the controller to let go")
    by_apply(both, *APP_2)
    assert not both.api.get(f"{CLAIMS}/data-old-0")["metadata"].get("ownerReferences")


def test_a_stateful_set_that_shrinks(stage):
    stage.install(app(1, stateful_set("db", 2, whenScaled="Delete")))
    stage.repository.publish(app(2, stateful_set("db", 1, whenScaled="Delete")), app(3, stateful_set("db", 1)))
    wait_until(lambda: stage.api.find(f"{CLAIMS}/data-db-1"), "the claim")
    assert "data-db-1" in refused(stage, *APP_2)["data-deletion"]["message"]
    stage.run("plan", *APP_3)


def test_a_stateful_set_that_was_scaled_up_by_hand(both):
    same = stateful_set("db", whenScaled="Delete")
    same["spec"]["template"] = pod_template("db", "example.test/db:1")
    both.install(app(1, same))
    both.repository.publish(app(2, same))
    both.run("plan", *APP_2)
    both.api.send("PATCH", DB, {"spec": {"replicas": 2}})
    wait_until(lambda: both.api.find(f"{CLAIMS}/data-db-1"), "the claim")
    assert "data-db-1" in refused(both, *APP_2)["data-deletion"]["message"]


def test_a_retention_policy_that_was_set_by_hand(stage):
    stage.install(app(1, stateful_set("db", 2)))
    stage.repository.publish(app(2, stateful_set("db", 1)), app(3, stateful_set("db", 1, whenScaled="Retain")))
    stage.api.send("PATCH", DB, {"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}})
    wait_until(lambda: stage.api.find(f"{CLAIMS}/data-db-1"), "the claim")
    assert "data-db-1" in refused(stage, *APP_2)["data-deletion"]["message"]
    stage.run("plan", *APP_3)


def only_if(condition, made):
    return "{{ if %s }}\n%s\n{{ end }}" % (condition, json.dumps(made))


def after_a_new_crd(stage, installed, wanted):
    stage.install(pack("app-crd", "1.0.0", []))
    stage.install(installed)
    stage.repository.publish(pack("app-crd", "2.0.0", [crd("Widget")]), wanted)
    return ("--target", "apps/app-crd=2.0.0", *APP_2)


def test_data_that_the_chart_drops_only_after_an_earlier_release(both):
    held = only_if(f"not {HAS_WIDGETS}", claim("held"))
    targets = after_a_new_crd(both, app(1, held), app(2, held))
    assert "a script cannot" in both.run("plan", *targets, "-o", "script").words
    run = both.ask("apply", "--yes", "--no-wait", *targets, code=5)
    assert (run.findings("blocker"), both.history()) == (["data-deletion"], "1:deployed")
    assert "deletionTimestamp" not in both.api.get(f"{CLAIMS}/held")["metadata"]


def test_objects_that_come_and_go_with_an_earlier_release(both):
    needed, spare = config_map("needed"), config_map("spare")
    targets = after_a_new_crd(both, app(1, needed, spare),
                              app(2, only_if(HAS_WIDGETS, needed), only_if(f"not {HAS_WIDGETS}", spare)))
    assert "this also deletes ConfigMap spare" in both.run("apply", "--yes", *targets).words
    assert set(both.config_maps()) == {"common", "only2", "needed"}


def test_a_warning_that_shows_only_after_an_earlier_release_is_told(stage):
    old, new = (config_map("fixed", key=value) | {"immutable": True} for value in ("old", "new"))
    targets = after_a_new_crd(stage, app(1, old), app(2, only_if(HAS_WIDGETS, new), only_if(f"not {HAS_WIDGETS}", old)))
    flags = (*targets, "--recreate", "configmap/fixed")
    assert "object-recreated" not in stage.ask("plan", *flags).findings()
    assert "object-recreated" in stage.ask("apply", "--yes", *flags).findings("warning")
    assert stage.config_maps()["fixed"] == {"key": "new"}


def test_an_object_of_the_new_revision_stays_whatever_the_plan_said(stage):
    late = only_if('lookup "v1" "ConfigMap" "apps" "switch"', config_map("only1"))
    stage.install(app(1))
    stage.repository.publish(app(2, late))
    by_apply(stage, *APP_2, "--helm", stage.helm_that("kubectl -n apps create configmap switch"))
    assert "only1" in stage.config_maps()


def test_a_claim_that_a_dropped_object_owns_through_another(stage):
    def owned(made, owner):
        uid = stage.api.get(f"/api/v1/namespaces/apps/configmaps/{owner}")["metadata"]["uid"]
        made["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "ConfigMap", "name": owner, "uid": uid}]
        stage.create(made)

    stage.install(app(1))
    owned(config_map("between"), "only1")
    owned(claim("held"), "between")
    stage.repository.publish(app(2))

    paste(stage, refused(stage, *APP_2)["data-deletion"])

    by_apply(stage, *APP_2)
    wait_until(lambda: "between" not in stage.config_maps(), "the garbage collector")
    assert stage.api.names(CLAIMS) == {"held"}
    assert not stage.api.get(f"{CLAIMS}/held")["metadata"].get("ownerReferences")


@pytest.mark.parametrize("pending", [False, True])
def test_a_crd_of_the_first_revision_only(both, pending):
    both.install(app(1, FIRST_REVISION_ONLY))
    make_widget(both)
    if pending:
        both.abandon(app(1, crd("Widget")))
    both.repository.publish(app(2, FIRST_REVISION_ONLY))
    assert "crd-deletion" in refused(both, *APP_2, *NOW)


def test_objects_that_are_named_after_the_revision(both):
    both.install(app(1, BY_REVISION))
    both.abandon(app(2, BY_REVISION))
    both.repository.publish(app(3, BY_REVISION))

    [release] = both.ask("apply", "--yes", *APP_3, *NOW).json["releases"]

    assert "ConfigMap of-revision-3" in release["changes"]["added"]
    assert set(both.config_maps()) == {"common", "only3", "of-revision-3"}


@pytest.mark.parametrize("listed", [
    {"apiVersion": "v1", "kind": "PersistentVolumeClaimList",
     "items": [{"metadata": {"name": "held"}, "spec": claim("held")["spec"]}]},
    {"apiVersion": "v1", "kind": "List", "items": [annotated(claim("held"), hook="pre-install")]},
], ids=["no-kind", "hook-annotation"])
def test_the_items_of_a_list(both, listed):
    both.install(app(1, listed))
    both.repository.publish(app(2))
    assert "PersistentVolumeClaim held" in refused(both, *APP_2)["data-deletion"]["message"]


def test_an_object_that_moves_to_another_release(both):
    both.install(pack("app-crd", "1.0.0", []))
    both.install(app(1, config_map("moved")))
    both.repository.publish(pack("app-crd", "2.0.0", [config_map("moved")]), app(2))
    uid = both.api.get(path := "/api/v1/namespaces/apps/configmaps/moved")["metadata"]["uid"]
    targets = (*APP_2, "--target", "apps/app-crd=2.0.0")

    blockers = refused(both, *targets)

    assert set(blockers) == {"ownership-conflict", "object-moved"}
    paste(both, blockers["ownership-conflict"])
    by_apply(both, *targets)
    assert both.api.get(path)["metadata"]["uid"] == uid


def test_an_object_that_another_release_has_taken_over(stage):
    stage.install(app(1, config_map("moved")))
    stage.install(pack("other", "1.0.0", [config_map("moved")]), "--take-ownership", "--force-conflicts")
    stage.repository.publish(app(2))
    paste(stage, refused(stage, *APP_2)["object-moved"])
    by_apply(stage, *APP_2)
    assert "moved" in stage.config_maps()


def test_a_volume_that_only_loses_its_ignored_namespace(both):
    volume = thing("v1", "PersistentVolume", "disk", spec={
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/disk"}})
    both.install(app(1, volume | {"metadata": {"name": "disk", "namespace": "elsewhere"}}))
    both.repository.publish(app(2, volume))
    assert both.ask("apply", "--yes", *APP_2).json["releases"][0]["changes"]["removed"] == ["ConfigMap only1"]
