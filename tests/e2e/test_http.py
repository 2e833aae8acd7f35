"""Repositories as they are in the field."""

import base64
import socket
import sys
import time

import pytest

from harness.basics import AS_ROOT, PROGRAM, tool
from harness.charts import FLEET, app, fleet
from harness.server import Server, tls_context
from harness.user import finish
from ways import APP_2

LOGIN = "Basic " + base64.b64encode(b"me:s3cret pass").decode()


def test_an_unchanged_index_is_not_sent_again(user, repository):
    repository.publish(app(2))
    user.run("fetch", *APP_2)
    user.run("fetch", *APP_2)
    assert [(each.path, each.status) for each in repository.requests] == [
        ("/index.yaml", 200), ("/charts/app-2.0.0.tgz", 200), ("/index.yaml", 304)]


def test_a_date_serves_where_there_is_no_etag(user, repository):
    repository.publish(app(2))
    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    repository.intercept = lambda request: (
        request.answer(304) if request.headers["If-Modified-Since"] == date
        else request.answer(200, repository.files["/index.yaml"], {"Last-Modified": date}))
    assert [user.run("versions", "app").out for _ in range(2)] == ["2.0.0\n"] * 2
    assert [each.status for each in repository.requests] == [200, 304]


@pytest.mark.parametrize("listed", ["+", "%2B"])
@pytest.mark.parametrize("accepted", ["+", "%2B"])
def test_either_spelling_of_a_plus(user, repository, listed, accepted):
    chart = fleet(FLEET)
    repository.publish(chart, urls=["charts/" + chart.file.replace("+", listed)])
    repository.intercept = lambda request: (
        request.path.endswith("tgz") and accepted not in request.path and request.answer(404))
    assert chart.digest in user.run("fetch", "--target", f"fleet={FLEET}", "--only", "fleet").out


def test_passing_troubles_are_retried(user, repository):
    repository.publish(app(2))
    troubles = {
        "/index.yaml": [lambda r: r.cut_off(repository.files[r.path]), lambda r: r.answer(503)],
        "/charts/app-2.0.0.tgz": [lambda r: r.cut_off(app(2).archive),
                                  lambda r: r.answer(429, headers={"Retry-After": "2"})]}
    repository.intercept = lambda request: (
        troubles[request.path] and troubles[request.path].pop()(request))
    start = time.monotonic()
    user.run("fetch", *APP_2)
    assert len(repository.requests) == 6 and time.monotonic() - start >= 2


@pytest.mark.parametrize("trouble, tries, complaint", [
    (lambda r: r.answer(500), 4, "answered HTTP 500"),
    (lambda r: r.answer(429, headers={"Retry-After": "3600"}), 1, "answered HTTP 429"),
    (lambda r: r.answer(404), 1, "there is no index at"),
    (lambda r: r.answer(302, headers={"Location": "/again"}), 11, "more than 10 redirects"),
    (lambda r: r.answer(302, headers={"Location": "file:///index.yaml"}), 1, "http or https"),
    (lambda r: r.answer(200, b"<html>", {"Content-Type": "text/html"}), 1, "an HTML page"),
    (lambda r: r.answer(200, b"entries:\n  app: [\n"), 1, "line 3: malformed YAML"),
    (lambda r: time.sleep(4), 1, "did not answer for 1s"),
])
def test_lasting_troubles_end_it(user, repository, trouble, tries, complaint):
    repository.intercept = trouble
    run = user.run("fetch", *APP_2, *["--request-timeout", "1s"] * complaint.endswith("1s"), code=1)
    assert complaint in run.words
    assert len(repository.requests) == tries


@pytest.mark.parametrize("route", ["absolute URL", "redirect"])
def test_credentials_go_only_to_their_host(user, repository, route):
    with Server() as other:
        other.publish(app(2))
        elsewhere = f"{other.url}/charts/{app(2).file}"
        repository.publish(app(2), **({"urls": [elsewhere]} if route == "absolute URL" else {}))
        repository.intercept = lambda request: (
            request.answer(401) if request.headers["Authorization"] != LOGIN
            else request.path.endswith("tgz") and request.answer(307, headers={"Location": elsewhere}))

        assert "--password-stdin" in user.run("fetch", *APP_2, code=1).words
        user.run("fetch", *APP_2, "--username", "me", "--password-stdin", stdin="s3cret pass\r\n")
        assert "exactly one remote" in user.run(
            "fetch", *APP_2, "--repo", repository.url, "--repo", other.url, code=1,
            env={"HELM_RECONCILE_USERNAME": "me", "HELM_RECONCILE_PASSWORD": "x"}).words
    assert [each.headers["Authorization"] for each in other.requests] == [None]


def test_a_password_in_the_url_is_used_and_never_shown(user, repository):
    repository.publish(app(2))
    url = repository.url.replace("//", "//me:s3cret%20pass@")
    run = user.ask("fetch", *APP_2, "--repo", url, "-v")
    assert {each.headers["Authorization"] for each in repository.requests} == {LOGIN}
    kept = "".join(p.read_text() for p in user.cache.glob("*/*.json"))
    assert f":{repository.server_port}" in kept and "s3cret" not in run.words + kept


