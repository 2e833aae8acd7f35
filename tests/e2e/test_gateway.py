"""Through the gateway, all works that works with plain Helm, and only our own Helm gets through."""

import os
import pty
import socket
import tarfile
import time

import pytest

from attempts import APPS, CLAIMS, HELD, MIGRATE, assert_runs, install_with_helm3
from harness.basics import AS_ROOT, PROGRAM, tool, wait_until
from harness.charts import annotated, app, claim, config_map, pack
from harness.gateway import held_helm
from harness.processes import is_running
from harness.proxy import calls
from harness.stage import WEBHOOKS
from harness.user import finish
from ways import NOW

AS_NOBODY = [*AS_ROOT, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
REHEARSAL, REAL_RUN = "*--no-hooks*", "*--labels*"


def line(stage, chart, *flags):
    return ("upgrade", "--install", "app", stage.file_of(chart), "-n", "apps", *flags)


@pytest.mark.parametrize("helm", [REHEARSAL, REAL_RUN], ids=["rehearsal", "real-run"])
def test_another_user_cannot_use_the_gateway(both, helm):
    both.install(app(1))
    with held_helm(both, helm, *line(both, app(2))) as gateway:
        assert gateway.status_of("GET", f"{APPS}/secrets") == 200
        for method, path in (("GET", "/version"), ("GET", f"{APPS}/secrets"), ("DELETE", f"{APPS}/configmaps/common")):
            assert gateway.status_of(method, path, token="", through=AS_NOBODY) == 401
        assert "Permission denied" in both.user.call(*AS_NOBODY, "cat", f"/proc/{gateway.helm}/fd/3", code=1).err
        assert gateway.token not in both.user.call(*AS_NOBODY, "cat", f"/proc/{gateway.helm}/cmdline").out
    assert_runs(both, 2)


def test_many_objects_need_few_open_files(both):
    """A connection for each object would pass this limit."""
    def chart(number):
        return pack("app", f"{number}.0.0", [config_map(f"map{each}", of=str(number)) for each in range(120)])

    both.install(chart(1))
    limited = ("prlimit", "--nofile=100", PROGRAM)
    both.user.call(*limited, *line(both, chart(2), "--wait"))
    assert [each["of"] for each in both.config_maps().values()] == ["2"] * 120
    both.forge_status("app", 1, "deployed"), both.forge_status("app", 2, "pending-upgrade")
    both.user.call(*limited, "repair", "app", "--yes", *NOW)
    assert [each["of"] for each in both.config_maps().values()] == ["1"] * 120


def test_a_short_timeout_does_not_bound_the_rehearsal(both):
    both.install(app(1))
    slow = both.user.write(
        "slow", f'#!/bin/sh\ncase "$*" in {REHEARSAL}) sleep 2.5; : >slept; esac\nexec helm "$@"\n', 0o755)
    both.run(*line(both, app(2), "--timeout", "1s", "--helm", slow))
    assert (both.user.home / "slept").exists()
    assert_runs(both, 2)


def test_a_timeout_of_zero_is_no_limit(both):
    both.install(app(1))
    both.kubelet.hold(HELD)
    run = both.user.start("upgrade", "app", both.file_of(app(2, MIGRATE)), "-n", "apps", "--timeout", "0")
    both.await_stuck_pod(HELD)
    time.sleep(2)
    both.kubelet.release()
    finish(run, 0)
    assert both.deployed()[0] == "2.0.0"


def test_helms_cache_is_removed_and_not_needed(both):
    both.run(*line(both, app(1)))
    assert not list((both.user.home / "tmp").iterdir()) and not (both.user.home / ".kube/cache/discovery").exists()
    both.run(*line(both, app(2)), env={"TMPDIR": "/no/such/folder"})
    assert_runs(both, 2)


def test_an_overloaded_server(both, proxy):
    both.install(app(1))
    rules = [proxy.fail(choose, times=6, status=429) for choose in (
        calls("GET", "/configmaps/common"), calls("PATCH", "/configmaps/common"),
        lambda call: call.method == "PATCH" and "dryRun" in call.query and call.path.endswith("/deployments/app"))]
    both.run(*line(both, app(2), "--kubeconfig", proxy.kubeconfig))
    assert_runs(both, 2)
    assert [each.spoilt for each in rules] == [6] * 3


def test_a_slow_webhook_that_may_be_ignored(both):
    """Each renewal of the Lease takes longer than a read may, and so does the write of an object."""
    both.install(app(1))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        both.api.send("POST", WEBHOOKS, {"metadata": {"name": "slow"}, "webhooks": [{
            "name": "slow.example.test", "failurePolicy": "Ignore", "timeoutSeconds": 6, "sideEffects": "None",
            "admissionReviewVersions": ["v1"], "clientConfig": {"url": f"https://127.0.0.1:{silent.getsockname()[1]}"},
            "matchConditions": [{"name": "ours", "expression": "request.name in ['helm-reconcile.app', 'common']"}],
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["UPDATE"],
                       "resources": ["leases", "configmaps"]}]}]})
        both.run(*line(both, app(2)))
        silent.settimeout(0)
        silent.accept()[0].close()  # The API server has called it.
    assert_runs(both, 2)


