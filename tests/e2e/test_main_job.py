"""From a release candidate to the final build, by `apply` and by the script."""

import pytest

from harness.basics import tool
from harness.charts import FLEET, FLEET_RC, WEBHOOK, app, config_map, pack
from harness.server import Server
from ways import APP_2, INCIDENT, Asking, by_apply, each_way, run_script

URL = "https://rancher.example.test"


def files_holding(folder, text):
    return [path for path in folder.rglob("*")
            if path.is_file() and not path.is_symlink() and text.encode() in path.read_bytes()]


@each_way
def test_the_incident(both, reconcile):
    both.install_candidates("--set", f"apiServerURL={URL}")
    status = both.ask("status", *INCIDENT, "--detailed-exitcode", code=2)
    assert list(status.states().items()) == [
        ("fleet-crd", "behind"), ("fleet", "behind"), ("rancher-webhook", "behind")]
    assert status.json["releases"][1]["deployed"] == FLEET_RC
    assert status.findings() == ["rancher-skip-prerelease"] * 3

    reconcile(both, *INCIDENT)

    assert both.deployed("fleet-crd") == (FLEET, {})
    assert both.deployed("fleet") == (FLEET, {"apiServerURL": URL})
    assert both.deployed("rancher-webhook") == (WEBHOOK, {})
    assert both.image("fleet-controller", "cattle-fleet-system") == "example.test/fleet:v0.12.0"
    assert files_holding(both.user.home, URL) == []
    both.run("status", *INCIDENT, "--detailed-exitcode")

    before, _ = both.snapshot(), both.repository.requests.clear()
    again = both.ask("apply", *INCIDENT, "--yes", "--helm", "/no/helm/is/needed")
    assert (again.actions(), again.json["changed"]) == ([], False)
    assert (both.snapshot(), both.repository.requests) == (before, [])


@each_way
def test_the_real_stuck_pair(both, real_data, reconcile):
    history = real_data / "rancher-charts-history"
    values = {"apiServerURL": URL, "bootstrap": {"enabled": False}, "agentTLSMode": "strict"}
    both.helm("install", "fleet-crd", history / "fleet-crd-104.0.0+up0.10.0-rc.21.tgz")
    both.helm("install", "fleet", history / "fleet-104.0.0+up0.10.0-rc.21.tgz",
              "-f", both.user.write("values.json", values))
    both.helm("install", "rancher-webhook", history / "rancher-webhook-104.0.0+up0.5.0-rc14.tgz",
              "--set", "mcm.enabled=false")

    with Server(real_data / "rancher-charts") as server:
        arguments = ("-f", real_data / "targets/harvester-release-104.yaml", "--repo", server.url)
        reconcile(both, *arguments)
        by_apply(both, *arguments)

    assert both.deployed("fleet-crd") == ("104.0.0+up0.10.0", {})
    assert both.deployed("fleet") == ("104.0.0+up0.10.0", values)
    assert both.deployed("rancher-webhook") == ("104.0.0+up0.5.0", {"mcm": {"enabled": False}})
    assert both.image("fleet-controller", "cattle-fleet-system") == "rancher/fleet:v0.10.0"
    assert both.image("rancher-webhook", "cattle-system") == "rancher/rancher-webhook:v0.5.0"
    for release in ("fleet-crd", "fleet", "rancher-webhook"):
        assert both.history(release) == "1:superseded 2:deployed"


def test_a_plan_tells_what_would_change_and_changes_nothing(both):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"},
              "stringData": {"salt": "salt-{{ .Chart.Version }}"}}
    shown = config_map("shown", line="{{ .Chart.Version }} {{ .Values.password }}",
                       coded="{{ .Values.password | b64enc }}")
    both.install(app(1, secret, shown), "--set", "password=hunter2hunter2",
                 "--set", "image.repository=private.test/app")
    both.repository.publish(app(2, secret, shown))
    before = both.snapshot()

    plan = both.ask("plan", *APP_2, "--detailed-exitcode", code=2).json["releases"][0]
    text = both.run("apply", "--dry-run", "--diff", "-v", *APP_2, env={"HELM_DEBUG": "1"})

    assert both.snapshot() == before
    assert plan["sha256"] == app(2, secret, shown).digest
    assert [step["action"] for step in plan["steps"]] == ["pull", "get-values", "upgrade", "verify"]
    assert plan["changes"] == {
        "images": [{"from": "private.test/app:v1.0.0", "to": "private.test/app:v2.0.0"}],
        "added": ["ConfigMap only2"], "removed": ["ConfigMap only1"], "hooks": [],
        "changed": ["ConfigMap common", "ConfigMap shown", "Deployment app", "Secret login"]}
    assert '-  line: "***"\n+  line: "*** (changed)"\n' in text.out
    assert 'salt: "*** (changed)"' in text.out
    for hidden in ("hunter2", "aHVudGVy", "salt-"):
        assert hidden not in text.words


