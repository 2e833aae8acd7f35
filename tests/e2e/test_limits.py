"""Past each limit in docs/formats.md: a clear refusal, within 256 MiB and 15 seconds."""

import base64
import gzip
import itertools
import json
import time

import pytest

from harness.basics import PROGRAM
from harness.charts import Chart, app, tar_gz
from harness.server import Server
from ways import APP_2, APP_3

MIB = 1 << 20
CHART_YAML = {"app/Chart.yaml": b"name: app\nversion: 2.0.0\n"}
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


def capped(user, *arguments, code=1, **options):
    """What it said. Running out of memory would say std::bad_alloc."""
    return user.call("prlimit", f"--data={256 * MIB}", PROGRAM, *arguments, code=code, timeout=15, **options).words


def stream(request, pieces, pause=0, status=200):
    """Sends until the client hangs up."""
    request.close_connection = True
    request.send_response(status)
    request.end_headers()
    for piece in pieces:
        request.wfile.write(piece)
        time.sleep(pause)
    return True


def zeros_packed(mebibytes):
    return gzip.compress(bytes(MIB)) * mebibytes


@pytest.mark.parametrize("path, behave, complaint", [
    ("/index.yaml", lambda r: stream(r, itertools.repeat(b"#" * MIB)), "more than the limit of 128.0 MiB"),
    ("/charts/", lambda r: stream(r, itertools.repeat(b"#" * MIB)), "more than the limit of 32.0 MiB"),
    ("/index.yaml", lambda r: stream(r, itertools.repeat(b"#" * MIB), status=500), "more than the limit of 1.0 MiB"),
    ("/index.yaml", lambda r: r.answer(200, gzip.compress(bytes(129 * MIB), 1), {"Content-Encoding": "gzip"}),
     "more than the limit of 128.0 MiB"),
    ("/charts/", lambda r: stream(r, itertools.repeat(b"#"), pause=0.1), "sent almost nothing for 1s"),
    ("/charts/", lambda r: stream(r, [b"#" * 2000], pause=5), "sent almost nothing for 1s"),
    ("/charts/", lambda r: r.cut_off(app(2).archive), "transfer closed"),
    ("/charts/", lambda r: r.answer(307, headers={"Location": r.path}), "more than 10 redirects"),
], ids="endless-index endless-chart endless-error packed-index drip stall cut-off loop".split())
def test_a_repository_that_misbehaves(user, repository, path, behave, complaint):
    repository.publish(app(2))
    repository.intercept = lambda request: request.path.startswith(path) and behave(request)
    assert complaint in capped(user, "fetch", *APP_2, *["--request-timeout", "1s"] * complaint.endswith("1s"))
    assert [path for path in user.cache.glob("*/*") if path.parent.name != "indexes"] == []


@pytest.mark.parametrize("index, complaint", [
    (lambda: "entries: {other: " + "[" * MIB, "deeper than 200 levels"),
    (lambda: LAUGHS, "aliases expand to more than 32.0 MiB"),
    (lambda: "entries: {other: " + "x" * 17 * MIB, "longer than 16.0 MiB"),
    (lambda: "entries: {app: [{urls: [" + "a, " * MIB, "more than 400000 values"),
    (lambda: "entries: {app: [" + "{version: 1}, " * 200_000, "versions take more than 32.0 MiB"),
], ids="depth aliases scalar values versions".split())
def test_an_index_past_a_limit(user, repository, index, complaint):
    repository.files["/index.yaml"] = index().encode()
    assert complaint in capped(user, "fetch", *APP_2)


def test_a_large_index_within_the_limits_is_read(user, repository):
    repository.publish(app(2))
    entry = "  - {version: 1.0.0, description: " + "words " * 150 + "}\n"
    repository.files["/index.yaml"] += ("  other:\n" + entry * 60_000).encode()
    assert app(2).digest in capped(user, "fetch", *APP_2, code=0)