def test_a_login_that_needs_the_terminal_is_asked_for_once(both):
    both.install(app(1))
    login = both.user.write("login", """#!/bin/sh
        [ -t 0 ] && read -r token && echo >>logins || exit 1
        echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",'
        echo '"status": {"token": "'"$token"'"}}'
        """, 0o755)
    config = both.plane.config(user={"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": str(login), "interactiveMode": "Always"}})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, both.plane.tokens["admin"].encode() + b"\n")
    finish(both.user.start(*line(both, app(2), "--wait", "--kubeconfig", both.user.write("asking", config)),
                           stdin=terminal))
    os.close(keyboard), os.close(terminal)
    assert_runs(both, 2)
    assert (both.user.home / "logins").read_text() == "\n"


def test_what_helm_3_has_made_is_taken_over(both):
    def chart(number):
        return app(number, annotated(config_map("kept", of=str(number)), resource_policy="keep"))

    for how in ("upgrade", "install"):
        install_with_helm3(both, chart(1))
        if how == "install":
            both.user.call(tool("helm3"), "uninstall", "app", "-n", "apps")
        both.run(*line(both, chart(2), *["--server-side=true"] * (both.helm_name == "helm4")))
        assert both.config_maps()["kept"] == {"of": "2"} and both.deployed()[0] == "2.0.0"
        both.helm("uninstall", "app")
        both.api.send("DELETE", f"{APPS}/configmaps/kept")


def test_one_list_tells_which_new_objects_exist(stage, proxy):
    stage.create(config_map("map5"))
    words = line(stage, pack("app", "1.0.0", [config_map(f"map{number}") for number in range(8)]), "--dry-run")
    assert "map5" in stage.run(*words, code=3).words
    stage.run(*words, "--take-ownership", "--kubeconfig", proxy.kubeconfig)
    paths = [call.path for call in proxy.log if call.method == "GET"]
    assert paths.index(f"{APPS}/configmaps") < paths.index(f"{APPS}/configmaps/map1")


def test_only_an_apply_that_changes_nothing_is_left_out(stage, proxy):
    def chart(number, *more):
        return app(number, config_map("same", key="set"), config_map("edited", key="set"), *more)

    def patched():
        return {call.path.rpartition("/")[2] for call in proxy.log if call.is_write and call.method == "PATCH"}

    stage.install(chart(1))
    helm = stage.helm_that("""kubectl -n apps patch configmap edited --type merge -p '{"data": null}'""")
    stage.run(*line(stage, chart(2), "--helm", helm, "--kubeconfig", proxy.kubeconfig))
    assert {"edited", "common"} <= patched() and "same" not in patched()
    assert stage.config_maps()["edited"] == {"key": "set"}
    # A hook may change what the server makes of a write.
    stage.run(*line(stage, chart(2, annotated(config_map("hook"), hook="pre-upgrade")), "--kubeconfig",
                    proxy.kubeconfig))
    assert "same" in patched()


