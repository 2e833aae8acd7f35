"""Releases that Flux manages."""

from datetime import timedelta

import pytest

from harness.basics import wait_until
from harness.charts import config_map, thing
from harness.flux import RESET, Flux, fluxed
from harness.stage import CRDS
from ways import NOW, paste, refused


def stuck(stage, *more):
    flux = Flux(stage.plane, stage.user)
    assert not flux.deploy(fluxed(1, *more))
    flux.abandon(stage, fluxed(2, *more))
    return flux


def test_a_pending_revision_is_left_to_flux(stage):
    flux = stuck(stage)
    finding = refused(stage, *NOW, command="repair")["owner-forbids"]
    assert "Flux (HelmRelease apps/web)" in finding["message"]
    paste(stage, finding)
    assert RESET in stage.api.get(flux.path)["metadata"]["annotations"]
    assert not flux.turn() and stage.deployed()[0] == "2.0.0"


@pytest.mark.parametrize("why", ["suspended", "no-controller", "no-object", "no-crd"])
def test_it_is_repaired_when_flux_will_not_come(stage, why):
    flux = stuck(stage)
    if why == "suspended":
        flux.suspend()
    else:
        flux.delete({"no-controller": flux.pod, "no-object": flux.path,
                     "no-crd": f"{CRDS}/helmreleases.helm.toolkit.fluxcd.io"}[why])
    if why == "no-crd":
        wait_until(lambda: not stage.api.find("/apis/helm.toolkit.fluxcd.io/v2"), "the API to go")
    run = stage.ask("repair", "--yes", *NOW)
    assert stage.deployed()[0] == "1.0.0"
    assert (run.json["releases"][0].get("owner") == "flux") == (why in ("suspended", "no-controller"))


@pytest.mark.parametrize("what", ["uninstalling", "removed-api"])
def test_what_flux_never_mends_is_repaired(stage, what):
    flux = stuck(stage, thing("policy/v1", "PodDisruptionBudget", "app", spec={"minAvailable": 0}))
    if what == "uninstalling":
        stage.forge_status("app", 2, "uninstalling")
        assert flux.turn()
    else:
        for number in (1, 2):
            stage.forge_payload("app", number, lambda payload: payload.update(
                manifest=payload["manifest"].replace("policy/v1", "policy/v1beta1")))
    stage.run("repair", "app", "--yes", *NOW, "--strategy", "rollback")
    assert not flux.turn() and stage.deployed()[0] == "2.0.0"


def test_a_stalled_helm_release_gets_the_command_that_wakes_it(stage):
    flux = Flux(stage.plane, stage.user)
    flux.deploy(fluxed(1))
    assert flux.deploy(fluxed(2, config_map("bad", **{"not a key": ""})))
    run = stage.ask("repair", "app", "--yes", "--strategy", "rollback")
    assert "owner-gave-up" in run.findings("warning")
    paste(stage, run.finding("owner-gave-up"))
    assert RESET in stage.api.get(flux.path)["metadata"]["annotations"]


def test_the_timeout_of_the_action_counts(both, proxy):
    flux = stuck(both)
    both.api.send("PATCH", flux.path, {"spec": {"suspend": True, "timeout": "1m", "upgrade": {"timeout": "1h"}}})
    for minutes, code in (60, 4), (182, 0):
        proxy.clock_ahead = timedelta(minutes=minutes)
        both.run("repair", "app", "--dry-run", "--kubeconfig", proxy.kubeconfig, code=code)


def test_with_a_target_namespace_no_second_copy_is_made(both):
    flux = stuck(both)
    flux.suspend()
    records = "/api/v1/namespaces/cattle-system/secrets"
    for secret in flux.records():  # Where Flux keeps them, if its HelmRelease is there.
        metadata = secret["metadata"]
        both.api.send("POST", records, secret | {"metadata": {"name": metadata["name"], "labels": metadata["labels"]}})
        both.api.send("DELETE", f"/api/v1/namespaces/apps/secrets/{metadata['name']}")
    both.repository.publish(fluxed(3))

    for words in (("repair", "cattle-system/app", "--yes", "--strategy", "rollback"),
                  ("apply", "--yes", "--target", "cattle-system/app=3.0.0"),
                  ("upgrade", "app", both.file_of(fluxed(3)), "-n", "cattle-system")):
        assert "second copy" in both.run(*words, *NOW, code=3).words
    assert ", and ready" not in both.run("repair", "--yes", *NOW).words
    assert [each["metadata"]["labels"]["status"] for each in both.api.items(records)] == ["deployed", "failed"]
    assert not both.api.items("/apis/apps/v1/namespaces/cattle-system/deployments")
