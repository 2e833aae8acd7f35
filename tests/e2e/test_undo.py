"""`undo` takes back the last run, and no earlier one."""

from harness.charts import FLEET, FLEET_RC, WEBHOOK_RC, app, pack, rancher_charts
from harness.proxy import calls
from ways import APP_2, INCIDENT, NOW, by_apply, each_way

PAIR = (*APP_2, "--target", "apps/app-crd=2.0.0")


def install_pair(stage):
    stage.install(pack("app-crd", "1.0.0", []))
    stage.install(app(1))
    stage.repository.publish(pack("app-crd", "2.0.0", []), app(2))


def undone(stage, *flags):
    return list(stage.ask("undo", "--yes", *flags).states())


@each_way
def test_a_run_whose_helm_left_no_revision_deployed(both, proxy, reconcile):
    install_pair(both)
    # Helm has superseded revision 1 by then.
    rule = proxy.fail(calls("PUT", "app.v2"))
    both.run("apply", "--yes", *PAIR, "--kubeconfig", proxy.kubeconfig, code=5)
    assert rule.spoilt and both.history() == "1:superseded 2:failed"
    reconcile(both, *PAIR)
    assert undone(both) == ["app", "app-crd"]
    assert (both.deployed()[0], both.deployed("app-crd")[0]) == ("1.0.0", "1.0.0")


def test_a_release_that_was_put_back_and_upgraded_again(stage):
    stage.install_candidates()
    by_apply(stage, *INCIDENT)
    stage.install(rancher_charts(FLEET_RC, WEBHOOK_RC)[2])
    by_apply(stage, *INCIDENT, "--only", "rancher-webhook")
    assert undone(stage) == ["rancher-webhook"]
    assert (stage.deployed("fleet")[0], stage.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK_RC)


@each_way
def test_a_reapply_of_one_release(stage, reconcile):
    install_pair(stage)
    reconcile(stage, *PAIR)
    for name in ("app-crd", "app"):
        reconcile(stage, *PAIR, "--reapply", "--only", name)
        assert list(stage.ask("undo", "--dry-run").states()) == [name]


def test_runs_that_shared_the_work_are_undone_together(stage):
    install_pair(stage)
    by_apply(stage, *PAIR, "--only", "app-crd")
    by_apply(stage, *PAIR, "--only", "app")
    assert undone(stage) == ["app", "app-crd"]


def test_a_repair_between_two_tries(stage):
    install_pair(stage)
    by_apply(stage, *PAIR, "--only", "app-crd")
    stage.abandon(app(2))
    stage.run("repair", "--yes", *NOW)
    by_apply(stage, *PAIR)
    assert undone(stage) == ["app", "app-crd"]


@each_way
def test_a_run_that_only_repaired(stage, reconcile):
    stage.install(pack("other", "1.0.0", []))
    stage.install(app(1)), stage.install(app(2))
    stage.repository.publish(pack("other", "2.0.0", []))
    by_apply(stage, "--target", "apps/other=2.0.0")
    stage.forge_status("app", 1, "deployed")
    reconcile(stage, *APP_2)

    run = stage.ask("undo", "--yes")

    assert (run.json["changed"], run.finding("undo-skipped")["subject"]) == (False, "apps/app")
    assert stage.deployed("other")[0] == "2.0.0"


def test_only(stage):
    install_pair(stage)
    by_apply(stage, *PAIR)
    assert "They are app, app-crd" in stage.run("undo", "--yes", "--only", "other", code=1).words
    assert undone(stage, "--only", "app") == ["app"]
    assert (stage.deployed()[0], stage.deployed("app-crd")[0]) == ("1.0.0", "2.0.0")