@pytest.mark.parametrize("made", [
    config_map("odd") | {"typo": 1}, {"apiVersion": "v1", "kind": "List", "items": [config_map("odd") | {"typo": 1}]},
    {"kind": "ConfigMap", "metadata": {"name": "odd"}}], ids=["field", "field-in-a-list", "no-api"])
def test_objects_are_validated_as_by_helm(both, made):
    """Although the rehearsal mostly turns Helm's own validation off."""
    words = line(both, pack("app", "1.0.0", [made]))
    code = both.run(*words, "--dry-run", code=None).code
    assert code == (0 if both.user.call("helm", *words, code=None).code == 0 else 3)


def test_a_rehearsal_that_ignores_sigterm_is_killed(stage):
    deaf = stage.user.write("deaf-helm", f"""#!/bin/sh
        case "$*" in {REHEARSAL}) trap '' TERM; echo $$ >id; mv id process; exec sleep 60; esac
        exec helm "$@"
        """, 0o755)
    process = stage.user.start(*line(stage, app(1), "--helm", deaf))
    wait_until((stage.user.home / "process").exists, "the rehearsal")
    process.terminate()
    assert finish(process, None, timeout=20).code != 0
    assert not is_running(int((stage.user.home / "process").read_text()))


@pytest.mark.parametrize("chart", ["app", "app-2.0.0.tgz"], ids=["folder", "archive"])
def test_a_run_deploys_what_it_was_given_when_it_started(both, chart):
    user, home = both.user, both.user.home
    both.install(app(1, claim("data")))
    with tarfile.open(both.file_of(app(2, claim("data")))) as archive:
        archive.extractall(home)
    user.write("app/.helmignore", "ignored.yaml"), user.write("app/templates/ignored.yaml", config_map("ignored"))
    user.write("values.yaml", "file: first"), user.write("text", "first")
    both.repository.files |= {"/values.yaml": b"url: first", "/text": b"first"}
    url = both.repository.url

    with held_helm(both, REHEARSAL, "upgrade", "app", chart, "-n", "apps", "-f", f"values.yaml,{url}/values.yaml",
                   "--set-file", f"text=text,fetched={url}/text"):
        (home / "app/templates/3.yaml").unlink(), both.file_of(app(2))
        user.write("values.yaml", "file: second"), user.write("text", "second")
        both.repository.files |= {"/values.yaml": b"url: second", "/text": b"second"}

    assert both.deployed() == ("2.0.0", dict.fromkeys(("file", "url", "text", "fetched"), "first"))
    assert "PersistentVolumeClaim" in both.records()[-1]["manifest"] and both.api.names(CLAIMS) == {"data"}
    assert sorted(both.repository.paths()) == ["/text", "/values.yaml"] and "ignored" not in both.config_maps()
    assert list((home / "tmp").iterdir()) == []


def test_a_folder_with_two_versions_of_one_subchart(both):
    """`helm package` would mix them up."""
    versions = {"old": "1.0.0", "new": "2.0.0"}
    both.user.write("app/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": [
        {"name": "part", "alias": alias, "version": version} for alias, version in versions.items()]})
    (folder := both.user.home / "app/charts").mkdir()
    for version in versions.values():
        part = pack("part", version, [config_map("{{ .Chart.Name }}", of=version)])
        (folder / part.file).write_bytes(part.archive)
    both.run("upgrade", "--install", "app", "./app", "-n", "apps")
    assert both.config_maps() == {alias: {"of": version} for alias, version in versions.items()}
