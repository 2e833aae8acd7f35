"""Each stuck state, made by the real Helm, and the way out of it."""

import base64

import pytest

from harness.basics import tool, wait_until
from harness.charts import app, config_map, pack
from harness.fleet import ANNOTATIONS
from ways import APP_2, APP_3, NOW, by_apply, by_script, commands_in, each_way

MINE = ("--set", "whose=mine")


def assert_clean_at(stage, number, values=None):
    assert stage.deployed() == (f"{number}.0.0", values or {"whose": "mine"})
    assert stage.config_maps() == {"common": {f"key{number}": "set"}, f"only{number}": {}}


@pytest.mark.parametrize("pending_at", [1, 2, 3], ids=["the-old-version", "a-third", "the-target"])
def test_pending_upgrade(both, pending_at):
    both.install(app(1), *MINE)
    both.abandon(app(pending_at))
    both.repository.publish(app(3))
    assert both.history() == "1:deployed 2:pending-upgrade"

    run = both.ask("apply", "--yes", *APP_3, *NOW)

    assert not {"copy-record", "rollback"} & set(run.actions())
    assert_clean_at(both, 3)
    assert both.image() == "example.test/app:v3.0.0"
    assert both.history() == "1:superseded 2:failed 3:deployed"


def test_the_script_recovers_by_rolling_back(both):
    both.install(app(1), *MINE)
    both.abandon(app(2))
    both.repository.publish(app(3))
    by_script(both, *APP_3, *NOW)
    assert_clean_at(both, 3)
    # An old pending row under a newer good one is no fault.
    assert both.history() == "1:superseded 2:pending-upgrade 3:superseded 4:deployed"
    assert both.ask("status", *APP_3, *NOW, "--detailed-exitcode").findings() == []


def test_pending_rollback(both):
    both.install(app(1), "--set", "image.tag=first")
    both.install(app(2), *MINE)
    rollback = both.begin("rollback", "app", "first", "1")
    rollback.terminate(), rollback.communicate()
    both.repository.publish(app(3))
    assert both.history() == "1:superseded 2:deployed 3:pending-rollback"
    by_apply(both, *APP_3, *NOW)
    assert_clean_at(both, 3)


@each_way
def test_pending_install(both, reconcile):
    both.abandon(app(1), "install")
    both.kubelet.release()
    both.repository.publish(app(2))
    assert both.history() == "1:pending-install"
    assert both.ask("status", *APP_2).json["releases"][0]["deployed"] is None
    reconcile(both, *APP_2, *NOW)
    assert_clean_at(both, 2, {"image": {"tag": "abandoned0"}, "whose": "the-abandoned-revisions"})


@each_way
def test_several_failed_attempts_and_a_gap(both, reconcile):
    both.install(app(1), *MINE)
    for number in (1, 2, 4):
        both.abandon(app(number), gently=True)
    both.api.send("DELETE", both.record_path("app", 2))
    both.repository.publish(app(3))
    assert both.history() == "1:deployed 3:failed 4:failed"
    reconcile(both, *APP_3)
    assert both.deployed() == ("3.0.0", {"whose": "mine"})
    assert set(both.config_maps()) == {"common", "only3"}
    if reconcile is by_apply:
        assert_clean_at(both, 3)


def test_deployed_at_the_target_under_a_failed_revision(both):
    both.install(app(2), *MINE)
    both.abandon(app(3), gently=True)
    both.repository.publish(app(2))
    [release] = both.ask("status", *APP_2, "--detailed-exitcode", code=2).json["releases"]
    assert (release["state"], release["deployed"]) == ("failed", "2.0.0")
    by_apply(both, *APP_2)
    assert_clean_at(both, 2)
    assert both.image() == "example.test/app:v2.0.0"


def test_a_helm_that_died_before_deleting_anything(both):
    both.install(app(1), *MINE)
    only1 = both.api.get("/api/v1/namespaces/apps/configmaps/only1")
    both.abandon(app(2))
    del only1["metadata"]["resourceVersion"]
    both.create(only1)
    both.repository.publish(app(3))
    by_apply(both, *APP_3, *NOW)
    assert_clean_at(both, 3)


