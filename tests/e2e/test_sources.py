"""Git, OCI registries, bundles and Rancher's own catalog."""

import base64
import contextlib
import json
import shutil
import socket
import time
import urllib.parse
import urllib.request

import pytest

from harness.basics import tool, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK, app, deployment, fleet
from harness.harvester import fake_exec, run_rancher
from harness.registry import registry
from harness.server import Server, tls_context
from ways import APP_2, INCIDENT

APP_1 = ("--target", "apps/app=1.0.0")
LOGIN = base64.b64encode(b"me:s3cret").decode()
IDENTITY = "r3fresh+&="


def git(user, folder, *arguments):
    return user.call("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.test",
                     "-c", "init.defaultBranch=main", *arguments).out.strip()


def commit(user, *charts, **entry):
    """Makes these charts the whole content of the repository `origin`."""
    (origin := user.home / "origin").mkdir(exist_ok=True)
    git(user, origin, "init", "--quiet")
    shutil.rmtree(origin / "charts", ignore_errors=True)
    with Server() as repository:
        repository.publish(*charts, **entry)
        repository.copy_to(origin)
    git(user, origin, "add", "--all")
    git(user, origin, "commit", "--quiet", "--message", "Publish")
    return origin


def serve_git(user, origin):
    def answer(request):
        service = ["git", "upload-pack", "--stateless-rpc", origin]
        if request.path == "/charts.git/info/refs?service=git-upload-pack":
            kind, prefix, service = "advertisement", b"001e# service=git-upload-pack\n0000", [
                *service, "--advertise-refs"]
        elif request.path == "/charts.git/git-upload-pack":
            kind, prefix = "result", b""
        else:
            return False
        process = user.spawn(service)
        process.stdin.buffer.write(request.body), process.stdin.close()
        return request.answer(200, prefix + process.stdout.buffer.read(),
                              {"Content-Type": f"application/x-git-upload-pack-{kind}"})
    return answer


@pytest.mark.parametrize("flags, has_history", [
    ([], True), (["--bare"], True), (["--depth=1", "--no-checkout"], False)],
    ids=["checkout", "bare", "shallow"])
def test_a_local_git_repository(user, flags, has_history):
    commit(user, app(1))
    git(user, ".", "clone", "--quiet", *flags, f"file://{commit(user, app(2))}", "clone")
    user.write("clone/index.yaml", "Only objects are read.")
    assert app(2).digest in user.run("fetch", *APP_2, "--repo", "clone", "--offline").out
    deleted = user.run("fetch", *APP_1, "--repo", "clone", code=0 if has_history else 3)
    assert (app(1).digest if has_history else "the nearest are 2.0.0") in deleted.words


def test_history_is_verified_like_the_tip(user):
    commit(user, app(1), digest=app(3).digest)
    assert "wrong digest" in user.run("fetch", *APP_1, "--repo", commit(user, app(2)), code=3).words


def test_history_cannot_override_the_digest_at_the_tip(user):
    origin = commit(user, app(1))
    commit(user, app(1, description="rebuilt"))
    git(user, origin, "rm", "--quiet", f"charts/{app(1).file}")
    git(user, origin, "commit", "--quiet", "--message", "Lose the archive")
    assert app(1, description="rebuilt").digest in user.run("fetch", *APP_1, "--repo", origin).out
    commit(user, app(1), digest=app(3).digest, urls=["charts/absent.tgz"])
    assert "wrong digest" in user.run("fetch", *APP_1, "--repo", origin, code=3).words


def test_a_ref_limits_the_search_to_its_own_history(user):
    git(user, commit(user, app(2)), "switch", "--quiet", "--create", "other")
    git(user, commit(user, app(1)), "switch", "--quiet", "main")
    user.run("fetch", *APP_1, "--repo", "git+origin#main", code=3)
    user.run("fetch", *APP_1, "--repo", "origin")


