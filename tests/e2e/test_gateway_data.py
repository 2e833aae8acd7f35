"""No run deletes data that was there before it, also where no rehearsal can see that."""

import time

import pytest
import yaml

from attempts import APPS, CLAIMS, FINISH, HELD, MIGRATE, assert_records_are_true, die_in_hook, install_with_helm3
from harness import troubles
from harness.basics import wait_until
from harness.charts import (Chart, annotated, app, claim, config_map, crd, deployment, hook_job, pack, stateful_set,
                            tar_gz, thing)
from harness.proxy import calls
from harness.stage import CRDS
from harness.user import finish
from ways import APP_3, NOW, paste

SETS = "/apis/apps/v1/namespaces/apps/statefulsets"
BROKEN = deployment("broken", HELD)
DOOMED_SET = stateful_set("db", whenDeleted="Delete")
ON_OLD_VOLUME = claim("data") | {"spec": claim("data")["spec"] | {"volumeName": "old"}}
KEPT_CLAIM = annotated(claim("data"), resource_policy="keep")


def chart(number, *objects):
    return pack("app", f"{number}.0.0", [config_map("common"), *objects], {"image": {"repository": "db", "tag": "1"}})


def upgrade(stage, to, *flags, code=0):
    names = {"--atomic": "--rollback-on-failure"} if stage.helm_name == "helm4" else {}
    return stage.run("upgrade", "--install", "app", stage.file_of(to), "-n", "apps",
                     *(names.get(each, each) for each in flags), code=code)


def claims(stage):
    """Once the controllers have done all that they will do."""
    def is_settled():
        sets = stage.api.items(SETS)
        owners = {owner["uid"] for each in stage.api.items(CLAIMS)
                  for owner in each["metadata"].get("ownerReferences", [])}
        return owners <= {each["metadata"]["uid"] for each in sets} and all(
            (each["status"].get("observedGeneration"), each["status"]["replicas"])
            == (each["metadata"]["generation"], each["spec"]["replicas"]) for each in sets)

    wait_until(is_settled, "the controllers")
    time.sleep(0.3)
    return {each["metadata"]["name"]: each["metadata"]["uid"] for each in stage.api.items(CLAIMS)}


# The installed chart, the claim that is there, the chart that fails, the flags, and the claims that are left.
CLEAN_UPS = {
    "set-over-a-retained-claim": (
        None, "data-db-0", [stateful_set("db", 2, whenDeleted="Delete"), claim("new"), BROKEN], "--atomic",
        {"data-db-0", "data-db-1"}),
    "claim-on-an-old-volume": (None, None, [ON_OLD_VOLUME, claim("new"), BROKEN], "--atomic", {"data"}),
    "cleanup-on-fail": ([], "data-db-0", [DOOMED_SET, BROKEN], "--cleanup-on-fail --wait", {"data-db-0"}),
    "scaled-back-down": (
        [stateful_set("db", 1, whenScaled="Delete")], "data-db-1",
        [stateful_set("db", 2, whenScaled="Delete"), BROKEN], "--atomic", {"data-db-0", "data-db-1"}),
    "adopted-before-a-failed-hook": (
        [], "data", [KEPT_CLAIM, hook_job("migrate", "pre-upgrade", HELD)], "--atomic --take-ownership", {"data"}),
}


@pytest.mark.parametrize("case", CLEAN_UPS)
def test_helms_clean_up_after_a_failure_keeps_old_data(both, case):
    installed, old, failing, flags, left = CLEAN_UPS[case]
    if installed is not None:
        both.install(chart(1, *installed))
    both.create(claim(old)) if old else troubles.volume(
        both, "old", hostPath={"path": "/old"}, persistentVolumeReclaimPolicy="Delete")
    before = claims(both)
    both.kubelet.hold(HELD)

    run = upgrade(both, chart(2, *failing), *flags.split(), "--timeout", "3s", code=5)

    after = claims(both)
    assert before.items() <= after.items() and set(after) == left, run.err
    assert "[data-kept]" in run.err and "broken" not in both.api.names("/apis/apps/v1/namespaces/apps/deployments")
    both.install(chart(3, *installed or []))
    assert claims(both) == after


def test_a_chart_that_renders_otherwise_the_second_time(both):
    fickle = '{{ if not (lookup "v1" "ConfigMap" "apps" "switch") }}\n' + yaml.dump(claim("data")) + "{{ end }}"
    both.install(chart(1, claim("data")))
    before = claims(both)
    run = upgrade(both, chart(2, fickle), "--helm", both.helm_that("kubectl -n apps create configmap switch"))
    assert claims(both) == before and "[data-kept]" in run.err and both.deployed()[0] == "2.0.0"


