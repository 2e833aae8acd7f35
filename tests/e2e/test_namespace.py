"""-n, and a team that has only the role `edit` in its own namespace."""

from harness import troubles
from harness.charts import app, pack
from harness.harvester import run_rancher
from harness.owner import provide_kind
from harness.printed import commands_in
from harness.teams import OTHER, add_release, statuses_of
from harness.tenant import install_plugin

STUCK = ["deployed", "pending-upgrade"]
NOW = ("--stale-after", "0s")
GO = ("--yes", "--settle", "0s")


def test_a_team_runs_every_command(both, tenant):
    both.install(app(1))
    both.repository.publish(app(2), app(3))
    add_release(both, OTHER, "app", *STUCK)
    said = []

    def run(*arguments, **options):
        said.append(tenant.run(*arguments, "-n", "apps", **options))
        return said[-1]

    assert "Nothing was found in namespace apps that blocks" in run("doctor", "--detailed-exitcode").out
    assert "Not run" not in said[-1].out
    assert "list -n apps" in run("status", code=1).words
    [apply] = commands_in(run("status", "--target", "app=2.0.0").out)
    both.user.write("targets.yaml", {"releases": [{"name": "app", "version": "2.0.0"}]})
    assert run("plan", "-f", "targets.yaml", "-o", "json").findings() == []
    said.append(tenant.call("sh", "-c", f"{apply} --yes --settle 0s"))
    assert both.deployed()[0] == "2.0.0"

    run("undo", *GO)
    assert both.deployed()[0] == "1.0.0"
    run("hook", "--target", "app=2.0.0", "--settle", "0s", "--deadline", "1m")
    assert both.deployed()[0] == "2.0.0"

    both.abandon(app(3))
    assert run("doctor", *NOW, "--detailed-exitcode", "-o", "json", code=2).finding("helm-pending")["subject"] == \
        "apps/app"
    said.pop()  # The JSON names every check.
    run("repair", *NOW, *GO)

    assert both.deployed()[0] == "2.0.0" and both.image().endswith(":v2.0.0")
    assert statuses_of(both, OTHER, "app") == STUCK
    assert [word for each in said for word in ("rancher", "cattle", OTHER) if word in each.words.lower()] == []
    tenant.call("helm", "upgrade", "app", both.file_of(app(3)), "-n", "apps")


def test_the_plugin_stays_in_helms_namespace(both, tenant):
    install_plugin(both)
    add_release(both, OTHER, "hooked", *STUCK)
    repair = ("helm", "reconcile", "repair", "hooked", *NOW, *GO)
    assert "no release hooked in namespace apps" in both.user.call(*repair, "-n", "apps", code=3).words

    add_release(both, "apps", "hooked", *STUCK)
    listed = tenant.call("helm", "reconcile", "list", "-n", "apps", "--stuck", *NOW, "-o", "json")
    [release] = listed.json["releases"]
    assert release["next"].startswith("helm reconcile repair apps/hooked -n apps")
    tenant.call("sh", "-c", release["next"] + " --yes")
    assert statuses_of(both, "apps", "hooked")[-1] == "deployed"
    assert statuses_of(both, OTHER, "hooked") == STUCK

    # Helm hides an -n that names the context's own namespace.
    tenant.set_namespace("apps")
    both.repository.publish(pack("model", "2.0.0", []))
    [apply] = commands_in(tenant.call("helm", "reconcile", "status", "--target", "model=2.0.0", "-n", "apps").out)
    tenant.call("sh", "-c", apply + " --yes")
    assert both.deployed("model")[0] == "2.0.0"


def test_without_n_the_contexts_namespace_is_taken_if_all_are_forbidden(stage, tenant):
    add_release(stage, "apps", "web", *STUCK)
    add_release(stage, OTHER, "web", *STUCK)
    for command in ("repair", "undo", "doctor"):
        assert "add -n NAMESPACE" in tenant.run(command, code=1).words
    no_targets = tenant.run("status", code=1).words
    assert "list -A" in no_targets and "Rancher" not in no_targets

    tenant.set_namespace("apps")
    for command in (["doctor"], ["undo"], ["repair", "web", *NOW, *GO]):
        assert "Looking only in namespace apps" in tenant.run(*command).err
    assert statuses_of(stage, "apps", "web")[-1] == "deployed"

    # The variable alone limits nothing.
    stage.run("repair", *NOW, *GO, env={"HELM_NAMESPACE": "apps"})
    assert statuses_of(stage, OTHER, "web")[-1] == "deployed"