def test_a_git_remote_is_kept_and_updated(user, authority):
    origin = commit(user, app(1))
    git(user, origin, "tag", "first")
    with Server(tls=tls_context(*authority.issue("git"))) as server:
        server.intercept = serve_git(user, origin)
        url, trust = f"git+{server.url}/charts.git", ("--ca-file", authority.certificate)
        assert "--ca-file" in user.run("versions", "app", "--repo", url, code=1).words
        assert user.run("versions", "app", "--repo", url, *trust).out == "1.0.0\n"
        commit(user, app(2))
        assert app(2).digest in user.run("fetch", *APP_2, "--repo", url, *trust).out
        assert user.run("versions", "app", "--repo", f"{url}#first", *trust).out == "1.0.0\n"
        assert "no ref" in user.run("versions", "app", "--repo", f"{url}#typo", *trust, code=1).words
        assert "no git repository" in user.run("versions", "app", "--repo", url + "x", *trust, code=1).words
    assert app(1).digest in user.run("fetch", *APP_1, "--repo", url, "--offline").out
    user.run("cache", "prune", "--all")
    assert list(user.cache.glob("clones/*")) == []


def test_a_git_remote_that_has_moved(user):
    with Server() as old, Server() as new:
        new.intercept = serve_git(user, commit(user, app(2)))
        old.intercept = lambda request: request.command == "GET" and request.answer(
            301, headers={"Location": new.url + request.path.replace("/old.git", "/charts.git")})
        git(user, ".", "clone", "--quiet", f"{old.url}/old.git")
        old.requests.clear()
        assert app(2).digest in user.run("fetch", *APP_2, "--repo", f"git+{old.url}/old.git?key=s3cret",
                                         "--username", "me", "--password-stdin", stdin="s3cret").out
    assert [(each.command, each.headers["Authorization"]) for each in old.requests] == [("GET", f"Basic {LOGIN}")]
    assert {(each.headers["Authorization"], "s3cret" in each.path) for each in new.requests} == {(None, False)}


def give_token(request):
    form = urllib.parse.parse_qs(request.body.decode() or urllib.parse.urlsplit(request.path).query)
    if form["service"] != ["s"] or "repository:charts/fleet:pull,push" not in form["scope"]:
        return request.answer(400)
    if request.command == "GET":
        good = request.headers["Authorization"] == f"Basic {LOGIN}"
        return request.answer(200, b'{"token": "t0ken"}') if good else request.answer(401)
    good = (form["grant_type"], form["refresh_token"]) == (["refresh_token"], [IDENTITY]) and "client_id" in form
    return request.answer(200, b'{"access_token": "t0ken"}') if good else request.answer(400)


def credential_helper(user, username, secret):
    answer = json.dumps({"Username": username, "Secret": secret})
    user.write("bin/docker-credential-test", f"#!/bin/sh\necho '{answer}'", 0o755)


def gate(address, scheme):
    """Stands before the registry, and asks for a login as a real one's front end does."""
    def answer(request):
        given = request.headers["Authorization"]
        if request.path.startswith("/token"):
            return give_token(request)
        if given != {"Basic": f"Basic {LOGIN}", "Bearer": "Bearer t0ken"}[scheme]:
            return request.answer(401, headers={"WWW-Authenticate": (
                f'{scheme} realm="{request.server.realm}",service="s",scope="repository:charts/fleet:pull,push"')})
        onward = urllib.request.Request(f"http://{address}{request.path}", method=request.command,
                                        headers={"Accept": request.headers.get("Accept", "*/*")})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(onward) as response:
            return request.answer(200, response.read(), dict(response.headers))
    return answer


@pytest.fixture
def pushed(user):
    for chart in (fleet(FLEET), fleet(FLEET_RC)):
        (user.home / chart.file).write_bytes(chart.archive)
    with registry(user, fleet(FLEET).file, fleet(FLEET_RC).file) as address:
        yield address