def test_a_plain_helm_that_ends_as_ours_begins(both):
    both.install(chart(1))
    theirs = both.file_of(chart(2, claim("data")))
    helm = both.helm_that(f"helm upgrade app {theirs} -n apps </dev/null")
    assert "[data-deletion]" in upgrade(both, chart(3), "--helm", helm, code=3).err
    assert set(claims(both)) == {"data"} and both.history() == "1:superseded 2:deployed"


def test_a_deletion_that_only_helm_can_name(both):
    """In Go's YAML, a merge overrides the keys above it."""
    both.install(chart(1, "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: decoy\n  <<: {name: data}\n"
                       + yaml.dump({"spec": claim("data")["spec"]})))
    before = claims(both)
    assert "PersistentVolumeClaim data" in upgrade(both, chart(2), code=3).words
    assert claims(both) == before and set(before) == {"data"}
    upgrade(both, chart(2), "--allow-deletion", "persistentvolumeclaim/data")
    assert claims(both) == {}


def with_crds(made, *objects):
    return Chart("app", "1.0.0", tar_gz({"app/Chart.yaml": b"{apiVersion: v2, name: app, version: 1.0.0}",
                                         "app/crds/widget.yaml": yaml.dump(made).encode(),
                                         "app/templates/all.yaml": yaml.dump_all(objects).encode()}))


def newer_crd():
    made = crd("Widget")
    made["spec"]["names"]["shortNames"] = ["wd"]
    return made


def test_an_install_leaves_another_releases_crd_and_namespace(both):
    name = f"theirs-{both.helm_name}"
    both.install(pack("other", "1.0.0", [crd("Widget"), thing("v1", "Namespace", name)]))
    both.await_crd("widgets.example.test")

    def theirs():
        metadata = both.api.get(f"/api/v1/namespaces/{name}")["metadata"]
        return both.api.get(f"{CRDS}/widgets.example.test")["spec"], metadata["labels"], metadata.get("annotations")

    before = theirs()
    line = ("upgrade", "-i", "app", both.file_of(with_crds(newer_crd(), config_map("mine"))), "-n", name,
            "--create-namespace")
    if both.helm_name == "helm4":  # Helm 3 skips a CRD that exists.
        assert "[ownership-conflict]" in both.run(*line, "--force-conflicts", code=3).err
        line += ("--skip-crds",)
    both.run(*line)
    assert theirs() == before and "mine" in both.config_maps(name)
    both.user.call("helm", "uninstall", "app", "-n", name)


def test_a_reinstall_with_newer_crds(both):
    both.install(with_crds(crd("Widget"), config_map("mine")))
    both.helm("uninstall", "app")
    newer, is_4 = with_crds(newer_crd(), config_map("mine")), both.helm_name == "helm4"
    [release] = upgrade(both, newer, "--dry-run", "-o", "json").json["releases"]
    assert release["changes"]["changed"] == ["CustomResourceDefinition widgets.example.test"] * is_4
    upgrade(both, newer)
    assert ("shortNames" in both.api.get(f"{CRDS}/widgets.example.test")["spec"]["names"]) == is_4


def test_a_deletion_that_a_policy_denies(both):
    admission = "/apis/admissionregistration.k8s.io/v1"
    policy, binding = f"{admission}/validatingadmissionpolicies", f"{admission}/validatingadmissionpolicybindings"
    both.install(app(1))
    both.api.send("POST", policy, {"metadata": {"name": "keep"}, "spec": {
        "matchConstraints": {"resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"],
                                                "resources": ["configmaps"], "resourceNames": ["only1"]}]},
        "validations": [{"expression": "false", "message": "it is under audit"}]}})
    both.api.send("POST", binding, {"metadata": {"name": "keep"},
                                    "spec": {"policyName": "keep", "validationActions": ["Deny"]}})

    def is_denied():
        with both.api.open("DELETE", f"{APPS}/configmaps/only1?dryRun=All") as response:
            return response.status not in (200, 404)

    try:
        wait_until(is_denied, "the policy")
        # Helm 3 goes on without the deletion, and Helm 4 would fail halfway.
        run = upgrade(both, app(2), code=0 if both.helm_name == "helm3" else 3)
        assert "it is under audit" in run.words
        assert both.deployed()[0] == ("2.0.0" if both.helm_name == "helm3" else "1.0.0")
    finally:
        both.api.send("DELETE", binding), both.api.send("DELETE", policy)
        wait_until(lambda: not is_denied(), "the policy to go")


