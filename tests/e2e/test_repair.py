"""`repair`: out of any stuck state, with no repository and an empty cache."""

import pytest

from harness.basics import wait_until
from harness.charts import annotated, app, config_map, crd, deployment, hook_job, pack, thing
from harness.proxy import calls
from harness.stage import API_SERVICES, CRDS
from harness.troubles import dead_webhook
from ways import APP_2, APP_3, NOW, commands_in, paste, paste_repair, refused

MINE = {"whose": "mine"}
BUDGET = thing("policy/v1", "PodDisruptionBudget", "app", spec={"minAvailable": 0})


@pytest.fixture(autouse=True)
def no_charts(user, repository):
    yield
    assert not user.cache.exists() or repository.files


def repair(stage, *arguments, code=0):
    return stage.ask("repair", "--yes", *NOW, *arguments, code=code)


def run_printed(stage, finding):
    stage.user.call("sh", "-ec", commands_in(finding)[-1] + " --yes")


def remove_api(stage, number):
    """As if the cluster had since been upgraded past two of the manifest's APIs."""
    stage.forge_payload("app", number, lambda payload: payload.update(manifest=payload["manifest"].replace(
        "policy/v1", "policy/v1beta1") + "---\r\nkind: PodSecurityPolicy\r\napiVersion: policy/v1beta1\r\n"
        "metadata: {name: gone}\r\n"))


def test_pending_upgrade_goes_back_and_a_second_run_changes_nothing(both):
    both.install(app(1), "--set", "whose=mine")
    both.abandon(app(2))
    run = repair(both)
    assert run.actions() == ["mark-run", "rollback", "mark-failed", "verify"] and run.json["changed"]
    assert both.history() == "1:superseded 2:failed 3:deployed"
    assert both.deployed() == ("1.0.0", MINE) and both.image().endswith("v1.0.0")
    assert both.config_maps() == {"common": {"key1": "set"}, "only1": {}}

    before = both.snapshot()
    assert "Nothing to do" in both.run("repair", "app").out
    assert "does not take back a repair" in both.run("undo", "--yes").words
    assert both.snapshot() == before


def test_pending_install_is_finished(both):
    both.abandon(app(1), "install")
    both.kubelet.release()
    both.api.send("DELETE", "/api/v1/namespaces/apps/configmaps/only1")
    assert "helm-no-deployed" in refused(both, "app", *NOW, "--strategy", "rollback", command="repair")
    repair(both, "app")
    assert both.history() == "1:failed 2:deployed"
    assert both.deployed()[1]["whose"] == "the-abandoned-revisions" and "only1" in both.config_maps()


def test_pending_rollback(both):
    both.install(app(1), "--set", "image.tag=first")
    both.install(app(2), "--set", "whose=mine")
    rollback = both.begin("rollback", "app", "first", "1")
    rollback.kill(), rollback.communicate()
    repair(both, "apps/app")
    assert both.history() == "1:superseded 2:superseded 3:failed 4:deployed"
    assert both.deployed() == ("2.0.0", MINE) and set(both.config_maps()) == {"common", "only2"}


def test_a_history_with_no_deployed_row(both):
    both.install(app(1), "--set", "whose=mine")
    both.abandon(app(2), gently=True)
    both.forge_status("app", 1, "superseded")
    repair(both, "app")
    assert both.deployed() == ("1.0.0", MINE) and set(both.config_maps()) == {"common", "only1"}


@pytest.mark.parametrize("strategy, version", [("rollback", 1), ("finish", 2)])
def test_a_helm_that_died_before_it_wrote_any_object(both, strategy, version):
    def chart(number):
        made = crd("Widget")
        made["spec"]["names"]["shortNames"] = [f"w{number}"]
        return app(number, made)

    both.install(chart(1))
    both.install(chart(2))
    both.helm("rollback", "app", "1")
    both.api.send("DELETE", both.record_path("app", 3))
    both.forge_status("app", 1, "deployed")
    both.forge_payload("app", 2, lambda payload: payload["info"].update(
        status="pending-upgrade", description="Preparing upgrade"))

    repair(both, "app", "--strategy", strategy)
    assert "failed" not in both.history().split(" ", 2)[2] and "pending" not in both.history()
    assert both.config_maps() == {"common": {f"key{version}": "set"}, f"only{version}": {}}
    assert both.api.get(f"{CRDS}/widgets.example.test")["spec"]["names"]["shortNames"] == [f"w{version}"]


