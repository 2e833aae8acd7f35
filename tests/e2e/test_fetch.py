"""The exact build or a refusal, and the cache that keeps it."""

import os
import pty
import resource
import threading

import pytest
import yaml

from harness.basics import tool
from harness.charts import FLEET, FLEET_RC, Chart, app, fleet, pack
from harness.server import Server
from harness.user import finish
from ways import APP_2


def archives(user):
    return list(user.cache.glob("archives/*"))


def pinned(user, digest):
    return "-f", user.write("pinned.yaml", {"releases": [
        {"name": "app", "namespace": "apps", "version": "2.0.0", "sha256": digest}]})


def test_a_fetched_chart_is_enough_offline(user, repository):
    repository.publish(app(1), app(2))
    [chart] = user.ask("fetch", *APP_2).json["charts"]
    assert chart["sha256"] == app(2).digest
    assert open(chart["path"], "rb").read() == app(2).archive

    repository.requests.clear()
    assert chart["path"] in user.run("fetch", *APP_2, "--offline").out
    assert chart["path"] in user.run("fetch", *APP_2, "--repo", "http://127.0.0.1:1",
                                     env={"HELM_RECONCILE_OFFLINE": "1"}).out
    assert chart["path"] in user.run("fetch", *pinned(user, app(2).digest)).out
    assert user.run("versions", "app", "--offline").out == "2.0.0\n1.0.0\n"
    assert "nearest are 2.0.0" in user.run("fetch", "--target", "apps/app=1.0.0", "--offline",
                                           code=3).words
    assert repository.requests == []


def test_one_archive_as_the_source(user):
    (file := user.home / "renamed").write_bytes(app(2).archive)
    run = user.ask("fetch", *APP_2, "--repo", file)
    assert (run.json["charts"][0]["sha256"], len(run.findings("warning"))) == (app(2).digest, 1)
    assert "nearest are 2.0.0" in user.run("fetch", "--target", "apps/app=1.0.0", "--repo", file, code=3).words
    # Unlike a bundle, it names no targets, so the cluster is asked for them.
    with Server() as cluster:
        assert "no targets" in user.run("fetch", "--repo", file, code=1, env={"HELM_KUBEAPISERVER": cluster.url}).words
        assert cluster.requests
    file.write_bytes(app(2).archive[:-9])
    assert "not a valid chart archive" in user.run("fetch", *APP_2, "--repo", file, code=3).words


def test_an_unpacked_chart_gets_the_command_that_packs_it(user):
    user.write("my app/Chart.yaml", {"apiVersion": "v2", "name": "app", "version": "2.0.0"})
    command = user.run("fetch", *APP_2, "--repo", "my app", code=3).words.split("`")[1]
    (user.home / "bin/helm").symlink_to(tool("helm4"))
    user.call("sh", "-c", command)
    user.run("fetch", *APP_2, "--repo", "app-2.0.0.tgz")


def test_another_build_of_the_version_will_not_do(user, repository):
    repository.publish(fleet(FLEET_RC), fleet("105.0.0+up0.11.0"))
    run = user.run("fetch", "--target", f"fleet={FLEET}", "--only", "fleet", code=3)
    assert f"no such version; the nearest are {FLEET_RC}, 105.0.0+up0.11.0" in run.words


@pytest.mark.parametrize("archive, listed, complaint", [
    (app(3).archive, {"digest": app(2).digest}, "wrong digest"),
    (b"<!DOCTYPE html><p>Log in", {"digest": app(2).digest}, "it is an HTML page"),
    (app(3).archive, {}, "holds app 3.0.0, not app 2.0.0"),
    (pack("other", "2.0.0", []).archive, {}, "holds other 2.0.0, not app 2.0.0"),
    (app(2).archive[:-9], {}, "damaged gzip data"),
    (app(2).archive, {"digest": ""}, "gives no SHA-256"),
], ids=["digest", "html", "version", "name", "cut", "no-digest"])
def test_wrong_bytes_are_refused_and_not_kept(user, repository, archive, listed, complaint):
    repository.publish(Chart("app", "2.0.0", archive), **listed)
    run = user.ask("fetch", *APP_2, code=3)
    assert complaint in run.finding("chart-verification")["message"]
    assert run.finding("chart-verification")["fix"] != ""
    assert archives(user) == []