@each_way
@pytest.mark.parametrize("target", [2, 3])
def test_two_deployed(both, reconcile, target):
    both.install(app(1))
    only1 = both.api.get("/api/v1/namespaces/apps/configmaps/only1")
    both.install(app(2), *MINE)
    del only1["metadata"]["resourceVersion"]
    both.create(only1)  # As if the two had run side by side.
    both.forge_status("app", 1, "deployed")
    both.repository.publish(app(3))
    reconcile(both, "--target", f"apps/app={target}.0.0")
    assert_clean_at(both, target)


def test_none_deployed_and_the_newest_superseded(both):
    both.install(app(1), *MINE)
    both.forge_status("app", 1, "superseded")
    both.repository.publish(app(2))
    by_apply(both, *APP_2)
    assert_clean_at(both, 2)


@each_way
def test_none_deployed_after_a_failed_rollback(both, reconcile):
    both.install(app(1, config_map("fixed", a="1")), "--set", "whose=outdated")
    both.install(app(2, config_map("fixed", a="2") | {"immutable": True}), *MINE)
    both.helm("rollback", "app", "1", code=1)
    both.api.send("DELETE", "/api/v1/namespaces/apps/configmaps/fixed")
    both.repository.publish(app(3))
    assert both.history() == "1:superseded 2:superseded 3:failed"
    reconcile(both, *APP_3)
    assert_clean_at(both, 3)


def uninstall(stage):
    stage.helm("uninstall", "app", "--keep-history")


def interrupt_uninstall(stage):
    stage.api.send("PATCH", "/api/v1/namespaces/apps/configmaps/only1",
                   {"metadata": {"finalizers": ["example.test/hold"]}})
    helm = stage.user.spawn([tool(stage.helm_name), "uninstall", "app", "-n", "apps", "--wait"])
    wait_until(lambda: "common" not in stage.config_maps(), "the uninstall")
    helm.kill(), helm.communicate()
    stage.api.send("PATCH", "/api/v1/namespaces/apps/configmaps/only1",
                   {"metadata": {"finalizers": None}})


def corrupt(stage):
    stage.install(app(1), *MINE)
    stage.forge("app", 2, lambda secret: secret["data"].update(
        release=base64.b64encode(b"H4sIAAAA").decode()))


@pytest.mark.parametrize("spoil, state, finding", [
    (uninstall, "missing", "release-missing"),
    (interrupt_uninstall, "uninstalling", "helm-uninstalling"),
    (corrupt, "corrupt", "helm-corrupt")])
def test_what_is_refused_has_a_remedy_that_works(both, spoil, state, finding):
    both.install(app(1), *MINE)
    spoil(both)
    both.repository.publish(app(2))
    before = both.snapshot()

    run = both.ask("apply", "--yes", *APP_2, *NOW, code=3)

    assert (run.states(), both.snapshot()) == ({"app": state}, before)
    # The other strategies end the release, and `apply` installs none.
    commands = [line for line in commands_in(run.finding(finding)) if " repair " not in line or "rollback" in line]
    both.user.call("sh", "-ec", "\n".join(line + " --yes" * (" repair " in line) for line in commands))
    by_apply(both, *APP_2)
    assert_clean_at(both, 2)


def test_a_release_that_fleet_manages_is_reported_and_changed_only_when_named(stage):
    def managed(version):
        return pack("bundle", version, [], annotations=ANNOTATIONS)

    stage.install(app(2))
    stage.install(managed("1.0.0"))
    stage.install(managed("1.0.0"))
    stage.forge_status("bundle", 1, "deployed")
    stage.forge_status("bundle", 2, "pending-upgrade")
    stage.repository.publish(managed("1.0.0"))

    assert stage.ask("status", *APP_2).findings("note") == ["helm-pending"]
    for command in (("status",), ("apply", "--yes")):
        finding = stage.ask(*command, *APP_2, *NOW).finding("helm-pending")
        assert "Fleet manages it" in finding["message"]
        assert "repair apps/bundle --stale-after 0s" in finding["fix"]
    assert stage.history("bundle") == "1:deployed 2:pending-upgrade"

    by_apply(stage, "--target", "apps/bundle=1.0.0", *NOW)
    assert stage.history("bundle") == "1:superseded 2:failed 3:deployed"
