"""Finding the cluster, being let in, and reading Helm's records."""

import base64
import json
import select
import socket
import time

import pytest

from harness.basics import free_port
from harness.charts import app, pack
from harness.server import Server
from ways import APP_2

PLUGIN = """#!/bin/sh
printf '%s' "$KUBERNETES_EXEC_INFO" >"$HOME/exec-info"
printf '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential",'
printf '"status":{"token":"%s%s"}}' "$1" "$REST"
"""


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


def prepare(stage):
    stage.install(pack("app", "1.0.0", []))
    stage.repository.publish(pack("app", "2.0.0", []))


def upgrade(stage, *flags, **env):
    """Both the tool and the Helm that it starts have to get in."""
    stage.run("apply", "--yes", *APP_2, *flags, env=env)
    assert stage.deployed()[0] == "2.0.0"


def test_merged_files_with_relative_paths(both):
    prepare(both)
    plane, user = both.plane, both.user
    certificate, key = plane.authority.issue("operator", "system:masters")
    user.write("a/ca.crt", plane.authority.certificate.read_text())
    user.write("b/me.crt", certificate.read_text())
    whole = plane.config({"certificate-authority": "ca.crt"},
                         {"client-certificate": "me.crt", "client-key-data": inline(key)})
    decoy = plane.config({"server": "https://127.0.0.1:1"}) | {"current-context": "decoy"}
    user.write("a/config", {key: whole[key] for key in ("clusters", "current-context")})
    user.write("b/config", decoy | {"users": whole["users"]})
    upgrade(both, KUBECONFIG="a/config:absent::b/config")


def test_an_exec_plugin(both):
    prepare(both)
    token = both.plane.tokens["admin"]
    both.user.write(".kube/login", PLUGIN, mode=0o755)
    both.user.write(".kube/config", both.plane.config(
        {"certificate-authority-data": inline(both.plane.authority.certificate)},
        {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "./login",
                  "args": [token[:9]], "env": [{"name": "REST", "value": token[9:]}],
                  "interactiveMode": "Never", "provideClusterInfo": True}}))
    both.run("status", *APP_2, env={"KUBECONFIG": ""})
    info = json.loads((both.user.home / "exec-info").read_text())
    assert info["spec"]["cluster"]["server"] == both.plane.server
    upgrade(both, KUBECONFIG="")


@pytest.mark.parametrize("expiry, is_renewed", [("2001-01-01T00:00:00Z", True), ("2201-01-01T00:00:00Z", False)])
def test_an_exec_credential_is_renewed_when_it_expires(stage, expiry, is_renewed):
    """The server still accepts the first token, so no 401 prompts the second."""
    for name, time_ in (("first", expiry), ("second", "2201-01-01T00:00:00Z")):
        stage.user.write(name, {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {
            "token": stage.plane.tokens["admin" if name == "first" else "guest"], "expirationTimestamp": time_}})
    plugin = stage.user.write("login", "#!/bin/sh\necho >>runs\ncat first\ncp second first\n", mode=0o755)
    config = stage.user.write("config", stage.plane.config(user={"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": str(plugin), "interactiveMode": "Never"}}))
    run = stage.run("status", *APP_2, "--kubeconfig", config, code=1 if is_renewed else 0)
    assert ('User "guest"' in run.words) == is_renewed
    assert (stage.user.home / "runs").read_text().count("\n") == 1 + is_renewed


def tunnel(request):
    with socket.create_connection(("127.0.0.1", int(request.path.rpartition(":")[2]))) as upstream:
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        request.close_connection = True
        other = {request.connection: upstream, upstream: request.connection}
        while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
            other[source].sendall(data)
    return True


def test_proxy_url_and_tls_server_name(stage):
    prepare(stage)
    with Server() as proxy:
        proxy.intercept = tunnel
        # Only the proxy can reach this name, and the certificate is for another.
        cluster = {"server": f"https://cluster.invalid:{stage.plane.port}", "proxy-url": proxy.url,
                   "certificate-authority": str(stage.plane.authority.certificate)}
        config = stage.user.write("config", stage.plane.config(cluster))
        assert "certificate" in stage.run("status", *APP_2, "--kubeconfig", config, code=1).words
        stage.user.write("config", stage.plane.config(cluster | {"tls-server-name": "api.test"}))
        upgrade(stage, "--kubeconfig", config)
    assert set(proxy.paths()) == {f"cluster.invalid:{stage.plane.port}"}


def test_helm_variables_are_honoured_or_refused(both):
    prepare(both)
    plane = both.plane
    wrong = both.user.write("wrong", plane.config({"server": "https://127.0.0.1:1"}, {"token": "no"}))
    env = {"KUBECONFIG": wrong, "HELM_KUBEAPISERVER": plane.server, "HELM_NAMESPACE": "default",
           "HELM_KUBETOKEN": plane.tokens["admin"], "HELM_KUBECAFILE": plane.authority.certificate}

    assert 'User "guest"' in both.run("status", *APP_2, code=1,
                                      env=env | {"HELM_KUBEASUSER": "guest"}).words
    assert "HELM_KUBENEW" in both.run("status", *APP_2, code=1, env={"HELM_KUBENEW": "1"}).words
    assert "cannot pass" in both.run("plan", *APP_2, "-o", "script", code=1, env=env).words
    upgrade(both, **env)


def test_helm_stays_on_the_cluster_that_was_read(both):
    prepare(both)
    config = both.user.write("config", both.plane.config())
    # Someone switches the context while the tool runs.
    helm = both.user.write("switching-helm", '#!/bin/sh\necho "{}" >config\nexec helm "$@"\n', 0o755)
    upgrade(both, "--helm", helm, "--kube-context", "test", KUBECONFIG=config, HELM_KUBECONTEXT="no")
    assert config.read_text() == "{}\n"