def test_a_repository_from_helm_repo_add(user, authority):
    def add(name, *flags):
        user.call(tool("helm4"), "repo", "add", name, server.url, "--username", "me", "--password", "s3cret pass",
                  "--cert-file", certificate, "--key-file", key, *flags)

    certificate, key = authority.issue("client")
    own = authority.issue("repository")
    with Server(tls=tls_context(*own, authority.certificate)) as server, Server(tls=tls_context(*own)) as other, \
            Server() as plain:
        server.intercept = lambda request: request.headers["Authorization"] != LOGIN and request.answer(401)
        for number, host in enumerate((server, other, plain), 1):
            host.publish(app(number))
            server.publish(app(number), urls=[f"{host.url}/charts/{app(number).file}"])
        add("work", "--ca-file", authority.certificate)
        add("passing", "--ca-file", authority.certificate, "--pass-credentials")
        add("unchecked", "--insecure-skip-tls-verify")

        targets = ("-f", user.write("t.yaml", {"releases": [
            {"name": f"app{n}", "chart": "app", "namespace": "apps", "version": f"{n}.0.0"} for n in (1, 2, 3)]}))
        for name in ("work", "passing"):
            assert "s3cret" not in user.run("fetch", *targets, "--repo", f"@{name}", "--cache-dir", name, "-v").words
        assert [each.headers["Authorization"] for each in other.requests] == [None, LOGIN]
        assert [each.headers["Authorization"] for each in plain.requests] == [None, None]

        assert user.run("versions", "app", "--repo", "@unchecked").out == "3.0.0\n2.0.0\n1.0.0\n"
        assert "HTTP 401" in user.run("versions", "app", "--repo", "@work", "--username", "you", "--password-stdin",
                                      stdin="other", code=1).words
        assert "helm repo list" in user.run("versions", "app", "--repo", "@typo", code=1).words


def test_tls(user, repository, authority):
    certificate, key = authority.issue("repository")
    with Server(tls=tls_context(certificate, key)) as server:
        server.publish(app(2))
        versions = ("versions", "app", "--repo", server.url)
        assert "--ca-file" in user.run(*versions, code=1).words
        user.run(*versions, "--ca-file", authority.certificate)
        user.run(*versions, env={"SSL_CERT_FILE": authority.certificate})

        server.intercept = lambda request: request.answer(302, headers={"Location": repository.url})
        assert "not encrypted" in user.run(*versions, "--ca-file", authority.certificate, code=1).words
    assert repository.requests == []


def test_a_client_certificate_goes_only_to_its_host(user, authority):
    context = tls_context(*authority.issue("repository"), authority.certificate)
    certificate, key = authority.issue("client")
    with Server(tls=context) as server, Server(tls=context) as other:
        server.publish(app(2), urls=[f"{other.url}/charts/{app(2).file}"])
        other.publish(app(2))
        flags = ("--repo", server.url, "--ca-file", authority.certificate,
                 "--cert-file", certificate, "--key-file", key)
        assert user.run("versions", "app", *flags).out == "2.0.0\n"
        user.run("fetch", *APP_2, *flags, code=1)
    assert other.requests == []


def test_a_proxy_is_used_but_not_for_loopback(user, repository):
    with Server() as proxy:
        proxy.publish(app(2))
        repository.publish(app(1))
        env = {"HTTP_PROXY": proxy.url}
        user.run("fetch", *APP_2, "--repo", "http://charts.invalid", env=env)
        assert user.run("versions", "app", env=env).out == "1.0.0\n"
    assert proxy.paths() == ["http://charts.invalid/index.yaml",
                             "http://charts.invalid/charts/app-2.0.0.tgz"]


# Runs a command in a network of its own, and prints the first line that it sends to port 80 there.
ON_PORT_80 = """
import fcntl, socket, struct, subprocess, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
server = socket.create_server(("127.0.0.1", 80))
server.settimeout(30)
with subprocess.Popen(sys.argv[1:]) as client:
    print(server.accept()[0].makefile().readline())
    client.kill()
"""


def test_a_proxy_without_a_port_is_on_port_80(user):
    for proxy, command in [("http://127.0.0.1", (tool("helm4"), "pull")), ("http://127.0.0.1", (PROGRAM, "versions")),
                           ("127.0.0.1", (PROGRAM, "versions"))]:
        run = user.call(*AS_ROOT, "unshare", "--net", sys.executable, "-c", ON_PORT_80,
                        "env", "-i", f"HOME={user.home}", f"HTTP_PROXY={proxy}",
                        *command, "app", "--repo", "http://charts.invalid")
        assert run.out.strip() == "GET http://charts.invalid/index.yaml HTTP/1.1"


def test_a_socks_proxy_is_given_the_name(user):
    for command in ((tool("helm4"), "pull"), (PROGRAM, "versions")):
        with socket.create_server(("127.0.0.1", 0)) as proxy:
            proxy.settimeout(30)
            process = user.spawn([*command, "app", "--repo", "http://charts.invalid"],
                                 {"HTTP_PROXY": f"socks5://127.0.0.1:{proxy.getsockname()[1]}"})
            with proxy.accept()[0] as client:
                client.recv(100)
                client.sendall(b"\5\0")  # No login is needed.
                assert client.recv(100) == b"\5\1\0\3\x0echarts.invalid\0\x50"
                process.kill()
        finish(process, code=None)


def test_an_index_cannot_steer_the_terminal(user, repository):
    repository.publish(app(1), version="1.0.0\x1b]0;title\x07\n2.0.0")
    assert user.run("versions", "app").out == "1.0.0\\x1b]0;title\\x07\\n2.0.0\n"