def test_an_oci_registry(user, pushed):
    source = ("--repo", f"oci://{pushed}/charts", "--plain-http")
    assert user.run("versions", "fleet", *source).out == f"{FLEET}\n{FLEET_RC}\n"
    assert fleet(FLEET).digest in user.run("fetch", *INCIDENT, "--only", "fleet", *source).out
    assert f"nearest are {FLEET}" in user.run("fetch", "--target", "fleet=107.0.0", *source, code=3).words


@pytest.mark.parametrize("scheme", ["Basic", "Bearer"])
def test_logins_at_a_registry(user, pushed, scheme):
    with Server() as front, Server(address="127.0.0.2") as stranger:
        front.intercept, front.realm = gate(pushed, scheme), f"{front.url}/token"
        host = front.url.removeprefix("http://")

        def fetch(*flags, **options):
            return user.run("fetch", *INCIDENT, "--only", "fleet", "--repo", f"oci://{host}/charts",
                            "--plain-http", *flags, **options)

        assert "HTTP 401" in fetch(code=1).words
        fetch("--username", "me", "--password-stdin", stdin="s3cret")
        for file in (".config/helm/registry/config.json", ".docker/config.json"):
            path = user.write(file, {"auths": {host: {"auth": LOGIN}}})
            fetch()
            path.unlink()
        user.write(".docker/config.json", {"credsStore": "test"})
        credential_helper(user, "me", "s3cret")
        fetch()

        front.realm = f"{stranger.url}/token"
        fetch(code=1 if scheme == "Bearer" else 0)
        assert {each.headers["Authorization"] for each in stranger.requests} <= {None}


@pytest.fixture
def guarded(pushed, authority):
    """A registry over HTTPS, and its token service on another host."""
    context = tls_context(*authority.issue("registry", hosts="IP:127.0.0.1,DNS:localhost"))
    with Server(tls=context) as front, Server(tls=context) as front.tokens:
        front.intercept, front.tokens.intercept = gate(pushed, "Bearer"), give_token
        front.realm = f"https://localhost:{front.tokens.server_port}/token"
        front.host = front.url.removeprefix("https://")
        yield front


def fetch_fleet(user, source, authority, *flags, **options):
    return user.run("fetch", *INCIDENT, "--only", "fleet", "--repo", source, "--ca-file", authority.certificate,
                    *flags, **options)


def test_saved_logins_work_as_in_helm(user, guarded, authority):
    host, stale = guarded.host, base64.b64encode(b"me:stale").decode()
    for config, helper, method in [
            ({"auths": {host: {"auth": LOGIN}}}, ("me", "stale"), "GET"),
            ({"auths": {host: {"auth": stale}}, "credHelpers": {host: "test"}}, ("me", "s3cret"), "GET"),
            ({"auths": {host: {"auth": stale}}, "credsStore": "test"}, ("<token>", IDENTITY), "POST"),
            ({"auths": {host: {"auth": stale, "identitytoken": IDENTITY}}}, ("me", "stale"), "POST")]:
        user.write(".docker/config.json", config)
        credential_helper(user, *helper)
        guarded.tokens.requests.clear()
        user.call(tool("helm4"), "pull", f"oci://{host}/charts/fleet", "--version", FLEET,
                  "--ca-file", authority.certificate)
        assert fleet(FLEET).digest in fetch_fleet(user, f"oci://{host}/charts", authority).out
        assert {each.command for each in guarded.tokens.requests} == {method}


