"""What Helm or the API server would refuse is refused before anything changes."""

import base64
import gzip
import json
import random

import pytest
from harness.basics import wait_until
from harness.charts import IMAGE, annotated, app, config_map, crd, deployment, hook_job, pack, pod_template, thing
from harness.stage import CRDS
from harness.troubles import dead_webhook
from ways import APP_2, APP_3, NOW, Asking, by_apply, commands_in, paste, refused

FIRST = ("--target", "apps/first=2.0.0")
WIDGET = thing("example.test/v1", "Widget", "one")
OTHER_SELECTOR = deployment("web", selector={"matchLabels": {"app": "other"}}, template=pod_template("other", IMAGE))
NEEDS_WIDGETS = '{{ if not (.Capabilities.APIVersions.Has "example.test/v1/Widget") }}{{ fail "no CRD" }}{{ end }}'


def with_a_release_before(stage):
    stage.install(pack("first", "1.0.0", []))
    stage.repository.publish(pack("first", "2.0.0", []))
    return (*FIRST, *APP_2)


def widgets(*versions, storage):
    made = crd("Widget")
    made["spec"]["versions"] = [made["spec"]["versions"][0] | {"name": name, "storage": name == storage}
                                for name in versions]
    return made


@pytest.mark.parametrize("pending", [False, True])
def test_a_changed_selector(both, pending):
    both.install(app(1, deployment("web")))
    if pending:
        both.abandon(app(1, deployment("web")))
    both.repository.publish(app(2, OTHER_SELECTOR))
    targets = (*with_a_release_before(both), *NOW)
    paste(both, refused(both, *targets)["field-immutable"])
    by_apply(both, *targets)


def test_a_dropped_stored_version(both):
    both.install(app(1, widgets("v1", storage="v1")))
    both.await_crd("widgets.example.test")
    both.create(WIDGET)
    both.repository.publish(app(2, widgets("v2", storage="v2")))
    targets = with_a_release_before(both)
    assert "both the old and the new" in refused(both, *targets)["crd-stored-version"]["fix"]

    both.install(app(1, widgets("v1", "v2", storage="v2")))
    paste(both, refused(both, *targets)["crd-stored-version"])
    by_apply(both, *targets)
    assert both.api.names("/apis/example.test/v2/namespaces/apps/widgets") == {"one"}


def test_a_rollback_past_a_stored_version_leads_forward(both):
    both.install(app(1, widgets("v1", storage="v1")))
    both.abandon(app(2, widgets("v1", "v2", storage="v2")))
    found = refused(both, "app", *NOW, command="repair")
    both.user.call("sh", "-ec", commands_in(found["crd-stored-version"])[0] + " --yes --no-wait")
    assert both.deployed()[0] == "2.0.0"
    assert not commands_in(both.ask("rollback", "app", "1", "-n", "apps", "--dry-run", code=3)
                           .finding("crd-stored-version"))


def test_a_record_over_one_mebibyte(both):
    noise = base64.b64encode(random.Random(1).randbytes(900_000)).decode()
    both.install(app(1))
    both.repository.publish(app(2, "{{/* " + noise + " */}}"))
    assert list(refused(both, *with_a_release_before(both))) == ["record-too-large"]


def test_a_removed_api_in_the_stored_manifest(both):
    both.define(crd("Widget"))
    both.install(app(1, WIDGET))
    both.api.send("DELETE", f"{CRDS}/widgets.example.test")
    wait_until(lambda: not both.api.find("/apis/example.test/v1"), "the API to go")
    both.repository.publish(app(2))
    blockers = refused(both, *with_a_release_before(both))
    assert list(blockers) == ["api-removed"] and blockers["api-removed"]["evidence"] == "Widget in example.test/v1"


def test_any_other_refusal_is_quoted_and_can_be_overridden(both):
    both.install(app(1))
    both.repository.publish(app(2, config_map("bad", **{"no spaces": "here"})))
    assert "a valid config key" in refused(both, *APP_2)["write-rejected"]["evidence"]

    run = both.ask("apply", "--yes", *APP_2, "--ignore-rejected-writes", code=5)

    assert run.findings("blocker") == ["write-rejected"]
    assert "would fail in the same way" in run.json["error"]["fix"]


