"""From each state of the newest revision, what `doctor` prints makes the user's own command work."""

import pytest

from attempts import CLAIMS, HELD, die_in_hook
from harness import printed
from harness.basics import wait_until
from harness.charts import annotated, app, claim, crd, hook_job, thing
from harness.printed import why_refused
from harness.stage import CRDS
from ways import NOW, commands_in, refused

JOBS = "/apis/batch/v1/namespaces/apps/jobs"


def chart(number, events="pre-delete"):
    """Its hook's Job differs in each version, and only a Helm that sees it succeed deletes it."""
    return app(number, annotated(hook_job("hook", events, f"v{number}.{HELD}"), hook=events,
                                 hook_delete_policy="hook-succeeded"))


def await_hook(stage):
    wait_until(lambda: stage.api.get(f"{JOBS}/hook")["status"].get("completionTime"), "the hook to end")


def installed(stage):
    stage.install(chart(1))


def never_installed(stage):
    stage.abandon(chart(1), "install", gently=True)
    stage.kubelet.release()


def nothing(stage):
    pass


def pending_install(stage):
    stage.abandon(chart(1), "install")


def pending_install_in_a_hook(stage):
    die_in_hook(stage, "install", stage.file_of(chart(1, "pre-install")))
    await_hook(stage)


def pending_upgrade(stage):
    stage.abandon(chart(2))


def pending_under_a_patched_label(stage):
    pending_upgrade(stage)
    stage.forge("app", 2, lambda secret: secret["metadata"]["labels"].update(status="deployed"))


def pending_rollback(stage):
    stage.install(chart(2, "pre-rollback"))
    stage.install(chart(3))
    die_in_hook(stage, "rollback", 2)
    await_hook(stage)


def pending_rollback_to_a_failure(stage):
    stage.kubelet.hold("abandoned0")
    stage.api.send("DELETE", "/api/v1/namespaces/apps/pods")
    stage.await_stuck_pod("abandoned0")  # Or Helm would find nothing to wait for.
    helm = stage.user.spawn(["helm", "rollback", "app", "1", "--wait", "-n", "apps"])
    wait_until(lambda: "pending-rollback" in stage.history(), "the rollback")
    helm.kill(), helm.communicate()


def failed_in_a_hook(stage):
    helm = stage.begin("upgrade", "app", HELD, stage.file_of(chart(2, "pre-upgrade")))
    helm.terminate(), helm.communicate(), stage.kubelet.release()
    await_hook(stage)


def deployed_with_an_old_hook(stage):
    stage.install(chart(2, "pre-upgrade"))
    die_in_hook(stage, "upgrade", stage.file_of(chart(2, "pre-upgrade")))
    await_hook(stage)
    stage.helm("rollback", "app", 2)


def superseded(stage):
    """A failed rollback supersedes the newest revision. The usual advice is then to delete its record."""
    stage.abandon(chart(2), gently=True)
    stage.forge_status("app", 2, "superseded")


def deployed_record_deleted(stage):
    stage.install(chart(1)), stage.install(chart(2))
    stage.api.send("DELETE", stage.record_path("app", 2))


def uninstalling(stage):
    die_in_hook(stage, "uninstall")
    await_hook(stage)


def uninstalling_after_a_failure(stage):
    stage.abandon(chart(2), gently=True)
    uninstalling(stage)


def uninstalled(stage):
    stage.helm("uninstall", "app", "--keep-history")


def uninstalled_after_a_failure(stage):
    stage.abandon(chart(2), gently=True)
    uninstalled(stage)


def corrupt(stage):
    stage.abandon(chart(2))
    stage.forge("app", 2, lambda secret: secret["data"].update(release="YnJva2Vu"))


def upgrade(stage, code):
    stage.helm("upgrade", "app", stage.file_of(chart(9, "pre-install,pre-upgrade")), code=code)


def upgrade_or_install(stage, code):
    stage.helm("upgrade --install", "app", stage.file_of(chart(9, "pre-install,pre-upgrade")), code=code)


