"""`install`, `rollback` and `uninstall`: as Helm's own, until they would lose data."""

import pytest

from harness.basics import PROGRAM, tool
from harness.charts import annotated, app, claim, config_map, stateful_set
from harness.user import finish
from twins import FAILING, compare_with_helm
from ways import NOW

CLAIMS = "/api/v1/namespaces/apps/persistentvolumeclaims"

INSTALLS_AND_UNINSTALLS = f"""
! uninstall app
uninstall app --ignore-not-found
install app app-1.0.0.tgz
! install app app-2.0.0.tgz
uninstall app
install app ./folder/app -f one.yaml -f two.yaml
uninstall app --keep-history
! uninstall app --keep-history
! install app app-2.0.0.tgz
install app app-2.0.0.tgz --replace
uninstall --wait --timeout 1m app
install app app-1.0.0.tgz --set a.b=1 --set-string d=007 --set-json 'e=[1]' --wait --timeout 1m
uninstall app --no-hooks
install app app-1.0.0.tgz -f - < one.yaml
uninstall app --keep-history --description 'gone for now'
uninstall app
install app app --repo $REPO --version 1.0.0 --no-hooks
uninstall app --cascade foreground --wait
install app mine/app --labels team=web --description first
uninstall app --cascade=background --ignore-not-found
install app oci://$REGISTRY/charts/app --version 2.0.0 --plain-http -o json
! uninstall app --no-such-flag
! uninstall
! uninstall app other
install app $REPO/charts/app-2.0.0.tgz --output yaml
uninstall --kube-context test --kubeconfig $KUBECONFIG app --qps 50
install --name-template '{{{{ lower "APP" }}}}' app-1.0.0.tgz
uninstall other app --ignore-not-found
install app app-2.0.0.tgz --post-renderer $RENDERER --post-renderer-args me
uninstall app --keep-history --wait
uninstall app --no-hooks --timeout=30s
! install app-1.0.0.tgz
! install app app-1.0.0.tgz more
! install app app-1.0.0.tgz --generate-name
! install app app-1.0.0.tgz --set no-value
! install app missing.tgz --repo $REPO
! install app app-1.0.0.tgz $ATOMIC {FAILING}
! install app app-1.0.0.tgz --wait {FAILING}
install app app-1.0.0.tgz --replace --skip-crds --hide-notes
uninstall -- app
= kubectl create configmap only3 --from-literal by=hand
! install app app-3.0.0.tgz
install app app-3.0.0.tgz --take-ownership --create-namespace
uninstall app --cascade orphan
! uninstall app --timeout soon
""".strip().splitlines()

ROLLBACKS = """
! rollback app
= helm install app app-1.0.0.tgz --set one=1
! rollback app
= helm upgrade app app-2.0.0.tgz --set two=2
rollback app
rollback app 2
rollback app 0
rollback app 4 --wait --timeout 1m
rollback app 1 --wait --wait-for-jobs
rollback --no-hooks app 2
rollback app 7
rollback app 1 $FORCE
rollback app 2 --cleanup-on-fail
! rollback app 99
! rollback app first
! rollback app 1 --no-such-flag
! rollback
! rollback other 1
rollback app 1 --history-max 0
rollback app --history-max=4
! rollback app 2
rollback app --kube-context test --kubeconfig $KUBECONFIG --burst-limit 200
= helm upgrade app app-3.0.0.tgz --set image.tag=held
rollback app
! rollback app --wait --timeout 1s
rollback app 12
= helm uninstall app --keep-history
rollback app 16
""".strip().splitlines()


@pytest.mark.parametrize("verbs, lines", [(("install", "uninstall"), INSTALLS_AND_UNINSTALLS),
                                          (("rollback",), ROLLBACKS)], ids=["install", "rollback"])
def test_helms_command_lines_keep_their_meaning(both, verbs, lines):
    assert all(sum(line.lstrip("! ").startswith(verb) for line in lines) >= 20 for verb in verbs)
    both.user.env["HELM_MAX_HISTORY"] = "0"
    compare_with_helm(both, lines)


def test_a_generated_name_is_as_helms(stage):
    chart = stage.file_of(app(1))
    names = []
    for program in (tool("helm4"), PROGRAM):
        names.append(stage.user.call(program, "install", "-g", chart, "-n", "apps").out.split()[1])
        stage.helm("uninstall", names[-1])
    plain, ours = (name.rpartition("-") for name in names)
    assert ours[0] == plain[0] and 0 <= int(ours[2]) - int(plain[2]) < 100


@pytest.mark.parametrize("words", [("rollback", "app", "1"), ("uninstall", "app")])
def test_a_claim_goes_only_if_a_flag_names_it(both, tenant, words):
    both.install(app(1))
    both.install(app(2, claim("data"), annotated(claim("kept"), resource_policy="keep")))
    before = both.snapshot()
    assert tenant.ask(*words, "-n", "apps", "--dry-run", code=3).findings("blocker") == ["data-deletion"]
    assert "PersistentVolumeClaim data" in tenant.run(*words, "-n", "apps", code=3).words
    assert (both.snapshot(), both.api.names(CLAIMS)) == (before, {"data", "kept"})

    tenant.run(*words, "-n", "apps", "--allow-deletion", "pvc/*")
    assert both.api.names(CLAIMS) == {"kept"} and "only2" not in both.config_maps()


@pytest.mark.parametrize("policy, flags, code", [("Delete", (), 3), ("Retain", (), 0),
                                                 ("Delete", ("--cascade", "orphan"), 0)])
def test_an_uninstall_and_the_claims_of_a_stateful_set(stage, policy, flags, code):
    stage.install(app(1, stateful_set("db", whenDeleted=policy)), "--wait")
    assert "data-kept" not in stage.run("uninstall", "app", "-n", "apps", *flags, code=code).err
    assert stage.api.names(CLAIMS) == {"data-db-0"} and bool(stage.records()) == bool(code)


def test_a_rollback_waits_for_our_upgrade(stage):
    stage.install(app(1))
    stage.kubelet.hold(":v2.0.0")
    upgrade = stage.user.start("upgrade", "app", stage.file_of(app(2)), "-n", "apps", "--wait", "--settle", "0s")
    stage.await_stuck_pod(":v2.0.0")
    rollback = stage.user.start("rollback", "app", "1", "-n", "apps")
    assert "waiting" in rollback.stderr.readline()
    stage.kubelet.release()
    finish(upgrade), finish(rollback)
    assert stage.history() == "1:superseded 2:superseded 3:deployed" and stage.image().endswith(":v1.0.0")


@pytest.mark.parametrize("words", [("rollback", "app"), ("uninstall", "app")])
def test_what_a_dead_helm_left_goes_too(both, words):
    both.install(app(1))
    both.abandon(app(2, config_map("left")))
    both.run(*words, "-n", "apps", *NOW)
    assert set(both.config_maps()) - {"kube-root-ca.crt"} == ({"common", "only1"} if "rollback" in words else set())
    both.install(app(3))
    assert both.deployed()[0] == "3.0.0"