def test_a_rollback_that_would_delete_a_crd_in_use_is_refused_and_finish_keeps_it(both):
    both.install(app(1))
    both.abandon(app(2, crd("Widget")))
    both.kubelet.release()
    both.await_crd("widgets.example.test")
    both.create(thing("example.test/v1", "Widget", "precious"))

    finding = refused(both, "app", *NOW, command="repair")["crd-deletion"]
    finish, unlock = commands_in(finding)[-2:]
    assert "--strategy finish" in finish and "--strategy unlock" in unlock
    both.user.call("sh", "-ec", finish + " --yes")
    assert both.deployed()[0] == "2.0.0" and set(both.config_maps()) == {"common", "only2"}
    assert both.api.names("/apis/example.test/v1/widgets") == {"precious"}


def test_finish_does_not_skip_hooks_unasked(stage):
    stage.install(app(1))
    stage.abandon(app(2, hook_job("migrate", "post-upgrade", "example.test/job")))
    stage.kubelet.release()
    finding = refused(stage, "app", *NOW, "--strategy", "finish", command="repair")["hooks-skipped"]
    assert finding["evidence"] == "Job migrate"
    stage.user.call("sh", "-ec", commands_in(finding)[0] + " --yes")
    assert stage.deployed()[0] == "2.0.0"


