"""What a hook leaves behind when its Helm dies, if the chart does not have Helm delete it first."""

from datetime import timedelta

import pytest

from attempts import CLAIMS, HELD, die_in_hook, repair
from harness.basics import wait_until
from harness.charts import annotated, app, claim, config_map, hook_job, thing
from harness.user import finish
from ways import APP_3, NOW, paste, refused

JOB = "/apis/batch/v1/namespaces/apps/jobs/migrate"


def tidy_hook(made, events="pre-upgrade", weight="0"):
    return annotated(made, hook=events, hook_delete_policy="hook-succeeded", hook_weight=weight)


def chart(number, *more):
    return app(number, tidy_hook(hook_job("migrate", "", f"v{number}.{HELD}")),
               tidy_hook(config_map("script"), weight="-1"), *more)


def die_in_migration(stage, *more):
    stage.install(app(1))
    die_in_hook(stage, "upgrade", stage.file_of(chart(2, *more)))
    wait_until(lambda: stage.api.get(JOB)["status"].get("completionTime"), "the hook to end")


@pytest.mark.parametrize("strategy", ["rollback", "unlock"])
def test_the_next_plain_upgrade_works(both, strategy):
    die_in_migration(both)
    run = repair(both, "--strategy", strategy)
    assert {"Job migrate", "ConfigMap script"} <= set(run.json["releases"][0]["changes"]["removed"])
    assert not repair(both, "--strategy", strategy).json["changed"]
    both.install(chart(3))


@pytest.mark.parametrize("verb, event, arguments", [
    ("uninstall", "pre-delete", ()), ("rollback", "pre-rollback", (1,))])
def test_so_does_the_next_uninstall_or_rollback(stage, verb, event, arguments):
    hook = tidy_hook(hook_job("migrate", "", HELD), event)
    stage.install(app(1, hook)), stage.install(app(2, *[hook] * (verb == "uninstall")))
    die_in_hook(stage, verb, *arguments)
    wait_until(lambda: stage.api.get(JOB)["status"].get("completionTime"), "the hook to end")
    repair(stage, "--strategy", "rollback")
    assert not stage.api.find(JOB)
    stage.helm(verb, "app", *arguments)


def test_apply_clears_the_way_for_its_own_hooks(both):
    die_in_migration(both)
    both.repository.publish(chart(3))
    both.run("apply", "--yes", *APP_3, *NOW)
    assert both.deployed()[0] == "3.0.0" and not both.api.find(JOB)


def test_a_running_hook_is_never_removed_nor_what_it_uses(stage):
    stage.install(app(1))
    stage.kubelet.run(HELD)
    helm = stage.user.spawn(["helm", "upgrade", "app", stage.file_of(chart(2)), "-n", "apps"])
    stage.await_stuck_pod(HELD)
    helm.kill(), helm.communicate()
    blocker = repair(stage, code=4).finding("hook-left-over")
    assert stage.api.find(JOB) and "script" in stage.config_maps()
    paste(stage, blocker)
    repair(stage)
    assert "script" not in stage.config_maps()


def test_a_hook_that_cannot_start_is_no_sign_of_life(both, proxy):
    both.install(app(1))
    helm = both.begin("upgrade", "app", HELD, both.file_of(chart(2)))
    helm.kill(), helm.communicate()
    line = ("repair", "app", "--yes", "--stale-after", "10m", "--kubeconfig", proxy.kubeconfig)
    both.run(*line, code=4)
    proxy.clock_ahead = timedelta(hours=1)
    both.run(*line)
    assert both.deployed()[0] == "1.0.0" and not both.api.find(JOB)


def test_after_a_cancelled_pipeline_its_stuck_hook_does_not_block_the_corrected_one(both):
    both.install(app(1))
    both.kubelet.hold(f"v2.{HELD}")
    cancelled = both.user.start("upgrade", "app", both.file_of(chart(2)), "-n", "apps")
    both.await_stuck_pod(HELD)
    cancelled.terminate(), finish(cancelled, 5)
    both.run("upgrade", "app", both.file_of(chart(3)), "-n", "apps", "--queue-timeout", "5s")
    assert both.deployed()[0] == "3.0.0"


def test_a_hooks_data_is_guarded(stage):
    die_in_migration(stage, tidy_hook(claim("backup"), weight="-1"))
    assert "data-deletion" in refused(stage, "app", *NOW, command="repair")
    assert stage.api.find(f"{CLAIMS}/backup")


def test_a_removed_api_in_a_stored_hook_is_rewritten(both):
    budget = thing("policy/v1", "PodDisruptionBudget", "during", spec={"minAvailable": 0})
    both.install(app(1, annotated(budget, hook="pre-rollback")))
    both.forge_payload("app", 1, lambda payload: payload["hooks"][0].update(
        manifest=payload["hooks"][0]["manifest"].replace("policy/v1", "policy/v1beta1")))
    both.abandon(app(2))
    repair(both)
    assert both.deployed()[0] == "1.0.0"
    assert both.api.names("/apis/policy/v1/namespaces/apps/poddisruptionbudgets") == {"during"}