def test_a_login_goes_only_where_the_registry_itself_says(user, guarded, authority):
    user.write(".docker/config.json", {"auths": {guarded.host: {"auth": LOGIN, "identitytoken": IDENTITY}}})

    def complaint():
        return fetch_fleet(user, f"oci://{guarded.host}/charts", authority, code=1).words

    with Server() as plain, Server(tls=tls_context(*authority.issue("mirror"))) as mirror:
        plain.intercept = give_token
        mirror.intercept = lambda request: request.answer(401, headers={
            "WWW-Authenticate": f'Bearer realm="{mirror.url}/token"'})
        guarded.tokens.intercept = lambda request: request.answer(307, headers={"Location": mirror.url})
        assert "HTTP 307 to the saved identity token" in complaint()
        guarded.realm = f"{plain.url}/token"
        assert "not encrypted" in complaint()
        guarded.intercept = lambda request: request.answer(307, headers={"Location": f"{mirror.url}/moved"})
        assert f"{mirror.url}/moved answered HTTP 401" in complaint()
    assert mirror.paths() == ["/moved"]
    assert {(each.headers["Authorization"], each.body) for each in plain.requests + mirror.requests} == {(None, b"")}


def test_an_index_may_point_into_a_registry(user, repository, pushed, guarded, authority):
    chart, tag = f"oci://{guarded.host}/charts/fleet", FLEET.replace("+", "_")
    digest = user.call("curl", "-sI", "-H", "Accept: application/vnd.oci.image.manifest.v1+json",
                       f"{pushed}/v2/charts/fleet/manifests/{tag}").out.partition("Digest: ")[2].split()[0]
    repository.publish(fleet(FLEET), urls=[f"{chart}:{FLEET}"])
    # This password is right for the registry too, but it was given for the repository.
    assert "HTTP 401" in fetch_fleet(user, repository.url, authority, "--username", "me", "--password-stdin",
                                     stdin="s3cret", code=1).words
    user.write(".docker/config.json", {"auths": {guarded.host: {"auth": LOGIN}}})
    for number, (url, code) in enumerate([(f"{chart}:{FLEET}", 0), (f"{chart}:{tag}", 0), (chart, 0),
                                          (f"{chart}:gone@{digest}", 0), (f"{chart}:{FLEET_RC}", 3)]):
        repository.publish(fleet(FLEET), urls=[url])
        run = fetch_fleet(user, repository.url, authority, "--cache-dir", f"cache{number}", code=code)
        assert ("wrong digest" if code else fleet(FLEET).digest) in run.words


def test_a_bundle_needs_no_cache_and_no_server(both):
    both.install_candidates()
    user = both.user
    first = both.ask("bundle", "first.tar", *INCIDENT).json["sha256"]
    time.sleep(1)
    assert first in both.run("bundle", "second.tar", *INCIDENT, "--cache-dir", "other").out
    shutil.rmtree(user.cache)
    both.repository.requests.clear()

    run = both.ask("apply", "--yes", "--repo", "first.tar")

    assert (run.json["targetsFrom"], both.repository.requests) == ("the bundle first.tar", [])
    assert (both.deployed("fleet")[0], both.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK)
    user.call("sh", "-c", "mkdir unpacked && tar -xf first.tar -C unpacked")
    with Server(user.home / "unpacked") as server:
        assert f"version: {FLEET}" in both.helm("show chart", "fleet", "--repo", server.url, "--version", FLEET)


def test_a_bundle_of_format_1_opens_and_is_verified(user):
    """Written here by hand, so that a change of the format cannot pass unnoticed."""
    user.write("b/index.yaml", {"annotations": {"helm-reconcile/bundle-format": "1"}, "entries": {
        "app": [{"version": "2.0.0", "digest": app(2).digest, "urls": [app(2).file]}]}})
    user.write("b/targets.yaml", {"format": 1, "releases": [
        {"name": "app", "namespace": "apps", "version": "2.0.0", "sha256": app(2).digest}]})
    for content, code in ((app(3), 3), (app(2), 0)):
        (user.home / "b" / app(2).file).write_bytes(content.archive)
        user.call("tar", "-cf", "b.tar", "-C", "b", ".")
        user.run("fetch", "--repo", "b.tar", code=code)
    user.call("tar", "-czf", "b.tgz", "-C", "b", ".")
    user.run("fetch", "--repo", "b.tgz")
    assert "is not a bundle" in user.run("bundle", "b/targets.yaml", "--repo", "b.tar", code=1).words
    assert json.loads((user.home / "b/targets.yaml").read_text())["format"] == 1


