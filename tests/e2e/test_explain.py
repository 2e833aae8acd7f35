"""`explain` as a command. The signatures themselves are unit-tested."""

import csv
import gzip
import zipfile

import pytest

PENDING = "Error: another operation (install/upgrade/rollback) is in progress\n"


@pytest.mark.parametrize("cause, words", [
    ("kubekey-same-version", "1.19 to 1.22, and v1.23.7"), ("apiservice-unavailable", "does not say why"),
    ("sudo-requiretty", "node-1, node-2, node-3"), ("nfs-malformed-server", "Set the server to 10.30.0.14,")])
def test_a_real_log_gives_its_cause_and_no_other(user, real_data, cause, words):
    log = real_data / f"logs/{cause}.log"
    text = log.read_text()
    for form in (text.encode(), text.replace("\n", " ").encode(), text.replace("\n", "\r\n").encode("utf-16"),
                 gzip.compress(text.encode()), text.encode("unicode_escape")):
        (user.home / "log").write_bytes(form)
        assert user.ask("explain", "log").findings("blocker") == user.ask("explain", "log").findings() == [cause]
    assert words in user.run("explain", log).words


@pytest.mark.parametrize("folder, count", [("reports", 20), ("helm-reports", 10), ("more-reports", 4)])
def test_each_report_gives_its_cause(user, real_data, folder, count):
    with open(real_data / folder / "INDEX.tsv") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    found = {row["file"]: user.ask("explain", real_data / folder / row["file"]).findings() for row in rows}
    assert len(found) >= count
    assert [row["file"] for row in rows if not set(row["expected_cause"].split(",")) & set(found[row["file"]])] == []


def test_an_upgrade_log_archive_names_the_file_of_each_finding(user):
    wait = b"wait rollout -n cattle-system deployment rancher\n"
    with zipfile.ZipFile(user.home / "logs.zip", "w") as archive:
        archive.writestr("logs/a.apply.20300102.log.gz", gzip.compress(b"successfully rolled out\n"))
        archive.writestr("logs/a.apply.20300101.log.gz", gzip.compress(wait))
        archive.writestr("logs/b.agent.20300101.log.gz", gzip.compress(b"start\n") + gzip.compress(PENDING.encode()))
        archive.writestr("program", bytes(range(256)))
    with zipfile.ZipFile(user.home / "logs.zip") as archive:
        archive.extractall(user.home / "folder")
    for given in ("logs.zip", "folder"):
        [finding] = user.ask("explain", given).json["findings"]
        assert (finding["id"], finding["files"]) == ("helm-pending", [f"{given}/logs/b.agent.20300101.log.gz"])
    words = user.run("explain", "logs.zip").words
    assert "File: logs.zip/logs/b.agent.20300101.log.gz" in words and "not text: logs.zip/program" in words
    assert list((user.home / "tmp").iterdir()) == []

    (user.home / "cut.zip").write_bytes((user.home / "logs.zip").read_bytes()[:-30])
    assert "cut.zip: damaged zip data: it is cut short" in user.run("explain", "cut.zip", code=1).words


def test_exit_codes_and_standard_input(user):
    assert "[helm-pending]" in user.run("explain", stdin=PENDING).out
    user.run("explain", "-", "--detailed-exitcode", stdin=PENDING, code=2)
    assert "helm-reconcile doctor" in user.run("explain", "--detailed-exitcode", stdin="context deadline exceeded").out
    assert "no text" in user.run("explain").out


def test_what_can_be_read_is_explained_and_the_rest_is_an_error(user):
    (user.home / "cut.gz").write_bytes(gzip.compress(PENDING.encode() + b"more")[:-6])
    run = user.ask("explain", "absent.log", "cut.gz", code=1)
    assert run.findings() == ["helm-pending"]
    assert "cannot read absent.log" in run.words and "cut.gz: damaged gzip data" in run.words