def test_releases_in_config_maps(both):
    both.user.env["HELM_DRIVER"] = "configmap"
    both.install(app(1))
    both.repository.publish(app(2))
    assert both.ask("apply", "--yes", *APP_2).states() == {"app": "current"}
    assert "sh.helm.release.v1.app.v2" in both.config_maps()
    assert both.ask("status", *APP_2, env={"HELM_DRIVER": ""}).states() == {"app": "missing"}
    both.run("status", *APP_2, env={"HELM_DRIVER": "sql"}, code=1)


def test_a_long_history_is_read_page_by_page(stage, proxy):
    prepare(stage)
    record = stage.api.get(stage.record_path("app", 1))
    stage.forge_status("app", 1, "superseded")
    # By name, the newest of these comes last, on the second page.
    for number in [*range(2, 520), 999]:
        labels = record["metadata"]["labels"] | {
            "version": str(number), "status": "deployed" if number == 999 else "superseded"}
        stage.api.send("POST", "/api/v1/namespaces/apps/secrets", record | {"metadata": {
            "name": f"sh.helm.release.v1.app.v{number}", "labels": labels}})
    [release] = stage.ask("status", *APP_2).json["releases"]
    assert (release["revision"], release["state"]) == (999, "behind")

    def is_later_page(call):
        return "continue=" in call.query

    expired = proxy.fail(is_later_page, status=410)
    assert stage.ask("status", *APP_2, "--kubeconfig", proxy.kubeconfig).json["releases"] == [release]
    assert expired.spoilt == 1
    expired = proxy.fail(is_later_page, times=100, status=410)
    stage.run("status", *APP_2, "--kubeconfig", proxy.kubeconfig, code=1)
    assert expired.spoilt == 4


def test_a_page_that_is_too_large_is_asked_for_in_smaller_ones(stage, proxy):
    stage.install(pack("app", "1.0.0", []))
    stage.install(pack("other", "1.0.0", []))
    for number in range(15):
        stage.api.send("POST", "/api/v1/namespaces/apps/secrets", {
            "metadata": {"name": f"a-copy-{number}", "labels": {"owner": "helm", "name": "app", "status": "deployed"}},
            "stringData": {"release": "x" * 1_000_000}})
    run = stage.ask("status", "--target", "apps/app=1.0.0", "--target", "apps/other=1.0.0",
                    "--kubeconfig", proxy.kubeconfig)
    assert run.states() == {"app": "current", "other": "current"}
    assert any(call.query.startswith("limit=5&") and "continue=" in call.query for call in proxy.log)


def test_a_list_that_starts_again_gives_no_object_twice(stage, proxy):
    prepare(stage)
    record = stage.api.get(stage.record_path("app", 1))
    pages = iter([(200, [record], "next"), (410, [], ""), (200, [record], "")])

    def answer(request):
        if not request.path.split("&continue")[0].endswith("helm%2Cname%3Dapp") or not (page := next(pages, None)):
            return proxy.relay(request)
        return request.answer(page[0], json.dumps(
            {"kind": "SecretList", "metadata": {"continue": page[2]}, "items": page[1]}).encode())

    proxy.intercept = answer
    assert stage.ask("status", *APP_2, "--kubeconfig", proxy.kubeconfig).states() == {"app": "behind"}
    assert next(pages, None) is None
    # The list of deployed records has given it. A second revision 1 would be fetched by its name.
    assert stage.record_path("app", 1) not in [call.path for call in proxy.log]


@pytest.mark.parametrize("token, complaint", [
    ("wrong", "does not accept our credentials (HTTP 401)"),
    ("guest", 'User "guest" cannot list resource "secrets"')])
def test_being_refused_is_not_a_missing_release(stage, token, complaint):
    config = stage.plane.config(user={"token": stage.plane.tokens.get(token, token)})
    run = stage.ask("status", *APP_2, "--kubeconfig", stage.user.write("config", config), code=1)
    assert complaint in run.json["error"]["message"]
    assert run.json["error"]["kind"] == "access" and "releases" not in run.json


def test_the_answer_to_a_write_is_read_whole_when_the_server_then_hangs_up(stage):
    # The server hangs up on a stranger. That races with its answer to doctor's access review, which is not sent twice.
    for _ in range(20):
        assert "does not accept our credentials" in stage.run("doctor", env={"HELM_KUBETOKEN": "wrong"}, code=1).words


@pytest.mark.parametrize("answer, complaint", [
    (lambda r: r.answer(429, b"{}", {"Retry-After": "0"}), "overloaded"),
    (lambda r: r.answer(404), "does not answer as a Kubernetes API server"),
    (lambda r: r.answer(200, b"<html>"), "does not answer as a Kubernetes API server"),
    (lambda r: time.sleep(4), "did not answer for 1s"),
    (None, "cannot reach the cluster")])
def test_a_server_in_trouble_is_not_a_missing_release(user, answer, complaint):
    with Server() as server:
        server.intercept = answer
        url = server.url if answer else f"http://127.0.0.1:{free_port()}"
        run = user.run("status", *APP_2, *["--request-timeout", "1s"] * complaint.endswith("1s"), code=1,
                       env={"HELM_KUBEAPISERVER": url, "HELM_KUBETOKEN": "secret"})
    assert complaint in run.words and "Next:" in run.err
    assert {request.headers["Authorization"] for request in server.requests} == ({None} if answer else set())