def install(stage, code):
    stage.helm("install", "app", stage.file_of(chart(9, "pre-install")), code=code)


def wait_for_deployed(stage, code):
    """As Harvester does. Helm itself can upgrade such a release."""
    stage.user.call("sh", "-c", "helm status app -n apps | grep -x 'STATUS: deployed'", code=code)


# What came first, what happened then, the user's command, and a word of the printed command that the user chooses.
STATES = [
    (nothing, pending_install, upgrade_or_install, "repair"),
    (nothing, pending_install, install, "forget"),
    (nothing, pending_install_in_a_hook, upgrade_or_install, "repair"),
    (installed, pending_upgrade, upgrade, "repair"),
    (never_installed, pending_upgrade, upgrade, "repair"),
    (installed, pending_under_a_patched_label, upgrade, "repair"),
    (installed, pending_rollback, upgrade, "repair"),
    (never_installed, pending_rollback_to_a_failure, upgrade, "repair"),
    (installed, failed_in_a_hook, upgrade, "repair"),
    (never_installed, nothing, install, "forget"),
    (installed, deployed_with_an_old_hook, upgrade, "repair"),
    (installed, superseded, wait_for_deployed, "repair"),
    (nothing, deployed_record_deleted, wait_for_deployed, "repair"),
    (installed, uninstalling, upgrade_or_install, "uninstall"),
    (installed, uninstalling, upgrade, "rollback"),
    (installed, uninstalling_after_a_failure, install, "uninstall"),
    (installed, uninstalling_after_a_failure, upgrade, "rollback"),
    (installed, uninstalled, upgrade, "rollback"),
    (installed, uninstalled_after_a_failure, install, "forget"),
    (installed, corrupt, upgrade, "kubectl"),
    (never_installed, corrupt, upgrade, "kubectl"),
]


@pytest.mark.parametrize("first, then, command, choice", STATES)
def test_what_doctor_prints_makes_the_users_command_work(both, first, then, command, choice):
    first(both), then(both), both.kubelet.release()
    # Helm's failure must not change the state that is under test.
    before = both.api.items(records := "/api/v1/namespaces/apps/secrets")
    command(both, code=1)
    for each in both.api.items(records)[len(before):]:
        both.api.send("DELETE", f"{records}/{each['metadata']['name']}")

    printed = [line for finding in both.ask("doctor").json["findings"] if finding["subject"] == "apps/app"
               for line in commands_in(finding) if choice in line]
    assert printed
    both.user.call("sh", "-ec", "\n".join(printed) if choice == "kubectl" else printed[0] + " --yes")

    command(both, code=0)
    assert both.deployed()[0] == ("1.0.0" if command == wait_for_deployed else "9.0.0")


def test_an_uninstalled_release_comes_back_as_deployed_where_the_history_still_tells(both):
    installed(both), uninstalled_after_a_failure(both), both.kubelet.release()
    history, version = {"helm3": ("1:deployed 2:uninstalled", "1.0.0"),
                        "helm4": ("1:superseded 2:uninstalled", "2.0.0")}[both.helm_name]
    assert both.history() == history
    both.user.call("sh", "-ec", commands_in(both.ask("doctor").finding("name-in-use"))[0] + " --yes")
    assert both.deployed()[0] == version


@pytest.mark.parametrize("command, mistake", [
    ("helm-reconcile repair apps/web", "--strategy back"), ("kubectl -n apps delete job/hook", "--nonsense"),
    ("helm rollback web 1", "--nonsense")])
def test_the_check_of_every_printed_command_notices_a_mistake(user, command, mistake):
    assert not why_refused(user, command.split()) and why_refused(user, f"{command} {mistake}".split())