def test_one_refused_release_stops_them_all_and_every_blocker_is_listed(stage):
    stage.install_candidates()
    stage.repository.publish(pack("fleet", FLEET, ['{{ fail (print "no " .Values.word) }}']))
    stage.helm("upgrade", "fleet", f"fleet-{FLEET_RC}.tgz", "--set", "word=swordfish")
    before = stage.snapshot()

    run = stage.ask("apply", "--yes", *INCIDENT, "--target", "rancher-webhook=106.0.0+up0.7.1",
                    "--target", "apps/absent=1.0.0", code=3)

    assert run.findings("blocker") == ["render-failed", "release-missing", "chart-not-found"]
    assert "no ***" in run.finding("render-failed")["evidence"] and "swordfish" not in run.words
    assert run.json["error"]["kind"] == "refused"
    assert stage.snapshot() == before


@pytest.mark.parametrize("deployed, target, state", [
    ("2.0.0", "1.0.0", "ahead"), ("1.0.0+abc", "1.0.0+def", "unordered")])
def test_no_downgrade_unless_allowed(stage, deployed, target, state):
    stage.install(pack("app", deployed, []))
    stage.repository.publish(pack("app", target, []))
    arguments = ("--yes", "--target", f"apps/app={target}")

    assert stage.ask("apply", *arguments, code=3).states() == {"app": state}
    assert stage.history() == "1:deployed"
    next_command = stage.run("plan", *arguments[1:], "--allow-downgrade").out.rpartition("Next: ")[2]
    stage.user.call("sh", "-c", next_command.strip() + " --yes")
    assert stage.deployed() == (target, {})


def test_a_minimum_is_met_by_a_newer_release(stage):
    stage.install(app(2))
    file = stage.user.write("t.yaml", {"releases": [
        {"name": "app", "namespace": "apps", "version": "1.0.0", "policy": "minimum"}]})
    assert stage.ask("apply", "-f", file).states() == {"app": "current"}
    assert stage.history() == "1:deployed"


def test_no_record_is_pruned(both):
    both.install(pack("app", "1.0.0", []))
    both.repository.publish(pack("app", "2.0.0", []))
    both.run("apply", "--yes", *APP_2)
    both.run("apply", "--yes", *APP_2, "--reapply", env={"HELM_MAX_HISTORY": "1"})
    assert both.history() == "1:superseded 2:superseded 3:deployed"


@pytest.mark.parametrize("answer, code, version", [("yes\n", 0, "2.0.0"), ("\n", 1, "1.0.0")])
def test_apply_asks_once_and_names_the_cluster(stage, answer, code, version):
    stage.install(app(1))
    stage.repository.publish(app(2))
    assert "--yes" in stage.run("apply", *APP_2, stdin="yes\n", code=1).err

    asking = Asking(stage.user, *APP_2)
    run = asking.answer(answer, code)

    assert asking.asked.splitlines() == [
        "In short:", "app  1.0.0 -> 2.0.0 (deletes 1 object)", "",
        f"Change 1 release on {stage.plane.server} (context test)? [y/N] "]
    assert "[y/N]" not in run.err
    assert stage.deployed()[0] == version


