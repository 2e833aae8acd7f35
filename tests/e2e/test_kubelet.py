"""The kubelet's stand-in may report only what a real kubelet would."""

import threading

import pytest

from harness.api import ApiError
from harness.basics import wait_until
from harness.charts import pod_template

PODS = "/api/v1/namespaces/apps/pods"


def create_pod(stage, name, image):
    return stage.api.send("POST", PODS, {"metadata": {"name": name}, "spec": pod_template(name, image)["spec"]})


def state_of(stage, name):
    status = stage.api.get(f"{PODS}/{name}")["status"]
    return status["phase"], [each["state"] for each in status.get("containerStatuses", [])]


def test_a_pod_that_is_released_while_its_failure_is_reported_runs(stage, monkeypatch):
    send, reporting, released = stage.api.send, threading.Event(), threading.Event()

    def send_events_late(method, path, body=None):
        if method == "POST" and path.endswith("/events"):
            reporting.set(), released.wait(1)
        return send(method, path, body)

    monkeypatch.setattr(stage.api, "send", send_events_late)
    stage.kubelet.hold(":held")
    create_pod(stage, "first", "example.test/app:held")
    assert reporting.wait(60)
    stage.kubelet.release(), released.set()

    create_pod(stage, "second", "example.test/app:held")
    wait_until(lambda: state_of(stage, "second")[0] == "Running", "all earlier reports")
    assert state_of(stage, "first") == ("Running", [])


def test_late_news_of_a_pod_does_not_stop_it(stage):
    as_created = create_pod(stage, "first", "example.test/app:held")
    wait_until(lambda: state_of(stage, "first")[0] == "Running", "the pod to run")
    stage.kubelet.hold(":held")
    stage.kubelet.tend(as_created)
    assert state_of(stage, "first") == ("Running", [])


def test_a_report_does_not_reach_a_newer_pod_of_the_same_name(stage):
    stage.kubelet.hold(":held")
    older = create_pod(stage, "first", "example.test/app:1")
    stage.api.send("DELETE", f"{PODS}/first")
    create_pod(stage, "first", "example.test/app:held")
    with pytest.raises(ApiError, match="uid"):
        stage.kubelet.report(older, {"phase": "Running"})
    assert state_of(stage, "first")[0] == "Pending"