@pytest.mark.parametrize("archive, complaint", [
    (lambda: tar_gz(CHART_YAML) + zeros_packed(2000), "unpacks to more than 100.0 MiB"),
    (lambda: tar_gz(CHART_YAML | {f"app/{n}": b"" for n in range(20_000)}), "more than 20000 entries"),
    (lambda: tar_gz(CHART_YAML | {"app/big": bytes(6 * MIB)}), "larger than 5.0 MiB"),
    (lambda: tar_gz({"app/Chart.yaml": LAUGHS.encode()}), "aliases expand"),
    (lambda: tar_gz(CHART_YAML | {"app/../../escaped": b""}), "leads outside"),
    (lambda: tar_gz(CHART_YAML | {"other/Chart.yaml": b"name: other"}), "more than one Chart.yaml"),
], ids="unpacked entries file aliases dots twins".split())
def test_an_archive_past_a_limit(user, repository, archive, complaint):
    repository.publish(Chart("app", "2.0.0", archive()))
    assert complaint in capped(user, "fetch", *APP_2, code=3)
    assert list(user.cache.glob("archives/*")) == []


@pytest.mark.parametrize("arguments, content, complaint", [
    (["fetch", "-f"], lambda: b"#" * 9 * MIB, "larger than 8.0 MiB"),
    (["fetch", "-f"], lambda: b"releases: [" + b"a," * 4_000_000, "more than 400000 values"),
    (["fetch", "-f"], lambda: b"releases: [" + b"{}," * 5001 + b"]", "more than 5000 releases"),
    (["status", *APP_2, "--kubeconfig"], LAUGHS.encode, "aliases expand"),
    (["status", *APP_2, "--kubeconfig"], lambda: json.dumps({"users": [{"name": n} for n in range(130_000)]}).encode(),
     "names no cluster"),
    (["status", *APP_2, "--from-list"], lambda: b"\n" * 8 * MIB, "more than 200000 lines"),
    (["status", *APP_2, "--from-list"], lambda: b"a " * 4 * MIB, "too long for a row"),
    (["fetch", "--repo"], lambda: zeros_packed(2000), "unpacks to more than 64.0 MiB"),
], ids="size values targets aliases users lines words bundle".split())
def test_a_file_past_a_limit(user, arguments, content, complaint):
    (user.home / "file").write_bytes(content())
    assert complaint in capped(user, *arguments, "file")


def test_a_log_takes_the_same_memory_whatever_is_in_it(user):
    rows = b"".join(b"pod-%d 0/1 CrashLoopBackOff fatal: [%d] \\\\" % (n, n) for n in range(200_000))
    (user.home / "log.gz").write_bytes(gzip.compress(rows, 1) + gzip.compress(b"a" * MIB) * 300)
    assert "pod-199999" in capped(user, "explain", "log.gz", code=0)


@pytest.mark.parametrize("payload, complaint", [
    (lambda: zeros_packed(600), "unpacks to more than 32.0 MiB"),
    (lambda: gzip.compress(b"[" * MIB), "deeper than 200 levels"),
    (lambda: gzip.compress(b"[" + b"0," * 15 * MIB), "more than 400000 values"),
], ids="unpacked depth values".split())
def test_a_release_record_past_a_limit_is_corrupt(stage, payload, complaint):
    stage.install(app(2))
    packed = base64.b64encode(base64.b64encode(payload())).decode()
    stage.forge("app", 1, lambda secret: secret["data"].update(release=packed))
    assert complaint in capped(stage.user, "apply", "--yes", *APP_3, code=3)


@pytest.mark.parametrize("behave, complaint", [
    (lambda r: stream(r, itertools.repeat(b" " * MIB)), "more than the limit of 16.0 MiB"),
    (lambda r: stream(r, itertools.repeat(b" "), pause=0.1), "sent almost nothing for 1s"),
    (lambda r: r.answer(200, b'{"kind": "List", "metadata": {"continue": "more"}}'), "more than 2000 pages"),
], ids="endless drip pages".split())
def test_an_api_server_that_misbehaves(user, behave, complaint):
    with Server() as server:
        server.intercept = behave
        assert complaint in capped(user, "status", *APP_2, "--request-timeout", "1s",
                                   env={"HELM_KUBEAPISERVER": server.url})


@pytest.mark.parametrize("text", ["$(touch x)", "a';touch x;'", "a/../../x", "a?b=c#d", "a%2Fb",
                                  "a\x1b[2Jb", "a\nb", "-a"])
def test_syntax_in_a_name_or_a_version_is_refused_before_any_use(user, repository, text):
    sound = {"name": "app", "namespace": "apps", "chart": "app", "version": "2.0.0"}
    for key, command in itertools.product(sound, (["plan", "-o", "script"], ["fetch"])):
        run = user.run(*command, "-f", user.write("t.yaml", {"releases": [sound | {key: text}]}), code=1)
        assert run.out == "" and "line 1" in run.words and "\x1b" not in run.err
    assert repository.requests == []