def test_the_catalog_of_the_ready_pod_with_the_newest_image(stage):
    stage.repository.publish(app(2))
    fake_exec(stage, stage.repository.copy_to(stage.user.home / "catalog"))
    assert "no Rancher pod" in stage.run("fetch", *APP_2, "--repo", "cluster", code=3).words
    run_rancher(stage, "v2.11.0")
    older = deployment("rancher", "example.test/rancher:v2.9.3")["spec"]["template"]
    older["metadata"]["name"] = "started-later"
    stage.api.send("POST", "/api/v1/namespaces/cattle-system/pods", older)
    wait_until(lambda: stage.api.get("/api/v1/namespaces/cattle-system/pods/started-later")["status"]["phase"]
               == "Running", "the older pod")
    unready = deployment("rancher", "example.test/rancher:v2.12.0")["spec"]["template"]
    unready["metadata"] = {"name": "unready", "labels": {"app": "rancher", "unattended": "yes"}}
    stage.api.send("POST", "/api/v1/namespaces/cattle-system/pods", unready)
    stage.api.send("PATCH", "/api/v1/namespaces/cattle-system/pods/unready/status", {"status": {"phase": "Running"}})

    assert app(2).digest in stage.run("fetch", *APP_2, "--repo", "cluster", "--offline").out
    assert set((stage.user.home / "execs").read_text().split()) == {"example.test/rancher:v2.11.0"}

    for name in ("started-later", "unready"):
        stage.api.send("DELETE", f"/api/v1/namespaces/cattle-system/pods/{name}")
    stage.user.write("bin/kubectl", "#!/bin/sh\nexec sleep 100\n", mode=0o755)
    run = stage.run("fetch", "--target", "apps/app=9.0.0", "--repo", "cluster", "--repo", "catalog", code=1)
    assert "did not finish within 3.8s" in run.words


@pytest.mark.parametrize("form", ["http://{}", "git+http://{}/charts.git", "oci://{}/charts"])
def test_a_silent_source_among_several_costs_five_seconds_at_most(user, repository, form):
    repository.publish(app(2))
    asked = []
    repository.intercept = lambda request: asked.append(time.monotonic())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        address = form.format(f"127.0.0.1:{silent.getsockname()[1]}")
        process = user.start("fetch", *APP_2, "--repo", address, "--repo", repository.url)
        with silent.accept()[0]:
            connected = time.monotonic()
            assert process.wait(timeout=30) == 0
    assert asked[0] - connected < 5


@pytest.mark.parametrize("kind", ["git", "git-remote", "oci", "bundle", "cluster"])
def test_each_source_serves_the_real_stuck_pair(stage, real_data, kind):
    user, charts = stage.user, real_data / "rancher-charts"
    targets = ("-f", real_data / "targets/harvester-release-104.yaml")
    expected = stage.ask("fetch", *targets, "--repo", charts, "--cache-dir", "reference").json["charts"]
    with contextlib.ExitStack() as stack:
        if kind.startswith("git"):
            user.call("cp", "-r", "--no-preserve=mode", charts, source := user.home / "origin")
            for command in (["init"], ["add", "."], ["commit", "-m", "Publish"]):
                git(user, source, *command)
            if kind == "git-remote":
                stage.repository.intercept = serve_git(user, source)
                source = f"git+{stage.repository.url}/charts.git"
        elif kind == "oci":
            source = f"oci://{stack.enter_context(registry(user, *(each['path'] for each in expected)))}/charts"
        elif kind == "bundle":
            stage.run("bundle", source := "real.tar", *targets, "--repo", charts, "--cache-dir", "reference")
        else:
            source = "cluster"
            run_rancher(stage)
            fake_exec(stage, charts)
        served = stage.ask("fetch", *targets, "--repo", source, "--plain-http").json["charts"]
    assert [each["sha256"] for each in served] == [each["sha256"] for each in expected]