def test_a_refusal_that_comes_after_the_plan_changes_nothing(both):
    both.install(app(1, deployment("web")))
    both.repository.publish(app(2, deployment("web"), deployment("new")))
    asking = Asking(both.user, *APP_2)
    both.api.send("DELETE", "/apis/apps/v1/namespaces/apps/deployments/web")
    both.create(json.loads(json.dumps(OTHER_SELECTOR).replace(IMAGE, "example.test/other")))
    words = asking.answer(code=3).words
    assert both.history() == "1:deployed"
    assert "[field-immutable]" in words and "workload-not-ready" not in words and "To continue" not in words


def test_an_invalid_hook(both):
    both.install(app(1))
    both.repository.publish(app(2, hook_job("Not_A_Name", "pre-upgrade", "example.test/job")))
    assert list(refused(both, *APP_2)) == ["write-rejected"]


@pytest.mark.parametrize("need", [WIDGET, NEEDS_WIDGETS], ids=["an-object", "a-template"])
def test_a_chart_that_needs_the_crd_of_an_earlier_target(both, need):
    both.install(pack("app-crd", "1.0.0", []))
    both.install(app(1))
    both.repository.publish(pack("app-crd", "2.0.0", [crd("Widget")]), app(2, need))
    assert list(refused(both, *APP_2)) == ["kind-unknown" if need is WIDGET else "render-failed"]

    run = both.ask("apply", "--yes", *APP_2, "--target", "apps/app-crd=2.0.0", "--no-wait")

    assert run.findings("warning") == ["check-not-run"]
    assert run.states() == {"app-crd": "current", "app": "current"}


def test_the_earlier_target_may_bring_its_crd_as_a_hook(stage):
    stage.install(pack("app-crd", "1.0.0", []))
    stage.install(app(1))
    stage.repository.publish(pack("app-crd", "2.0.0", [annotated(crd("Widget"), hook="pre-upgrade")]),
                             app(2, NEEDS_WIDGETS))
    by_apply(stage, *APP_2, "--target", "apps/app-crd=2.0.0")
    assert stage.deployed()[0] == "2.0.0"


@pytest.mark.parametrize("need", [WIDGET, NEEDS_WIDGETS], ids=["an-object", "a-check"])
def test_the_earlier_target_may_bring_its_crd_by_a_job(stage, monkeypatch, need):
    def crd_chart(resource):
        role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", "installer", rules=[
            {"apiGroups": ["apiextensions.k8s.io"], "resources": [resource], "verbs": ["create"]}])
        return pack("app-crd", "2.0.0", [role, hook_job("installer", "post-upgrade", "example.test/kubectl")])

    targets = ("--target", "apps/app-crd=2.0.0", *APP_2)
    stage.install(pack("app-crd", "1.0.0", []))
    stage.install(app(1))
    stage.repository.publish(crd_chart("others"), app(2, need))
    assert list(refused(stage, *targets)) == ["kind-unknown" if need is WIDGET else "render-failed"]

    stage.repository.publish(crd_chart("customresourcedefinitions"))
    monkeypatch.setattr(stage.kubelet, "do_job", lambda pod: stage.define(crd("Widget")))
    by_apply(stage, *targets)
    assert stage.deployed()[0] == "2.0.0"


def test_a_base_with_another_app_version_does_not_stop_the_upgrade(both):
    both.install(app(2, appVersion="other"))
    both.abandon(app(1))
    both.repository.publish(app(2))
    targets = both.user.write("targets.yaml", """
        releases: [{namespace: apps, name: app, version: 2.0.0, appVersion: 2.0.0}]""")
    both.run("apply", "--yes", *NOW, "-f", targets)
    assert set(both.config_maps()) == {"common", "only2"}
    assert both.records()[-1]["chart"]["metadata"]["appVersion"] == "2.0.0"


