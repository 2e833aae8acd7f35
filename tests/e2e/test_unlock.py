"""`unlock`, the line before a pipeline's `helm upgrade --install`, as a user with one namespace."""

import pytest

from attempts import HELD, die_in_hook
from harness.charts import annotated, app, hook_job
from harness.user import finish
from ways import NOW

UNLOCK = ("unlock", "app", "-n", "apps")


def deploy(tenant, chart):
    tenant.call("helm", "upgrade", "--install", "app", tenant.stage.file_of(chart), "-n", "apps")


@pytest.mark.parametrize("state", ["absent", "uninstalled", "deployed", "failed", "two deployed"])
def test_with_nothing_in_the_way_it_writes_nothing(stage, tenant, proxy, state):
    if state != "absent":
        stage.install(app(1))
    if state == "uninstalled":
        stage.helm("uninstall", "app", "--keep-history")
    if state == "failed":
        stage.abandon(app(2), gently=True)
    if state == "two deployed":
        stage.install(app(2)), stage.forge_status("app", 1, "deployed")
    assert tenant.ask(*UNLOCK).json["changed"] is False
    stage.run(*UNLOCK, "--kubeconfig", proxy.kubeconfig, "--helm", "/no/helm/is/needed")
    assert proxy.log and [call.path for call in proxy.log if call.method != "GET"] == []
    deploy(tenant, app(3))


def test_it_clears_an_abandoned_revision_and_its_hook(both, tenant):
    migrate = annotated(hook_job("migrate", "", HELD), hook="pre-upgrade", hook_delete_policy="hook-succeeded")
    both.install(app(1))
    die_in_hook(both, "upgrade", both.file_of(app(2, migrate)))
    run = tenant.run(*UNLOCK, "--queue-timeout", "1s", code=4)
    assert "waiting: revision 2 has been pending-upgrade since" in run.words and "Rancher" not in run.words
    workload = both.api.get("/apis/apps/v1/namespaces/apps/deployments/app")["metadata"]["generation"]

    tenant.run(*UNLOCK, *NOW)

    assert both.history() == "1:deployed 2:failed"
    assert both.api.get("/apis/apps/v1/namespaces/apps/deployments/app")["metadata"]["generation"] == workload
    deploy(tenant, app(2, migrate))


def test_it_waits_for_a_live_helm(stage, tenant):
    stage.install(app(1))
    helm = stage.begin("upgrade", "app", "v2.0.0", stage.file_of(app(2)))
    waiting = stage.user.start(*UNLOCK, env=tenant.env)
    assert "waiting" in waiting.stderr.readline()
    stage.kubelet.release()
    finish(helm), finish(waiting)
    assert stage.history() == "1:superseded 2:deployed"


def test_a_first_install_with_hooks_gets_a_warning(stage, tenant):
    die_in_hook(stage, "install", stage.file_of(app(1, hook_job("seed", "pre-install", HELD))))
    assert "--strategy forget" in tenant.ask(*UNLOCK, *NOW).finding("hooks-skipped")["fix"]
    assert stage.history() == "1:failed"


@pytest.mark.parametrize("status, choice", [("uninstalling", "--strategy uninstall"), ("unknown", "delete secret")])
def test_only_a_person_can_choose(stage, tenant, status, choice):
    stage.install(app(1))
    stage.forge_status("app", 1, status)
    before = stage.snapshot()
    assert choice in tenant.run(*UNLOCK, code=3).words
    assert stage.snapshot() == before


def test_bad_input_changes_nothing(stage, tenant):
    stage.install(app(1))
    stage.forge_status("app", 1, "pending-install")
    before = stage.snapshot()
    for arguments, says in ((("other/app", "-n", "apps"), "other"), (("app", "-n", "cattle-system"), "cattle-system"),
                            (("App",), "not a release's name"), (("app", "--kube-context", "nowhere"), "nowhere")):
        run = tenant.run("unlock", *arguments, *NOW, code=1)
        assert says in run.err and "Next:" in run.err
    assert stage.snapshot() == before