def test_unlock_touches_no_object_and_needs_no_helm(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    objects = stage.config_maps(), stage.image()
    assert repair(stage, "--strategy", "unlock", "--helm", "/nonexistent").actions() == ["mark-run", "mark-failed"]
    assert stage.history() == "1:deployed 2:failed" and (stage.config_maps(), stage.image()) == objects
    assert not repair(stage, "app").json["changed"]
    stage.install(app(2))


def test_a_writer_that_may_be_alive_is_left_alone(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    finding = stage.ask("repair", "--yes", code=4).finding("helm-pending")
    assert "Helm may still be running" in finding["message"] and "UTC (16m)" in finding["fix"]
    run_printed(stage, finding)
    assert stage.deployed()[0] == "1.0.0"


def test_an_uninstalled_release_comes_back_only_when_asked(both):
    both.install(app(1), "--set", "whose=mine")
    both.helm("uninstall", "app", "--keep-history")
    paste_repair(both, refused(both, "app", command="repair")["release-missing"])
    assert both.deployed() == ("1.0.0", MINE) and "only1" in both.config_maps()


def test_a_removed_api(both):
    both.install(app(1, BUDGET), "--set", "whose=mine")
    remove_api(both, 1)
    both.repository.publish(app(2, BUDGET))
    stored = both.records()[0]["manifest"]
    assert "in policy/v1beta1 is now in policy/v1" in both.ask("doctor").finding("api-removed")["evidence"]

    run_printed(both, refused(both, *APP_2)["api-removed"])
    assert both.history() == "1:superseded 2:deployed" and both.deployed() == ("1.0.0", MINE)
    assert both.records()[0]["manifest"] == stored and "PodSecurityPolicy" not in both.records()[1]["manifest"]
    both.install(app(2, BUDGET))


def test_a_rewritten_object_keeps_its_octal_number(both):
    def chart(number):
        return app(number, "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: app},"
                           f" spec: {{minAvailable: 01{number}}}}}")

    both.install(chart(1))
    both.abandon(chart(2))
    remove_api(both, 1), remove_api(both, 2)
    repair(both)
    assert both.api.get("/apis/policy/v1/namespaces/apps/poddisruptionbudgets/app")["spec"]["minAvailable"] == 9


def test_a_removed_api_under_a_pending_revision(both):
    both.install(app(1, BUDGET), "--set", "whose=mine")
    both.abandon(app(2, BUDGET))
    remove_api(both, 1), remove_api(both, 2)
    repair(both)
    assert "pending" not in both.history() and both.deployed() == ("1.0.0", MINE)
    assert both.config_maps() == {"common": {"key1": "set"}, "only1": {}}
    both.install(app(3, BUDGET))


@pytest.mark.parametrize("is_pending", [False, True])
def test_a_rewrite_survives_being_cut_off_between_its_writes(stage, proxy, is_pending):
    stage.install(app(1, BUDGET), "--set", "whose=mine")
    if is_pending:
        stage.abandon(app(2, BUDGET))
    remove_api(stage, 1)
    rule = proxy.fail(calls("POST", "/secrets"), 1, 9, 403) if is_pending else proxy.fail(
        calls("PUT", "app.v1"), 2, 9, 403)
    repair(stage, "app", "--kubeconfig", proxy.kubeconfig, code=5)
    assert rule.spoilt and stage.history() == (
        "1:deployed 2:pending-upgrade" if is_pending else "1:deployed 2:deployed")

    repair(stage, "app")
    assert stage.deployed() == ("1.0.0", MINE) and stage.config_maps() == {"common": {"key1": "set"}, "only1": {}}
    stage.install(app(3, BUDGET))


@pytest.mark.parametrize("gently", [False, True])
def test_after_unlock_and_a_rewrite_the_attempt_is_still_cleaned_up(both, gently):
    both.install(app(1, BUDGET), "--set", "whose=mine")
    both.abandon(app(2), gently=gently)
    remove_api(both, 1)
    repair(both, "app", "--strategy", "unlock")
    assert both.history() == "1:superseded 2:failed 3:deployed 4:failed"
    both.repository.publish(app(3))
    both.run("apply", "--yes", *APP_3)
    assert both.deployed() == ("3.0.0", MINE) and set(both.config_maps()) == {"common", "only3"}


@pytest.mark.parametrize("copies_made", [0, 1, 2])
def test_unlock_cut_off_between_its_copies_forgets_no_attempt(both, proxy, copies_made):
    both.install(app(1, BUDGET), "--set", "whose=mine")
    both.abandon(app(2), gently=True)
    both.abandon(app(4))
    remove_api(both, 1)
    rule = proxy.fail(calls("POST", "/secrets"), copies_made + 1, 9, 403)
    repair(both, "app", "--strategy", "unlock", "--kubeconfig", proxy.kubeconfig, code=5)
    assert rule.spoilt and len(both.records()) == 3 + copies_made and {"only2", "only4"} <= set(both.config_maps())

    repair(both, "app", "--strategy", "unlock")
    both.repository.publish(app(3))
    both.run("apply", "--yes", *APP_3)
    assert both.deployed() == ("3.0.0", MINE) and set(both.config_maps()) == {"common", "only3"}


def test_unlock_and_a_rewrite_pass_over_an_unreadable_attempt(stage):
    stage.install(app(1, BUDGET))
    stage.abandon(app(2), gently=True)
    stage.abandon(app(3))
    remove_api(stage, 1)
    stage.forge("app", 2, lambda secret: secret["data"].update(release="AAAA"))
    repair(stage, "app", "--strategy", "unlock")
    stage.api.send("DELETE", stage.record_path("app", 2))  # The test cannot read it either.
    assert stage.history() == "1:superseded 3:failed 4:deployed 5:failed"


def test_a_rewrite_does_not_wait_for_a_workload(stage):
    stage.install(app(1, BUDGET)), stage.install(app(2, BUDGET))
    stage.helm("rollback", "app", "1")
    remove_api(stage, 3)
    stage.kubelet.hold(":v1.0.0")
    stage.api.send("DELETE", "/api/v1/namespaces/apps/pods")
    stage.await_stuck_pod(":v1.0.0")
    assert "image-pull" in repair(stage, "app", "--timeout", "1s", code=5).findings()
    stage.install(app(3, BUDGET))


def test_no_rollback_to_an_uninstalled_installation(both):
    both.install(app(1), "--set", "whose=the-uninstalled")
    both.abandon(app(1), gently=True)
    both.helm("uninstall", "app", "--keep-history")
    helm = both.begin("upgrade", "app", ":v2.0.0", both.file_of(app(2)), "--install", "--set", "whose=mine")
    helm.kill(), helm.communicate(), both.kubelet.release()
    both.repository.publish(app(3))
    assert "rollback" not in both.ask("apply", "--yes", *APP_3, *NOW).actions()
    assert both.deployed() == ("3.0.0", MINE) and set(both.config_maps()) == {"common", "only3"}


@pytest.mark.parametrize("command", [("repair",), ("apply", *APP_2)], ids=["repair", "apply"])
def test_a_killed_reinstall_keeps_its_own_values(both, command):
    both.install(app(1), "--set", "whose=older")
    both.install(app(1), "--set", "whose=the-uninstalled")
    both.helm("uninstall", "app", "--keep-history")
    helm = both.begin("upgrade", "app", ":v2.0.0", both.file_of(app(2)), "--install", "--set", "whose=mine")
    helm.kill(), helm.communicate(), both.kubelet.release()
    both.repository.publish(app(2))
    both.run(*command, "--yes", *NOW)
    assert both.deployed() == ("2.0.0", MINE)


def test_the_printed_retry_takes_up_a_rollback_that_failed(both):
    both.install(app(1, hook_job("before", "pre-rollback", "example.test/job:held")))
    both.abandon(app(2))
    both.kubelet.hold(":held")
    assert "repair apps/app" in both.run("repair", "--yes", *NOW, "--timeout", "2s", code=5).words
    both.kubelet.release()
    repair(both, "apps/app")
    assert both.deployed()[0] == "1.0.0" and both.image().endswith("v1.0.0")


def test_a_retry_waits_for_the_workloads_again(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    repair(stage)
    stage.kubelet.hold(":v1.0.0")
    stage.api.send("DELETE", "/api/v1/namespaces/apps/pods")
    stage.await_stuck_pod(":v1.0.0")
    assert "image-pull" in repair(stage, "app", "--timeout", "1s", code=1).findings()
    # Helm can upgrade it, and `unlock` promises no more.
    assert repair(stage, "app", "--strategy", "unlock", "--timeout", "1s").actions() == []


def test_what_waited_for_an_earlier_release_is_still_guarded(stage):
    stage.install(pack("app-crd", "1.0.0", [crd("Widget"), deployment("operator")]))
    stage.await_crd("widgets.example.test")
    stage.install(app(1, thing("example.test/v1", "Widget", "one", spec={"size": 1})))
    stage.install(pack("app-crd", "2.0.0", [annotated(crd("Widget"), resource_policy="keep"), deployment("operator")]))
    stage.forge_status("app-crd", 1, "deployed"), stage.forge_status("app-crd", 2, "pending-upgrade")
    stage.abandon(app(2, thing("example.test/v1", "Widget", "one", spec={"size": 2})))
    dead_webhook(stage, "widgets", "UPDATE", "example.test")
    wait_until(lambda: stage.run("repair", "app", "--dry-run", *NOW, code=None).code == 3, "the webhook to bind")
    assert "webhook-no-endpoints" in repair(stage, code=5).findings("blocker")
    assert stage.history() == "1:deployed 2:pending-upgrade"


def test_nothing_is_rewritten_while_discovery_is_incomplete(stage):
    stage.install(app(1))
    stage.forge_payload("app", 1, lambda payload: payload.update(
        manifest=payload["manifest"] + "---\n{apiVersion: down.example.test/v1, kind: Thing, metadata: {name: a}}"))
    stage.api.send("POST", API_SERVICES, {"metadata": {"name": "v1.down.example.test"}, "spec": {
        "group": "down.example.test", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
        "insecureSkipTLSVerify": True, "service": {"namespace": "apps", "name": "absent"}}})
    wait_until(lambda: stage.api.find("/apis/down.example.test"), "the API to be listed")
    assert list(refused(stage, "app", command="repair")) == ["apiservice-unavailable"]


def test_bad_input_names_its_cause_and_changes_nothing(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    stage.user.call("helm", "install", "app", stage.file_of(pack("app", "1.0.0", [config_map("a")])),
                    "-n", "harvester-system")
    guest = stage.user.write("guest", stage.plane.config(user={"token": stage.plane.tokens["guest"]}))
    before = stage.snapshot()
    for arguments, code, words in [
            (["nothing"], 3, "there is no release nothing"),
            (["app"], 1, "Name one of apps/app, harvester-system/app"),
            (["a/b/c"], 1, "The form is [NAMESPACE/]RELEASE"),
            (["apps/app", "--strategy", "back"], 1, "Choose rollback, finish, unlock, uninstall or forget"),
            (["apps/app", "--kubeconfig", guest], 1, "Use an account that has this right")]:
        assert words in repair(stage, *arguments, code=code).words
    assert stage.snapshot() == before

    stage.forge("app", 2, lambda secret: secret["data"].update(release="AAAA"))
    finding = refused(stage, "apps/app", *NOW, command="repair")["helm-corrupt"]
    paste(stage, finding)
    assert stage.history() == "1:deployed"