@pytest.mark.parametrize("command", [("apply", *APP_3), ("repair", "app", *FINISH)], ids=["apply", "finish"])
def test_no_record_is_false_at_any_moment(both, proxy, command):
    """A kill leaves what is stored between two writes."""
    install_with_helm3(both, app(1))
    both.abandon(app(4), gently=True)
    die_in_hook(both, "upgrade", both.file_of(app(2, MIGRATE)), "--reset-values")
    both.repository.publish(app(3))
    manifests, moments = {each["version"]: each["manifest"] for each in both.records()}, []

    def look(request):
        if request.command != "GET" and "dryRun" not in request.path:
            moments.append(both.records())
        return proxy.relay(request)

    proxy.intercept = look
    both.run(*command, "--yes", *NOW, "--no-wait", "--kubeconfig", proxy.kubeconfig)
    assert_records_are_true(both)
    manifests = {each["version"]: each["manifest"] for each in both.records()} | manifests
    assert len(manifests) == 4 and len({len(each) for each in moments}) == 2 and "only4" not in both.config_maps()
    assert all(each["manifest"] == manifests[each["version"]] for records in moments for each in records)


def test_a_claim_stays_that_an_operator_has_adopted_meanwhile(stage):
    stage.define(crd("Cluster", "postgresql.cnpg.io"))
    stage.create(claim("data"))
    stage.kubelet.hold(HELD)
    run = stage.user.start("install", "app", stage.file_of(chart(1, thing("postgresql.cnpg.io/v1", "Cluster", "db"),
                                                                 BROKEN)), "-n", "apps", "--rollback-on-failure")
    stage.await_stuck_pod(HELD)
    owner = stage.api.get("/apis/postgresql.cnpg.io/v1/namespaces/apps/clusters/db")
    stage.api.send("PATCH", f"{CLAIMS}/data", {"metadata": {"ownerReferences": [
        {"apiVersion": owner["apiVersion"], "kind": "Cluster", "name": "db", "uid": owner["metadata"]["uid"]}]}})
    run.terminate()
    assert "[data-kept]" in finish(run, 5).err and not stage.records()
    assert not {"ownerReferences", "deletionTimestamp"} & set(stage.api.get(f"{CLAIMS}/data")["metadata"])


def test_an_owner_that_may_not_be_read_hides_no_other_claim(stage, tenant):
    stage.define(crd("Widget", "other.test"))
    stage.install(chart(1, config_map("owner")))
    stage.create(thing("other.test/v1", "Widget", "theirs"))
    for name, owner in (("a", stage.api.get("/apis/other.test/v1/namespaces/apps/widgets/theirs")),
                        ("b", stage.api.get("/api/v1/namespaces/apps/configmaps/owner"))):
        stage.create(owned_by(claim(name), owner))
    plan = tenant.ask("upgrade", "app", stage.file_of(chart(2)), "-n", "apps", "--dry-run", code=3)
    assert "PersistentVolumeClaim b" in plan.finding("data-deletion")["message"]
    assert "through another object" in plan.words


def owned_by(made, owner):
    return made | {"metadata": made["metadata"] | {"ownerReferences": [
        {key: (owner | owner["metadata"])[key] for key in ("apiVersion", "kind", "name", "uid")}]}}


WIDGET, WIDGETS = thing("other.test/v1", "Widget", "one"), "/apis/other.test/v1/namespaces/apps/widgets"
DATABASE = thing("postgresql.cnpg.io/v1", "Cluster", "db")
DATABASES = "/apis/postgresql.cnpg.io/v1/namespaces/apps/clusters"


def test_an_operators_object_that_owns_a_database(both):
    both.define(crd("Widget", "other.test"))
    both.define(crd("Cluster", "postgresql.cnpg.io"))
    both.install(chart(1, WIDGET, thing("other.test/v1", "Widget", "childless")))
    both.create(owned_by(DATABASE, both.api.get(f"{WIDGETS}/one")))
    upgrade(both, chart(2, WIDGET))
    found = upgrade(both, chart(3), "--dry-run", "-o", "json", code=3).finding("data-deletion")
    assert "Cluster db" in found["message"]
    paste(both, found)
    upgrade(both, chart(3))
    assert "ownerReferences" not in both.api.get(f"{DATABASES}/db")["metadata"] and not both.api.names(WIDGETS)