def test_a_bare_repair_is_not_silent_about_what_it_cannot_decide(stage):
    installed(stage), uninstalling(stage)
    assert stage.ask("repair", "--yes", "--stale-after", "0s", code=3).findings("blocker") == ["helm-uninstalling"]
    assert stage.ask("repair", "--yes", "--strategy", "rollback", code=4).findings("blocker") == ["helm-uninstalling"]
    assert "needs the name" in stage.run("repair", "--strategy", "uninstall", code=1).words
    assert stage.history() == "1:uninstalling"


def test_a_persons_rollback_is_completed_with_its_hooks(both):
    installed(both), pending_rollback(both)
    warning = both.ask("repair", "app", "--dry-run", "--stale-after", "0s").finding("rollback-failed")
    assert "rollback to version 2.0.0" in warning["message"]
    old_hook = both.api.get(f"{JOBS}/hook")["metadata"]["uid"]

    run = both.user.call("sh", "-ec", commands_in(both.ask("doctor").finding("helm-pending"))[0] + " --yes")
    assert both.deployed()[0] == "2.0.0" and both.image().endswith("v2.0.0") and "Hooks: Job hook" in run.words
    assert old_hook not in str(both.api.items(JOBS))


def sized_claim(size):
    made = claim("data")
    made["spec"]["resources"]["requests"]["storage"] = size
    made["spec"]["storageClassName"] = "growing"
    return made


def install_with_a_claim_that_can_grow(stage):
    stage.create(thing("storage.k8s.io/v1", "StorageClass", "growing", provisioner="example.test/none",
                       allowVolumeExpansion=True))
    stage.install(app(1, sized_claim("1Gi")))
    stage.api.send("PATCH", f"{CLAIMS}/data/status", {"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}})


def test_a_rollback_goes_around_a_claim_that_has_grown(both):
    install_with_a_claim_that_can_grow(both)
    both.install(app(2, sized_claim("2Gi")))
    both.helm("rollback", "app", "1", code=1)
    run = both.run("rollback", "app", "1", "-n", "apps")
    assert "stays at 2Gi" in run.words and both.image().endswith(":v1.0.0")
    assert both.api.get(f"{CLAIMS}/data")["spec"]["resources"]["requests"]["storage"] == "2Gi"
    assert "1Gi" in both.records()[0]["manifest"] and both.deployed()[0] == "1.0.0"
    both.install(app(3, sized_claim("2Gi")))


def test_after_atomic_has_failed_to_go_back(both):
    install_with_a_claim_that_can_grow(both)
    both.kubelet.hold(":v2.0.0")
    run = both.run("upgrade", "app", both.file_of(app(2, sized_claim("2Gi"))), "-n", "apps", "--atomic",
                   "--timeout", "2s", code=5)
    assert both.history().endswith("3:failed") and "same command again" not in run.words
    both.user.call("sh", "-c", printed.commands_in(run.err)[-1] + " --yes --settle 0s")
    assert both.image().endswith(":v1.0.0") and both.deployed()[0] == "1.0.0"


@pytest.mark.parametrize("strategy", ["rollback", "uninstall"])
def test_the_object_that_holds_a_crd_is_named(stage, strategy):
    stage.install(app(1, crd("Widget")))
    stage.await_crd("widgets.example.test")
    widget = thing("example.test/v1", "Widget", "one")
    widget["metadata"]["finalizers"] = ["example.test/clean-up"]
    stage.create(widget)
    stage.api.send("DELETE", f"{CRDS}/widgets.example.test")
    stage.forge_status("app", 1, "uninstalling")

    found = refused(stage, "app", "--strategy", strategy, *NOW, command="repair")
    assert set(found) - {"helm-uninstalling"} == {"object-terminating"}
    assert "Widget apps/one waits for the finalizer example.test/clean-up" in found["object-terminating"]["evidence"]
    stage.user.call("sh", "-ec", commands_in(found["object-terminating"])[0])
    wait_until(lambda: not stage.api.items(CRDS), "the CRD to go")
    stage.run("repair", "app", "--strategy", strategy, "--yes", *NOW, "--settle", "0s")
    assert stage.history().endswith("2:deployed") == bool(stage.records()) == (strategy == "rollback")
