"""What is checked before anything changes."""

import pytest

from harness.basics import wait_until
from harness.charts import app, config_map, crd, pack, thing
from harness.harvester import set_setting
from harness.stage import CRDS, WEBHOOKS
from harness.troubles import dead_webhook
from ways import APP_2, APP_3, INCIDENT, NOW, Asking, by_apply, commands_in, each_way, refused

WIDGETS = "/apis/example.test/v1/namespaces/apps/widgets"
RBAC = "rbac.authorization.k8s.io/v1"


def make_widget(stage):
    stage.await_crd("widgets.example.test")
    stage.api.send("POST", WIDGETS, thing("example.test/v1", "Widget", "precious"))


def test_the_real_chart_without_templates(both, real_data):
    history = real_data / "rancher-charts-history"
    both.helm("install", "fleet-crd", history / "fleet-crd-104.0.0+up0.10.0-rc.21.tgz")
    both.await_crd("gitrepos.fleet.cattle.io")
    gitrepos = "/apis/fleet.cattle.io/v1alpha1/namespaces/apps/gitrepos"
    both.api.send("POST", gitrepos, thing("fleet.cattle.io/v1alpha1", "GitRepo", "precious",
                                          spec={"repo": "https://example.test/repo"}))

    blockers = refused(both, "--target", "fleet-crd=104.0.0+up0.10.0-rc.3", "--repo", history,
                       "--allow-downgrade")

    assert "gitrepos.fleet.cattle.io and its 1 object" in blockers["crd-deletion"]["message"]
    assert both.api.names(gitrepos) == {"precious"}


@pytest.mark.parametrize("way_on", ["allow", "keep"])
def test_an_upgrade_that_drops_a_crd(both, way_on):
    both.install(app(1, crd("Widget")))
    both.repository.publish(app(2))
    assert both.ask("plan", *APP_2).findings("warning") == ["crd-deletion"]
    make_widget(both)
    finding = refused(both, *APP_2)["crd-deletion"]

    if way_on == "allow":
        by_apply(both, *APP_2, "--allow-crd-deletion", "widgets.example.test")
        wait_until(lambda: not both.api.items(CRDS), "the CRD to go")
    else:
        both.user.call("sh", "-c", *commands_in(finding))
        by_apply(both, *APP_2)
        assert both.api.names(WIDGETS) == {"precious"}


def test_an_object_made_while_the_user_reads_the_plan_counts(stage):
    stage.install(app(1, crd("Widget")))
    stage.repository.publish(app(2))
    asking = Asking(stage.user, *APP_2)
    make_widget(stage)
    assert "its 1 object" in asking.answer(code=3).words
    assert stage.history() == "1:deployed"


def test_recovery_spares_the_crd_of_an_abandoned_revision(both):
    both.install(app(1))
    both.abandon(app(2, crd("Widget")))
    make_widget(both)
    both.repository.publish(app(3), app(4, crd("Widget")))
    assert "upgrade would delete" in refused(both, *APP_3, *NOW)["crd-deletion"]["message"]

    # This target has the CRD too. A script's only cure, the rollback, would still delete it.
    target = ("--target", "apps/app=4.0.0", *NOW)
    assert "crd-deletion" in both.run("plan", *target, "-o", "script", code=3).err
    by_apply(both, *target)
    assert both.api.names(WIDGETS) == {"precious"}
    assert set(both.config_maps()) == {"common", "only4"}


def test_a_chart_of_another_name(stage):
    stage.helm("install", "app", stage.file_of(pack("other", "1.0.0", [])))
    stage.repository.publish(app(2))
    targets = stage.user.write("targets.yaml", {"releases": [
        {"name": "app", "namespace": "apps", "version": "2.0.0", "chart": "app"}]})
    assert list(refused(stage, "-f", targets, "--allow-downgrade")) == ["chart-mismatch"]


def test_version_constraints(stage):
    stage.install(app(1))
    set_setting(stage, "server-version", value="v2.11.0")
    stage.repository.publish(app(2, kubeVersion="< 1.20.0-0"), app(3, annotations={
        "catalog.cattle.io/kube-version": ">= 1.18.0-0 < 1.31.0-0",
        "catalog.cattle.io/rancher-version": ">= 2.9.0-0 < 2.10.0-0"}))
    assert "kube-version" in refused(stage, *APP_2)
    assert stage.ask("plan", *APP_3).findings("warning") == ["kube-version", "rancher-version"]


