"""A failing run says why at once, and a healthy one says little. node/test_failures.py has real containers."""

import time

import pytest

from harness.charts import annotated, app, hook_job
from harness.twins import install_twins, twins
from harness.user import finish


def atomic(stage):
    return "--atomic" if stage.helm_name == "helm3" else "--rollback-on-failure"


def read_until(process, words):
    said = ""
    while words not in said:
        said += (line := process.stderr.readline())
        assert line, said
    return said


def test_a_bad_image_is_named_once_and_fail_fast_goes_back(both):
    both.install(app(1))
    both.kubelet.hold(":v2.0.0")
    migration = hook_job("migrate", "post-upgrade", "example.test/job:1")
    process = both.user.start("upgrade", "app", both.file_of(app(2, migration)), "-n", "apps", atomic(both),
                              "--fail-fast", "--timeout", "5m")
    both.await_stuck_pod(":v2.0.0")
    shown = time.monotonic()
    said = read_until(process, "[image-pull]")
    assert time.monotonic() - shown < 10 and both.history() == "1:deployed 2:pending-upgrade"
    said += process.stderr.read()
    finish(process, 5)
    assert time.monotonic() - shown < 30
    assert said.count("ImagePullBackOff") == 1 and said.count("UPGRADE FAILED") == 1 and said.count("Next:") == 1, said
    assert "cannot be pulled" in " ".join(said.rpartition("Error: ")[2].split())
    assert both.history() == "1:superseded 2:failed 3:deployed" and both.image().endswith("v1.0.0")
    assert not both.api.items("/apis/batch/v1/namespaces/apps/jobs")


@pytest.mark.parametrize("both", ["helm3"], indirect=True)
def test_a_failed_hook_is_explained_although_helm_deletes_it(both, monkeypatch):
    def fail(pod):
        if pod["spec"]["restartPolicy"] == "Always":
            return start(pod)
        both.kubelet.report(pod, {"phase": "Failed", "containerStatuses": [{
            "name": "migrate", "image": "job", "ready": False,
            "state": {"terminated": {"exitCode": 42, "reason": "Error"}}}]})

    start = both.kubelet.start
    monkeypatch.setattr(both.kubelet, "start", fail)
    job = annotated(hook_job("migrate", "", "job"), hook="pre-upgrade", hook_delete_policy="hook-failed")
    job["spec"]["backoffLimit"] = 0
    install_twins(both, app(1))
    run = twins(both, app(2, job), codes=(1, 5))
    assert run.err.count("it ended with status 42") == 1 and run.err.count("BackoffLimitExceeded") <= 2
    assert not both.api.items("/apis/batch/v1/namespaces/apps/jobs")


def test_the_pods_of_an_earlier_failure_do_not_stop_its_cure(stage):
    stage.kubelet.hold(":v1.0.0")
    stage.install(app(1))
    stage.await_stuck_pod(":v1.0.0")
    time.sleep(1)  # A pod's age is known in whole seconds.
    run = stage.run("upgrade", "app", stage.file_of(app(2)), "-n", "apps", "--wait", "--fail-fast",
                    "--helm", stage.helm_that("sleep 8"))
    assert "image-pull" not in run.err and len(run.err.splitlines()) <= 6, run.err


def test_helms_errors_come_as_it_writes_them_and_masked(stage):
    stage.kubelet.hold(":v1.0.0")
    process = stage.user.start("upgrade", "--install", "app", stage.file_of(app(1)), "-n", "apps", "--wait", "--quiet",
                               "--set", "password=hunter2hunter2",
                               "--helm", stage.helm_that("echo 'warning: hunter2hunter2 is weak' >&2"))
    assert read_until(process, "weak") == "warning: *** is weak\n" and process.poll() is None
    stage.await_stuck_pod(":v1.0.0")
    stage.kubelet.release()
    assert "weak" not in finish(process).err