def test_a_chart_that_changes_after_the_plan_is_not_installed(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    asking = Asking(stage.user, *APP_2)
    next(stage.user.cache.glob("archives/*")).write_bytes(app(3).archive)
    assert "has changed or gone since it was verified" in asking.answer(code=3).words
    assert stage.history() == "1:deployed"


def test_the_script_stops_at_the_first_error(both):
    both.install_candidates()
    script = both.run("plan", *INCIDENT, "-o", "script", "--timeout", "2s").out
    path = f"/charts/rancher-webhook-{WEBHOOK}.tgz"
    good, before = both.repository.files[path], both.snapshot()

    both.repository.files[path] = app(1).archive
    assert "SHA-256" in run_script(both, script, code=1).err
    assert both.snapshot() == before

    both.repository.files[path] = good
    both.kubelet.hold("fleet:v0.12.0")
    run_script(both, script, code=1)
    assert both.history("fleet") == "1:deployed 2:failed"
    assert both.history("rancher-webhook") == "1:deployed"

    before = both.snapshot()
    assert "Make a new plan" in run_script(both, script, code=1).err
    assert both.snapshot() == before


def test_the_script_uses_the_helm_that_planned_it(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    script = stage.run("plan", *APP_2, "-o", "script", env={"HELM_BIN": tool("helm4")}).out
    (stage.user.home / "bin/helm").unlink()
    run_script(stage, script)
    assert stage.deployed()[0] == "2.0.0"


def test_a_refused_plan_prints_no_script(stage):
    stage.install(app(1))
    stage.repository.publish(app(1))
    assert stage.run("plan", *APP_2, "-o", "script", code=3).out == ""


def test_outside_text_stays_text_in_the_script(stage):
    nasty = "a b'$(touch pwned)`touch pwned`\";\n touch pwned #"
    stage.install(app(1))
    stage.repository.publish(app(2))
    folder = stage.repository.copy_to(stage.user.home / ("charts " + nasty))
    config = stage.user.write("config " + nasty, stage.plane.config(name=nasty))

    script = stage.run("plan", *APP_2, "-o", "script", "--repo", folder, "--kubeconfig", config,
                       "--cache-dir", "cache " + nasty).out
    run_script(stage, script, KUBECONFIG="/nowhere", HELM_KUBEAPISERVER="https://127.0.0.1:1")

    assert stage.deployed()[0] == "2.0.0"
    assert not (stage.user.home / "pwned").exists()


def test_no_script_steers_the_terminal(stage):
    stage.install(app(1))
    stage.repository.publish(app(2))
    config = stage.user.write("config", stage.plane.config(name="a\x1b[2J"))
    run = stage.run("plan", *APP_2, "-o", "script", "--kubeconfig", config, code=3)
    assert run.out == "" and "control character" in run.words


@pytest.mark.parametrize("form", ["table", "json", "yaml"])
def test_a_saved_listing_stands_in_for_the_cluster(both, form):
    both.install(app(1), "--set", "whose=mine")
    both.repository.publish(app(2))
    listing = both.user.call(tool(both.helm_name), "list", "-A", "-o", form).out
    no_cluster = {"KUBECONFIG": "/nowhere", "PATH": "/nowhere"}

    status = both.ask("status", *APP_2, "--from-list", "-", stdin=listing, env=no_cluster)
    script = both.run("plan", *APP_2, "--from-list", "-", "-o", "script", stdin=listing,
                      env=no_cluster).out

    assert status.states() == {"app": "behind"}
    assert "hides pending releases" in status.finding("check-not-run")["message"]
    run_script(both, script)
    assert both.deployed() == ("2.0.0", {"whose": "mine"})


def test_without_a_usable_helm_nothing_starts(stage):
    stage.install(app(1))
    old = stage.user.write("old-helm", "#!/bin/sh\necho v3.13.3+gabc\n", mode=0o755)
    assert "helm is not on the PATH" in stage.run("plan", *APP_2, env={"PATH": "/x"}, code=1).words
    assert "Helm 3.13, which is not supported" in stage.run(
        "apply", "--yes", *APP_2, env={"HELM_BIN": old}, code=1).words
    assert stage.repository.requests == []


def test_success_is_observed_and_not_taken_from_helm(stage):
    stage.install(app(1), "--set", "whose=mine")
    stage.repository.publish(app(2))

    run = stage.run("apply", "--yes", *APP_2, "--helm", stage.helm_that("exit 0"), code=1)
    assert "recorded no new revision" in run.words
    run = stage.run("apply", "--yes", *APP_2, "--helm", stage.helm_that("exec </dev/null"), code=5)
    assert "its values are not what they were" in run.words
