"""A signal before the first change: the run stops, and blames nothing that it was waiting for."""

import signal

import pytest

from harness.basics import wait_until
from harness.charts import app
from harness.processes import children_of, is_running
from harness.server import Server
from harness.user import finish
from ways import APP_2


def assert_only_stopped(process):
    error = finish(process, 1).json["error"]
    assert error["kind"] == "interrupted" and error["message"].endswith("stopped by a signal")
    assert error["fix"] == "" and "cannot" not in error["message"]


@pytest.mark.parametrize("line", [
    "status --target apps/app=2.0.0",
    "doctor",
    "list -A",
    "fetch --target apps/app=2.0.0 --repo http://{}",
    "fetch --target apps/app=2.0.0 --repo git+http://{}/charts",
    "fetch --target apps/app=2.0.0 --repo oci://{}/charts --plain-http",
    "fetch -f http://{}/targets.yaml",
], ids="status doctor list index git registry targets".split())
def test_while_a_server_is_silent(user, line):
    with Server() as server:
        server.intercept = lambda request: True
        process = user.start(*line.format(server.url.removeprefix("http://")).split(), "-o", "json",
                             env={"HELM_KUBEAPISERVER": server.url})
        wait_until(lambda: server.requests, "a request")
        process.send_signal(signal.SIGTERM)
        assert_only_stopped(process)


def test_while_a_login_program_runs(stage):
    plugin = stage.user.write("login", "#!/bin/sh\ntouch begun\nexec sleep 60\n", mode=0o755)
    config = stage.user.write("config", stage.plane.config(user={"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": str(plugin), "interactiveMode": "Never"}}))
    process = stage.user.start("status", *APP_2, "--kubeconfig", config, "-o", "json")
    wait_until((stage.user.home / "begun").exists, "the login program")
    process.send_signal(signal.SIGTERM)
    assert_only_stopped(process)


def test_while_charts_are_fetched(stage):
    stage.install(app(1))
    stage.repository.intercept = lambda request: process.send_signal(signal.SIGINT) or True
    process = stage.user.start("apply", "--yes", *APP_2, "-o", "json")
    assert_only_stopped(process)
    assert stage.history() == "1:deployed"


def test_while_helm_rehearses(both, proxy):
    both.install(app(1))
    both.repository.publish(app(2))

    def hold_helms_discovery(request):
        if "APIGroupDiscoveryList" not in request.headers.get("Accept", ""):
            return proxy.relay(request)
        held.append(request)
        return True

    held = []
    proxy.intercept = hold_helms_discovery
    process = both.user.start("apply", "--yes", *APP_2, "--kubeconfig", proxy.kubeconfig, "-o", "json")
    wait_until(lambda: held and children_of(process.pid), "the rehearsal")
    [helm] = children_of(process.pid)
    process.send_signal(signal.SIGTERM)
    assert_only_stopped(process)
    wait_until(lambda: not is_running(helm), "the end of Helm")
    assert both.history() == "1:deployed"
