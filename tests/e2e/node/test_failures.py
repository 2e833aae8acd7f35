"""Real containers that fail: each cause is named at once, and --fail-fast does not wait for the timeout."""

import time

import pytest

from harness.basics import wait_until
from harness.charts import annotated, deployment, hook_job, pack
from harness.node import BUSYBOX
from harness.user import finish

COMPLAINT = ["sh", "-c", "echo cannot log in with {{ .Values.password }}; exit 3"]


def running(made, command):
    made["spec"]["template"]["spec"]["containers"][0]["command"] = command
    return made


FAILURES = {
    "bad-image": ("image-pull", [deployment("app", "example.test/absent:1")]),
    "crash-loop": ("crash-loop", [running(deployment("app", BUSYBOX), COMPLAINT)]),
    "failing-hook": ("crash-loop", [deployment("app"), running(annotated(
        hook_job("migrate", "", BUSYBOX), hook="pre-upgrade", hook_delete_policy="hook-failed"), COMPLAINT)])}


def has_trouble(pod):
    return any("terminated" in each["state"] or "Image" in each["state"].get("waiting", {}).get("reason", "") or
               each["restartCount"] for each in pod["status"].get("containerStatuses", []))


@pytest.mark.parametrize("failure", FAILURES)
def test_a_cause_is_named_at_once_and_fail_fast_goes_back(stage, failure):
    cause, objects = FAILURES[failure]
    stage.install(pack("app", "1.0.0", [deployment("app")]), "--wait")
    process = stage.user.start("upgrade", "app", stage.file_of(pack("app", "2.0.0", objects)), "-n", "apps", "--atomic",
                               "--timeout", "5m", "--fail-fast", "--logs", "--set", "password=hunter2hunter2")
    wait_until(lambda: any(map(has_trouble, stage.api.items("/api/v1/namespaces/apps/pods"))), "the trouble")
    shown, said = time.monotonic(), ""
    while f"[{cause}]" not in said:
        said += (line := process.stderr.readline())
        assert line, said
    named = time.monotonic() - shown
    said += process.stderr.read()
    finish(process, 5)
    ended = time.monotonic() - shown
    print(f"named after {named:.1f} s, ended after {ended:.1f} s\n{said}")
    assert named < 10 and ended < 30
    assert said.count("cannot log in with ***") == (cause == "crash-loop") and "hunter2" not in said
    assert stage.deployed()[0] == "1.0.0" and stage.image().endswith("app:v1.0.0")
    assert not stage.api.items("/apis/batch/v1/namespaces/apps/jobs")
