"""`repair --strategy uninstall` and `forget`, the two that end a release's history."""

import shutil

from attempts import CLAIMS, HELD, die_in_hook, repair
from harness.basics import wait_until
from harness.charts import annotated, app, claim, config_map, crd, hook_job, thing
from harness.stage import CRDS
from ways import NOW, commands_in, refused

UNINSTALL = ("--strategy", "uninstall")
FORGET = ("--strategy", "forget")
CLEAN_UP = hook_job("clean-up", "pre-delete", HELD)
SECRETS = "/api/v1/namespaces/apps/secrets"


def test_a_live_uninstall_is_left_alone(both):
    both.install(app(1, CLEAN_UP))
    helm = both.begin("uninstall", "app", HELD)
    for strategy in ("rollback", "uninstall"):
        assert both.ask("repair", "app", "--yes", "--strategy", strategy, code=4).findings("blocker") == \
            ["helm-uninstalling"]
    both.kubelet.release()
    assert helm.wait() == 0 and not both.records() and not both.config_maps()


def test_the_way_back_leads_to_the_revision_that_was_deployed(both):
    both.install(app(1, CLEAN_UP))
    both.abandon(app(2, CLEAN_UP), gently=True)
    die_in_hook(both, "uninstall")
    assert both.history() == "1:deployed 2:uninstalling"
    repair(both, "--strategy", "rollback")
    assert both.deployed() == ("1.0.0", {}) and set(both.config_maps()) == {"common", "only1"}


def test_an_uninstall_is_finished_although_a_kind_is_gone(both):
    both.define(crd("Widget"))
    both.install(app(1, thing("example.test/v1", "Widget", "one")))
    both.api.send("DELETE", f"{CRDS}/widgets.example.test")
    wait_until(lambda: not both.api.find("/apis/example.test/v1"), "the kind to go")
    shutil.rmtree(both.user.home / ".kube/cache")  # Helm would remember the kind.
    both.helm("uninstall", "app", code=1)
    assert both.history() == "1:uninstalling"

    repair(both, *UNINSTALL)
    assert not both.records() and not both.config_maps()
    assert not repair(both, *UNINSTALL).json["changed"]
    both.helm("install", "app", both.file_of(app(2)))


def test_a_hook_that_hangs_fails_the_first_try_and_is_skipped_in_the_second(both):
    both.install(app(1, CLEAN_UP))
    die_in_hook(both, "uninstall")
    both.kubelet.hold(HELD)
    assert "image-pull" in repair(both, *UNINSTALL, "--timeout", "2s", code=5).findings()
    assert both.history() == "1:uninstalling" and "common" in both.config_maps()
    # No --stale-after: it has seen its own Helm end.
    both.run("repair", "app", "--yes", *UNINSTALL, "--skip-hooks")
    assert not both.records() and not both.config_maps()


def test_an_uninstall_keeps_data_and_what_is_not_its_own(both):
    both.install(app(1, CLEAN_UP, claim("data"), annotated(config_map("kept"), resource_policy="keep")))
    die_in_hook(both, "upgrade", both.file_of(app(2, CLEAN_UP, claim("data"), config_map("taken"),
                                                  hook_job("migrate", "pre-upgrade", HELD))))
    die_in_hook(both, "uninstall")
    both.create(config_map("taken"))

    keep_it = commands_in(refused(both, "app", *UNINSTALL, *NOW, command="repair")["data-deletion"])[0]
    both.user.call("sh", "-ec", keep_it)
    repair(both, *UNINSTALL)
    assert not both.records() and set(both.config_maps()) == {"kept", "taken"}
    assert "deletionTimestamp" not in both.api.get(f"{CLAIMS}/data")["metadata"]


def test_neither_is_for_a_release_that_is_in_use(stage):
    stage.install(app(1))
    for strategy in (UNINSTALL, FORGET):
        assert "wrong-strategy" in refused(stage, "app", *strategy, command="repair")
    stage.abandon(app(2))
    for strategy in (UNINSTALL, FORGET):
        assert "wrong-strategy" in refused(stage, "app", *strategy, *NOW, command="repair")


def test_after_forget_an_install_adopts_the_objects_and_runs_its_hooks(both):
    chart = app(1, claim("data"), annotated(config_map("seeded"), hook="post-install"))
    both.abandon(chart, "install")
    data = both.api.get(f"{CLAIMS}/data")["metadata"]["uid"]
    assert both.ask("repair", "app", "--yes", *FORGET, code=4).findings("blocker") == ["helm-pending"]
    assert "--strategy forget" in repair(both, "--strategy", "unlock").finding("hooks-skipped")["fix"]

    record = both.api.get(both.record_path("app", 1))["data"]
    repair(both, *FORGET)
    assert [each["data"] for each in both.api.items(SECRETS + "?labelSelector=helm-reconcile/forgotten=1")] == [record]
    assert "seeded" not in both.config_maps()

    both.helm("install", "app", both.file_of(chart))
    assert both.history() == "1:deployed" and "seeded" in both.config_maps()
    assert both.api.get(f"{CLAIMS}/data")["metadata"]["uid"] == data
