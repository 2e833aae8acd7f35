"""Where a run could do harm that plain Helm would not have done."""

import pytest

from attempts import CLAIMS, leave_pending, repair, time_out
from harness.charts import IMAGE, app, claim, config_map, crd, deployment, hook_job, pack, thing
from harness.tenant import install_plugin
from ways import NOW, commands_in

VOLUME = "/apis/longhorn.io/v1/namespaces/apps/volumes/disk"


def test_the_plugin_stays_in_the_contexts_own_namespace_if_it_is_named(both):
    install_plugin(both)
    config = both.plane.config()
    config["contexts"][0]["context"]["namespace"] = "apps"
    env = {"KUBECONFIG": both.user.write("staging", config)}

    def helm(*words):
        return both.user.call("helm", *words, env=env)

    for namespace in "apps", "harvester-system":
        for number in 1, 2:
            helm("reconcile", "upgrade", "-i", "app", both.file_of(app(number)), "-n", namespace)
    helm("reconcile", "undo", "-n", "apps", "--only", "app", "--yes", "--no-wait")
    assert (both.image(), both.image("app", "harvester-system")) == (
        "example.test/app:v1.0.0", "example.test/app:v2.0.0")
    assert "harvester-system" in helm("reconcile", "undo", "--dry-run", "-o", "json").out


def test_a_failed_attempts_secret_and_custom_object_stay(both):
    both.define(crd("Volume", "longhorn.io"))
    both.install(app(1))
    leave_pending(both, app(2, claim("data"), thing("v1", "Secret", "key", stringData={"key": "the only one"}),
                            thing("longhorn.io/v1", "Volume", "disk")))
    time_out(both, 2, "Upgrade")
    run = both.run("upgrade", "app", both.file_of(app(3)), "-n", "apps")
    assert run.err.count("[orphan-kept]") == 3 and "only2" not in both.config_maps()
    assert all(map(both.api.find, (f"{CLAIMS}/data", "/api/v1/namespaces/apps/secrets/key", VOLUME)))


@pytest.mark.parametrize("has_hook", [True, False], ids=["migration", "no-migration"])
def test_a_rollback_over_a_migration_of_the_same_chart(both, has_hook):
    migrate = hook_job("migrate", "pre-upgrade", IMAGE.replace(":", "-migrate:migrate-"))
    chart = pack("app", "1.0.0", [deployment("app"), migrate if has_hook else config_map("none")])
    both.install(chart)
    helm = both.begin("upgrade", "app", "app:4f2a9c1", both.file_of(chart), "--set", "image.tag=4f2a9c1")
    helm.kill(), helm.communicate()

    assert ("rollback-downgrades" in repair(both, "--dry-run").findings("warning")) == has_hook
    ways = commands_in(both.ask("doctor", *NOW).finding("helm-pending"))
    assert ["finish" in each for each in ways] == [False, True][:1 + has_hook]
    if has_hook:
        both.kubelet.release()
        both.user.call("sh", "-ec", ways[1] + " --yes")
        assert both.image() == "example.test/app:4f2a9c1" and both.deployed()[1] == {"image": {"tag": "4f2a9c1"}}


def test_an_empty_dry_run_is_refused(both):
    both.install(app(1))
    before = both.snapshot()
    for words in (("upgrade", "app", both.file_of(app(2)), "-n", "apps"), ("repair", "app", "--yes"),
                  ("undo", "--yes")):
        assert "--dry-run: the value is empty" in both.run(*words, "--dry-run=", code=1).words
    assert both.snapshot() == before


def test_advice_to_stop_waiting_names_the_risk(stage):
    stage.install(app(1)), stage.abandon(app(2))
    for words in (("repair", "app", "--yes"), ("unlock", "app", "-n", "apps", "--queue-timeout", "0s")):
        said = stage.run(*words, code=4).words
        assert "--stale-after 0s" in said and "still running could then delete data" in said