def test_bad_input_names_its_cause_and_changes_nothing(stage, tenant):
    add_release(stage, OTHER, "web", *STUCK)
    stage.user.write("other.yaml", {"releases": [{"name": "web", "namespace": OTHER, "version": "2.0.0"}]})
    before = stage.snapshot()
    outside = f"{OTHER}/web is not in namespace apps"
    for who, arguments, cause, step in [
            (stage, ["repair", f"{OTHER}/web", "-n", "apps", *NOW, *GO], outside, "leave out -n"),
            (stage, ["apply", "--target", f"{OTHER}/web=2.0.0", "-n", "apps", *GO], outside, "leave out -n"),
            (stage, ["apply", "-f", "other.yaml", "-n", "apps", *GO], outside, "--only"),
            (stage, ["undo", "--only", f"{OTHER}/web", "-n", "apps", *GO], outside, "leave out -n"),
            (stage, ["repair", "-n", "Apps"], "is not a namespace's name", "lower-case"),
            (stage, ["doctor", "-n", "aps"], "there is no namespace aps", "Correct the name"),
            (stage, ["list", "--kube-context", "tset"], 'named "tset" (it has: test)', "--kube-context"),
            *((tenant, [*words, "-n", OTHER], f'in the namespace "{OTHER}"', f"`edit` in {OTHER}")
              for words in (["list"], ["doctor"], ["undo"], ["repair", "web"], ["plan", "--target", "web=2.0.0"]))]:
        error = who.ask(*arguments, code=1).json["error"]
        assert cause in error["message"] and step in error["fix"], arguments
    assert stage.snapshot() == before


def test_another_teams_run_does_not_hide_the_last_apply(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    add_release(stage, OTHER, "web", *STUCK)
    assert stage.ask("apply", "--target", "app=2.0.0", "-n", "apps", *GO).findings() == []
    stage.run("repair", "-n", OTHER, *NOW, *GO)

    assert stage.ask("undo", "--dry-run").actions() == []
    assert "rollback" in stage.ask("undo", "--only", "app", "--dry-run").actions()
    stage.run("undo", "-n", "apps", *GO)
    assert stage.deployed()[0] == "1.0.0"


def test_beside_a_rancher_the_writer_is_unknown(stage, tenant):
    run_rancher(stage)
    provide_kind(stage.api, "Operation", "catalog.cattle.io", "v1")
    add_release(stage, "apps", "web", *STUCK)
    assert tenant.ask("repair", "-n", "apps", *GO, code=4).findings("blocker") == ["helm-pending"]
    assert tenant.ask("status", "--target", "web=1.0.0", "-n", "apps").findings() == ["helm-pending", "check-not-run"]
    # Its Helm may still run, which alone is only a note.
    assert "could not be made" in tenant.run("doctor", "-n", "apps", "--detailed-exitcode", code=2).out

    assert tenant.ask("repair", "-n", "apps", *NOW, *GO).findings() == ["helm-pending", "check-not-run"]
    assert statuses_of(stage, "apps", "web")[-1] == "deployed"
    assert list(stage.ask("status", "-n", "cattle-system").states()) == ["rancher-webhook"]


def test_doctor_looks_only_in_the_namespace(stage):
    troubles.api_service(stage, "metrics")
    add_release(stage, OTHER, "web", *STUCK)
    assert stage.ask("doctor", "-n", "apps", *NOW, "--detailed-exitcode").findings() == []
    assert "Not run: api-services: it is about the whole cluster" in stage.run("doctor", "-n", "apps", "-v").out
    assert stage.ask("doctor", "-n", OTHER, *NOW).findings() == ["helm-pending"]