def test_a_database_stays_that_an_operator_has_adopted_meanwhile(stage):
    stage.define(crd("Widget", "other.test"))
    stage.define(crd("Cluster", "postgresql.cnpg.io"))
    stage.create(DATABASE)
    stage.kubelet.hold(HELD)
    run = stage.user.start("install", "app", stage.file_of(chart(1, WIDGET, BROKEN)), "-n", "apps",
                           "--rollback-on-failure")
    stage.await_stuck_pod(HELD)
    stage.api.send("PATCH", f"{DATABASES}/db", owned_by(DATABASE, stage.api.get(f"{WIDGETS}/one")))
    run.terminate()
    assert "[data-kept]" in finish(run, 5).err and not stage.api.names(WIDGETS)
    assert "ownerReferences" not in stage.api.get(f"{DATABASES}/db")["metadata"]


def test_an_owner_that_the_server_cannot_read_stops_no_other_release(stage, proxy):
    stage.define(crd("Widget", "other.test"))
    stage.install(chart(1, config_map("dropped")))
    stage.create(WIDGET)
    stage.create(owned_by(claim("theirs"), stage.api.get(f"{WIDGETS}/one")))
    rule = proxy.fail(calls("GET", "/widgets/one"), times=1000)
    upgrade(stage, chart(2), "--kubeconfig", proxy.kubeconfig)
    assert rule.spoilt and "dropped" not in stage.config_maps() and stage.api.names(CLAIMS) == {"theirs"}


def test_no_clean_up_deletes_what_may_own_old_data_through_an_unreadable_object(stage, proxy):
    stage.define(crd("Widget", "other.test"))
    stage.create(WIDGET)
    stage.create(owned_by(claim("data"), stage.api.get(f"{WIDGETS}/one")))
    stage.kubelet.hold(HELD)
    run = stage.user.start("install", "app", stage.file_of(chart(1, BROKEN)), "-n", "apps", "--rollback-on-failure",
                           "--kubeconfig", proxy.kubeconfig)
    stage.await_stuck_pod(HELD)
    stage.api.send("PATCH", f"{WIDGETS}/one", owned_by(WIDGET, stage.api.get(f"{APPS}/configmaps/common")))
    rule = proxy.fail(calls("GET", "/widgets/one"), times=1000)
    run.terminate()
    finish(run, 5)
    assert rule.spoilt and "common" in stage.config_maps() and stage.api.names(CLAIMS) == {"data"}


def test_a_new_namespace_stays_that_has_a_claim_on_an_old_volume(both):
    name = f"new-{both.helm_name}"
    troubles.volume(both, "old", hostPath={"path": "/old"}, persistentVolumeReclaimPolicy="Delete")
    both.kubelet.hold(HELD)
    inside = ON_OLD_VOLUME | {"metadata": {"name": "data", "namespace": name}}
    namespaces = [thing("v1", "Namespace", each) for each in (name, f"{name}-empty")]
    run = upgrade(both, chart(1, *namespaces, inside, BROKEN), "--atomic", "--timeout", "3s", code=5)
    assert "[data-kept]" in run.err
    assert both.api.get(f"/api/v1/namespaces/{name}")["status"]["phase"] == "Active"
    assert both.api.names(f"/api/v1/namespaces/{name}/persistentvolumeclaims") == {"data"}
    assert (both.api.find(f"/api/v1/namespaces/{name}-empty") or {"status": {}})["status"].get("phase") != "Active"
    both.api.send("DELETE", f"/api/v1/namespaces/{name}")


def test_a_deletion_that_the_gateway_could_not_judge_is_not_made_afterwards(both, proxy):
    both.install(chart(1, config_map("dropped")))
    rule = proxy.fail(lambda call: call.path.endswith("/persistentvolumeclaims") and len(both.records()) == 2,
                      times=1000)
    upgrade(both, chart(2), "--kubeconfig", proxy.kubeconfig, code=None)
    assert rule.spoilt and "dropped" in both.config_maps()


def test_a_deletion_waits_for_a_server_that_is_down(both, proxy):
    both.install(chart(1, config_map("dropped")))
    rule = proxy.fail(lambda call: call.path.endswith("/persistentvolumeclaims") and len(both.records()) == 2,
                      times=5, status=502)
    upgrade(both, chart(2), "--kubeconfig", proxy.kubeconfig)
    assert rule.spoilt == 5 and "dropped" not in both.config_maps()


def test_an_uninstall_that_loses_the_race_plans_again(both):
    both.install(chart(1))
    helm = both.user.write("late-helm", f"""#!/bin/sh
case "$*" in *--no-hooks* | *--help) ;;
uninstall*) helm upgrade app {both.file_of(chart(2, claim("data")))} -n apps </dev/null >&2 ;; esac
exec helm "$@"
""", mode=0o755)
    assert "[data-deletion]" in both.run("uninstall", "app", "-n", "apps", "--helm", helm, code=3).err
    assert both.api.names(CLAIMS) == {"data"} and both.history() == "1:superseded 2:deployed"