def test_a_pin_outranks_the_index(user, repository):
    repository.publish(app(2))
    assert "the targets pin" in user.run("fetch", *pinned(user, app(3).digest), code=3).words
    repository.publish(app(2), digest="")
    user.run("fetch", *pinned(user, app(2).digest))


def test_the_app_version_is_checked(user, repository):
    repository.publish(app(2))
    targets = "releases: [{name: app, namespace: apps, version: 2.0.0, appVersion: 2.0.1}]"
    assert 'has app version "2.0.0"' in user.run("fetch", "-f", "-", stdin=targets, code=3).words


def test_a_damaged_entry_is_found_and_healed(user, repository):
    repository.publish(app(2))
    user.run("fetch", *APP_2)
    [archive] = archives(user)
    archive.write_bytes(app(3).archive)
    next(user.cache.glob("indexes/*.yaml")).write_text("entries: {}")

    assert "wrong digest" in user.ask("cache", "verify", code=3).json["charts"][0]["damage"]
    assert "its copy is damaged" in user.run("fetch", *APP_2, "--offline", code=3).words
    assert user.ask("fetch", *APP_2).findings() == ["cache-healed"]
    assert archive.read_bytes() == app(2).archive
    user.run("cache", "verify")


def test_a_republished_version_is_noticed(user, repository):
    repository.publish(app(2))
    user.run("fetch", *APP_2)
    repository.publish(again := app(2, description="rebuilt"))
    for arguments in ((), (), ("--offline",)):
        message = user.ask("fetch", *APP_2, *arguments).finding("chart-republished")["message"]
        assert again.digest in message and app(2).digest in message
    assert user.ask("fetch", *pinned(user, again.digest)).findings() == []


def test_sources_are_tried_in_order_and_a_failed_check_is_said(user, repository):
    repository.publish(app(2), digest=app(3).digest)
    with Server() as good:
        good.publish(app(2))
        assert "from http://127.0.0.1:1:" in user.run(
            "fetch", *APP_2, "--repo", "http://127.0.0.1:1", "--repo", repository.url, code=3).words
        run = user.ask("fetch", *APP_2, "--repo", repository.url, "--repo", good.url)
    assert run.json["charts"][0]["source"] == good.url
    assert run.findings("warning") == ["chart-verification"]


def test_folders(user, repository):
    repository.publish(app(1), urls=["../app-1.0.0.tgz"])
    repository.publish(app(2), urls=["https://elsewhere.test/charts/app-2.0.0.tgz"])
    folder = repository.copy_to(user.home / "indexed")
    for number in (1, 2):
        (user.home / app(number).file).write_bytes(app(number).archive)
    (folder / app(2).file).write_bytes(app(2).archive)

    assert user.ask("fetch", *APP_2, "--repo", folder, "--offline").findings() == []
    user.run("fetch", "--target", "apps/app=1.0.0", "--repo", folder, code=3)
    assert user.ask("fetch", *APP_2, "--repo", ".").findings() == ["chart-unindexed"]
    assert "no such folder" in user.run("fetch", *APP_2, "--repo", "nowhere", code=1).words


def test_charts_are_fetched_side_by_side_with_progress_on_a_terminal(user, repository):
    repository.publish(*(pack(name, "1.0.0", []) for name in "abc"))
    together = threading.Barrier(3, timeout=20)
    repository.intercept = lambda request: request.path.endswith("tgz") and together.wait() < 0
    screen, terminal = pty.openpty()
    user.run("fetch", *(f"--target=apps/{name}=1.0.0" for name in "abc"), stderr=terminal)
    shown = os.read(screen, 65536)
    os.close(screen), os.close(terminal)
    assert b"a 0 B, b 0 B, c 0 B" in shown and shown.endswith(b"\r\x1b[K")
    assert user.run("fetch", "--target=apps/a=1.0.0").err == ""