def test_what_waited_for_an_earlier_target_is_still_guarded(stage):
    stage.install(pack("app-crd", "1.0.0", []))
    stage.install(app(1, deployment("web")))
    stage.repository.publish(pack("app-crd", "2.0.0", [crd("Widget")]), app(2, NEEDS_WIDGETS, OTHER_SELECTOR))
    run = stage.ask("apply", "--yes", *APP_2, "--target", "apps/app-crd=2.0.0", code=5)
    assert (run.findings("blocker"), stage.history()) == (["field-immutable"], "1:deployed")


def test_a_chart_that_does_not_render_waits_only_for_a_new_api(stage):
    stage.install(pack("app-crd", "1.0.0", [crd("Widget")]))
    stage.install(app(1))
    changed = annotated(crd("Widget"), resource_policy="keep")
    stage.repository.publish(pack("app-crd", "2.0.0", [changed]),
                             app(2, '{{ required "a password" .Values.password }}'))
    assert list(refused(stage, "--target", "apps/app-crd=2.0.0", *APP_2)) == ["render-failed"]


def test_an_object_that_only_the_cluster_has_in_another_form(both):
    both.install(app(1, config_map("frozen", a="1")))
    both.repository.publish(app(2, config_map("frozen", a="1")))
    both.api.send("PATCH", "/api/v1/namespaces/apps/configmaps/frozen", {"data": {"a": "2"}, "immutable": True})
    paste(both, refused(both, *APP_2)["field-immutable"])
    by_apply(both, *APP_2)


def test_only_server_side_apply_writes_an_object_that_is_in_place(both):
    same = thing("v1", "ServiceAccount", "same")
    both.install(app(1, same))
    both.repository.publish(app(2, same))
    dead_webhook(both, "serviceaccounts", "UPDATE")
    wait_until(lambda: both.user.call("kubectl", "-n", "apps", "label", "sa/same", "a=b", "--dry-run=server",
                                      code=None).code, "the webhook to bind")
    if both.helm_name == "helm4":
        assert list(refused(both, *APP_2)) == ["webhook-no-endpoints"]
    else:
        by_apply(both, *APP_2)


@pytest.mark.parametrize("frozen", [thing("v1", "Secret", "frozen"),
                                    annotated(config_map("frozen"), resource_policy="keep")], ids=["secret", "kept"])
def test_no_fix_deletes_a_secret_or_a_kept_object(stage, frozen):
    stage.install(app(1, frozen | {"immutable": True, "data": {"a": "b25l"}}))
    stage.repository.publish(app(2, frozen | {"immutable": True, "data": {"a": "dHdv"}}))
    assert commands_in(refused(stage, *APP_2)["field-immutable"]) == []


def test_a_missing_permission_hides_no_other_blocker(stage):
    stage.install(app(1))
    stage.create(config_map("only2"))
    stage.repository.publish(app(3, config_map("only2")))
    stage.user.call("sh", "-ec", """kubectl create clusterrole reader --verb=get,list --resource=secrets,configmaps
                                    kubectl create clusterrolebinding reader --clusterrole=reader --user=guest""")
    guest = ("--kubeconfig", stage.user.write("guest", stage.plane.config(user={"token": stage.plane.tokens["guest"]})))
    wait_until(lambda: stage.run("status", *APP_3, *guest, code=None).code == 0, "the role to bind")
    assert set(refused(stage, *APP_3, *guest)) == {"permission-denied", "ownership-conflict"}


def test_a_valid_record_over_our_own_limit_is_not_called_corrupt(stage):
    stage.install(app(1))
    record = stage.records()[0] | {"manifest": "#" * (33 << 20)}
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode(), 1))).decode()
    stage.forge("app", 1, lambda secret: secret["data"].update(release=packed))
    run = stage.ask("status", *APP_2)
    assert (run.states(), run.findings()) == ({"app": "too-large"}, ["record-too-large"])
    assert "kubectl" not in run.finding("record-too-large")["fix"]


def test_five_thousand_targets_in_one_namespace(stage):
    stage.install(app(1))
    names = ["app", *(f"a-release-with-a-name-of-the-usual-length-{number}" for number in range(4999))]
    file = stage.user.write("many.yaml", {"releases": [
        {"name": name, "namespace": "apps", "version": "1.0.0"} for name in names]})
    states = stage.ask("status", "-f", file).states()
    assert (len(states), states["app"]) == (5000, "current")