def test_an_object_that_belongs_to_someone_else(both):
    both.install(app(1))
    both.create(config_map("only2"))
    both.repository.publish(app(2))
    finding = refused(both, *APP_2)["ownership-conflict"]
    both.user.call("sh", "-ec", "\n".join(commands_in(finding)))
    by_apply(both, *APP_2)


@pytest.mark.parametrize("resource, operation",
                         [("secrets", "CREATE"), ("secrets", "UPDATE"), ("configmaps", "CREATE")])
def test_a_dead_webhook_on_helms_records_or_on_an_object(stage, resource, operation):
    stage.install(app(1))
    stage.repository.publish(app(2))
    dead_webhook(stage, resource, operation)
    wait_until(lambda: stage.run("plan", *APP_2, code=None).code == 3, "the webhook to bind")

    loosen, tighten = commands_in(refused(stage, *APP_2)["webhook-no-endpoints"])

    stage.user.call("sh", "-c", loosen)
    wait_until(lambda: stage.run("plan", *APP_2, code=None).code == 0, "the webhook to yield")
    by_apply(stage, *APP_2)
    stage.user.call("sh", "-c", tighten)
    assert stage.api.get(f"{WEBHOOKS}/dead")["webhooks"][0]["failurePolicy"] == "Fail"


def test_a_dead_webhook_that_is_a_target_goes_first(stage):
    stage.kubelet.hold("rancher-webhook:v0.7.0-rc.9")
    stage.install_candidates()
    dead_webhook(stage, "namespaces", "CREATE")
    run = stage.ask("apply", "--yes", *INCIDENT)
    assert list(run.states()) == ["rancher-webhook", "fleet-crd", "fleet"]


def test_missing_permissions_are_all_named_and_are_all_that_it_takes(both):
    def grant(name, *rules):
        both.create(
            thing(RBAC, "ClusterRole", name, rules=[
                {"apiGroups": [group], "resources": [resource], "verbs": verbs}
                for group, resource, verbs in rules]),
            thing(RBAC, "ClusterRoleBinding", name, subjects=[{"kind": "User", "name": "guest"}],
                  roleRef={"kind": "ClusterRole", "name": name}))

    both.install(app(1))
    both.repository.publish(app(2))
    grant("reader", ("", "secrets", ["get", "list"]))
    guest = both.user.write("guest", both.plane.config(user={"token": both.plane.tokens["guest"]}))
    arguments = (*APP_2, "--kubeconfig", guest, "--timeout", "20s")
    wait_until(lambda: both.run("status", *arguments, code=None).code == 0, "the role to bind")

    run = both.ask("apply", "--yes", *arguments, code=3)

    rights = [right.split()[:2] for each in run.json["findings"] if each["id"] == "permission-denied"
              for right in each["evidence"].removeprefix("not allowed: ").split("; ")]
    assert ["patch", "deployments.apps"] in rights and ["delete", "configmaps"] in rights
    assert ["delete", "leases.coordination.k8s.io"] in rights
    grant("writer", *((what.partition(".")[2], what.partition(".")[0], [verb]) for verb, what in rights))
    wait_until(lambda: both.run("plan", *arguments, code=None).code == 0, "the role to bind")
    by_apply(both, *arguments)


def test_a_value_that_pins_an_old_image(stage):
    stage.install(app(1), "--set", "image.tag=v2.0.0-rc.1")
    stage.repository.publish(app(2))
    for command in (("apply", "--yes"), ("status",)):
        run = stage.ask(*command, *APP_2)
        assert run.finding("stale-image")["evidence"] == "set in the values: image.tag"
        assert "rc.1" not in run.words


def test_reapply_mends_an_earlier_reuse_values(both):
    both.install(app(1), "--set", "whose=mine")
    both.install(app(2), "--reuse-values")
    both.repository.publish(app(2))
    assert both.image() == "example.test/app:v1.0.0"
    assert "--reapply" in both.ask("status", *APP_2).finding("stale-image")["fix"]
    by_apply(both, *APP_2, "--reapply")
    assert both.image() == "example.test/app:v2.0.0"
    assert both.ask("status", *APP_2).findings() == []


@each_way
def test_a_hand_edited_field_does_not_stop_the_upgrade(both, reconcile):
    both.install(app(1))
    both.user.call("sh", "-c", "kubectl -n apps set image deployment/app app=by-hand")
    both.repository.publish(app(2))
    reconcile(both, *APP_2)
    assert both.image() == "example.test/app:v2.0.0"