def test_many_processes_share_one_cache(user, repository):
    repository.publish(app(2))
    commands = [("fetch", *APP_2), ("fetch", *APP_2), ("cache", "prune")] * 4
    for process in [user.start(*command) for command in commands]:
        finish(process)
    assert [chart["damage"] for chart in user.ask("cache", "verify").json["charts"]] == [None]
    assert list(user.cache.glob("staging/*")) == []


def test_pruning_spares_sound_charts_unless_told(user, repository):
    repository.publish(app(1), app(2), app(3))
    for number in (1, 2, 3):
        user.run("fetch", "--target", f"apps/app={number}.0.0")
    (user.cache / f"archives/{app(1).digest}.tgz").write_bytes(b"rot")
    (user.cache / "staging/staged-by-a-killed-run").write_bytes(b"half")

    def left_after(*flags):
        user.run("cache", "prune", *flags)
        return [chart["version"] for chart in user.ask("cache", "list").json["charts"]]

    assert left_after() == ["2.0.0", "3.0.0"]
    assert list(user.cache.glob("staging/*")) == []
    for record in user.cache.glob("records/*"):
        os.utime(record, (0, 0))
    user.run("fetch", *APP_2, "--offline")
    assert left_after("--older-than", "1h") == ["2.0.0"]
    assert (left_after("--all"), archives(user)) == ([], [])


@pytest.mark.parametrize("damage", [
    lambda record: record.write_text(record.read_text()[:40]),
    lambda record: record.write_text(record.read_text().replace('"2.0.0"', '"2.0.1"')),
    lambda record: record.write_text(record.read_text().replace(app(2).digest, app(3).digest)),
    lambda record: record.unlink(),
], ids=["cut", "version", "digest", "gone"])
def test_a_sound_archive_outlives_its_record(user, repository, damage):
    repository.publish(app(2))
    user.run("fetch", *APP_2)
    [record] = user.cache.glob("records/*")
    damage(record)

    assert app(2).digest[:12] in user.run("cache", "list").out
    assert "app 2.0.0: ok" in user.run("cache", "verify", code=3 if record.exists() else 0).out
    user.run("cache", "prune")
    user.run("cache", "prune", "--older-than", "0s")
    user.run("cache", "verify")
    assert user.ask("fetch", *APP_2, "--offline").json["charts"][0]["sha256"] == app(2).digest
    assert "Removed app 2.0.0" in user.run("cache", "prune", "--all").out
    assert archives(user) == []


def test_a_cache_that_cannot_be_written(user, repository):
    repository.publish(pack("app", "2.0.0", [os.urandom(9000).hex()]))

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    full = user.run("fetch", *APP_2, preexec_fn=fill_the_disk, code=1)
    assert "cannot write" in full.words and "--cache-dir" in full.words
    assert (archives(user), list(user.cache.glob("staging/*"))) == ([], [])
    # Not even root can write under /proc.
    closed = user.run("fetch", *APP_2, "--cache-dir", "/proc/self/cache", code=1)
    assert "cannot write /proc/" in closed.words and "--cache-dir" in closed.words


def test_a_cache_of_format_1_opens(user):
    """Written here by hand, so that a change of the layout cannot pass unnoticed."""
    key = Chart("", "", b"app\n2.0.0\nhttps://charts.example.test").digest
    user.write(f"old/v1/records/{key}.json", {
        "format": 1, "name": "app", "version": "2.0.0", "sha256": app(2).digest,
        "source": "https://charts.example.test", "url": "", "replaced": None})
    user.write(f"old/v1/archives/{app(2).digest}.tgz", "").write_bytes(app(2).archive)
    assert app(2).digest in user.run("fetch", *APP_2, "--offline", "--cache-dir", "old").out


def test_the_real_index(user, real_data):
    folder = real_data / "rancher-charts"
    listed = yaml.load((folder / "index.yaml").read_text(), yaml.CSafeLoader)["entries"]["fleet"]
    with Server(folder) as server:
        versions = user.run("versions", "fleet", "--repo", server.url).out.split()
        user.run("fetch", "--target", "apps/rancher-monitoring=104.1.0+up57.0.3", "--repo", server.url)
    assert sorted(versions) == sorted(entry["version"] for entry in listed)
    assert versions.index("104.1.0+up0.10.4") < versions.index("103.1.9+up0.9.10")
