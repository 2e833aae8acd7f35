"""A plan runs the real Helm against a gateway that lets nothing change, and so sees what the real run will meet."""

import json
import shutil

import pytest
import yaml

from attempts import APPS, MIGRATE, WEB, assert_runs, die_in_hook, edit_web, use_helm, web
from harness.basics import wait_until
from harness.charts import app, claim, config_map, hook_job, pack, thing
from harness.gateway import held_helm
from harness.proxy import calls
from ways import APP_2, APP_3, NOW, by_apply, refused, run_script

PROBE = {"readinessProbe": {"httpGet": {"port": 80}}}


def env(*entries):
    return {"env": [dict(zip(("name", "value"), each.split("="))) for each in entries]}


@pytest.mark.parametrize("installed, by_hand, wanted, finding, helm_says", [
    (env("A=a", "B=b"), None, env("A=c", "B=d", "A=e"), "duplicate-list-key", "$setElementOrder"),
    (env("A=a"), {"env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]}, env("A=a"),
     "write-rejected", "valueFrom"),
    (PROBE, {"readinessProbe": {"tcpSocket": {"port": 80}}}, PROBE, "write-rejected", "more than 1 handler"),
], ids=["an-env-name-twice", "value-from-by-hand", "a-probe-by-hand"])
def test_a_patch_that_helm_cannot_make(stage, installed, by_hand, wanted, finding, helm_says):
    use_helm(stage, "helm3")
    stage.install(app(1, web(**installed)))
    if by_hand:
        edit_web(stage, **by_hand)
    stage.repository.publish(chart := app(2, web(**wanted)))
    spec = stage.api.get(WEB)["spec"]

    assert finding in refused(stage, *APP_2)

    assert (stage.api.get(WEB)["spec"], stage.image()) == (spec, "example.test/app:v1.0.0")
    assert helm_says in stage.user.call("helm", "upgrade", "app", stage.file_of(chart), "-n", "apps", code=1).err


def test_a_script_is_printed_only_if_it_works(stage):
    """Helm 3 cannot roll back over an object that the pending chart drops and that is still there."""
    use_helm(stage, "helm3")
    stage.install(app(1))
    die_in_hook(stage, "upgrade", stage.file_of(app(2, MIGRATE)))
    stage.repository.publish(app(3))
    plan = stage.run("plan", *APP_3, *NOW, "-o", "script", code=None)
    if plan.code == 0:
        run_script(stage, plan.out)
    else:
        assert (plan.code, plan.out) == (3, "")
        by_apply(stage, *APP_3, *NOW, "--no-wait")
    assert_runs(stage, 3)


def test_a_release_is_rehearsed_again_only_after_the_cluster_has_changed(stage):
    stage.install(pack("first", "1.0.0", [config_map("first")]))
    stage.install(pack("second", "1.0.0", [config_map("second")]))
    stage.repository.publish(*(pack(name, "2.0.0", [config_map(name, key="new")]) for name in ("first", "second")))
    helm = stage.user.write("counting-helm", '#!/bin/sh\necho "$*" >>"$HOME/calls"\nexec helm "$@"\n', mode=0o755)

    stage.run("apply", "--yes", "--settle", "0s", "--helm", helm,
              "--target=apps/first=2.0.0", "--target=apps/second=2.0.0")

    upgrades = [line for line in (stage.user.home / "calls").read_text().splitlines() if line.startswith("upgrade")]
    calls = [("first" if "first" in line else "second", "rehearsal" if "--no-hooks" in line else "run")
             for line in upgrades]
    # The plan's rehearsals run side by side.
    assert sorted(calls[:2]) == [("first", "rehearsal"), ("second", "rehearsal")]
    assert calls[2:] == [("first", "run"), ("second", "rehearsal"), ("second", "run")]


def test_a_hand_edit_that_will_be_overwritten_shows(stage):
    stage.install(app(1, web()))
    stage.repository.publish(app(2, web()))
    edit_web(stage, image="example.test/web:by-hand")
    [release] = stage.ask("plan", *APP_2, "--diff").json["releases"]
    assert {"from": "example.test/web:by-hand", "to": "example.test/web:1"} in release["changes"]["images"]
    assert "Deployment web" in release["changes"]["changed"] and "web:by-hand" in json.dumps(release["diff"])


def test_the_plan_names_the_hooks_that_will_run(stage):
    stage.install(app(1))
    stage.repository.publish(app(2, MIGRATE, hook_job("migrate-down", "pre-rollback", "example.test/job")))
    assert stage.ask("plan", *APP_2).json["releases"][0]["changes"]["hooks"] == ["Job migrate"]
    words = stage.run("plan", *APP_2).words
    assert "Job migrate" in words and "migrate-down" not in words
    assert stage.api.names("/apis/batch/v1/namespaces/apps/jobs") == set()


def test_a_pending_release_in_config_maps(both):
    both.user.env["HELM_DRIVER"] = "configmap"
    both.install(app(1))
    both.abandon(app(2))
    both.repository.publish(app(3))
    before = both.snapshot()

    [release] = both.ask("plan", *APP_3, *NOW).json["releases"]
    assert both.snapshot() == before
    assert release["changes"]["images"] == [{"from": "example.test/app:abandoned0", "to": "example.test/app:v3.0.0"}]
    by_apply(both, *APP_3, *NOW, "--no-wait")

    assert {name: data for name, data in both.config_maps().items() if not name.startswith("sh.helm.")} == {
        "common": {"key3": "set"}, "only3": {}}
    assert both.image() == "example.test/app:v3.0.0" and both.api.names(f"{APPS}/secrets") == set()
    both.install(app(4))


def test_helm_gets_no_credentials_and_leaves_no_cache(both):
    both.install(app(1))
    both.repository.publish(app(2))
    shutil.rmtree(cache := both.user.home / ".kube/cache", ignore_errors=True)

    with held_helm(both, "*--no-hooks*", "plan", *APP_2) as gateway:
        arguments, environment, config = ((both.user.home / name).read_text()
                                          for name in ("arguments", "environment", "kubeconfig"))

    assert "--kubeconfig /proc/self/fd/3" in arguments and "--dry-run" not in arguments
    assert len(gateway.token) > 16 and gateway.token not in arguments + environment
    assert [each["user"] for each in yaml.safe_load(config)["users"]] == [{"token": gateway.token}]
    assert both.plane.tokens["admin"] not in arguments + environment + config
    assert list(cache.rglob("*")) == []


def test_the_gateway_needs_its_token_and_changes_nothing(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    [pod] = wait_until(lambda: stage.api.names(f"{APPS}/pods"), "the pod")
    common, before = f"{APPS}/configmaps/common", stage.snapshot()

    # These requests are not Helm's, so the plan may end in any way.
    with held_helm(stage, "*--no-hooks*", "plan", *APP_2, code=None) as gateway:
        assert gateway.status_of("GET", common) == 200
        for wrong in ("", gateway.token[:-1], gateway.token + "0"):
            assert gateway.status_of("GET", common, token=wrong) == 401
        gateway.status_of("DELETE", common)
        gateway.status_of("DELETE", f"{APPS}/configmaps")
        gateway.status_of("POST", f"{APPS}/configmaps", {"metadata": {"name": "new"}})
        gateway.status_of("POST", f"{APPS}/pods/{pod}/eviction",
                          {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}})

    assert (stage.snapshot(), stage.api.names(f"{APPS}/pods")) == (before, {pod})


def test_the_diff_masks_what_an_old_revision_and_other_programs_have_left(stage):
    def chart(number, **data):
        return pack("app", f"{number}.0.0", [config_map("common", number=str(number), **data),
                                             thing("v1", "Secret", "login", stringData={"number": str(number)})])

    stage.install(chart(1, old="{{ .Values.password }}"), "--set", "password=long-forgotten")
    stage.install(chart(2), "--reset-values")
    stage.api.send("PATCH", f"{APPS}/configmaps/common", {"data": {"old": "long-forgotten"}})
    stage.api.send("PATCH", f"{APPS}/secrets/login", {"metadata": {"annotations": {"example.test/copy": "H4sIpacked"}}})
    stage.repository.publish(pack("app", "3.0.0", []))
    words = stage.run("plan", *APP_3, "--diff").words
    assert "old: \"***\"" in words and "long-forgotten" not in words and "H4sIpacked" not in words


def test_a_read_that_fails_in_the_rehearsal_hides_no_deletion(stage, proxy):
    stage.install(app(1, claim("held")))
    stage.repository.publish(app(2))
    rule = proxy.fail(calls("GET", "/persistentvolumeclaims/held"), times=5)
    assert "HTTP 500" in stage.run("plan", *APP_2, "--kubeconfig", proxy.kubeconfig, code=1).words and rule.spoilt
