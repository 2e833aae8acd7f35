"""Pipelines are served in the order of their arrival."""

import os
import signal

import pytest

from harness.basics import wait_until
from harness.charts import app
from harness.processes import cut_power, freeze, send
from harness.stage import leases_in
from harness.user import finish

ROUNDS = int(os.environ.get("HELM_RECONCILE_QUEUE_ROUNDS", 1))


def tickets(stage):
    return stage.api.names(f"{leases_in('apps')}?labelSelector=helm-reconcile/queue")


def arrive(stage, tenant, chart, commit):
    before = tickets(stage)
    process = stage.user.start("upgrade", "app", chart, "-n", "apps", "--wait", "--settle", "0s",
                               "--set", f"image.tag={commit}", env=tenant.env)
    wait_until(lambda: tickets(stage) - before, "its place in the queue")
    return process


def commits(stage):
    return [each["config"]["image"]["tag"] for each in stage.records()[1:]]


@pytest.mark.parametrize("round_number", range(ROUNDS))
def test_eight_pipelines_deploy_in_order_although_one_dies(both, tenant, round_number):
    both.install(app(1))
    both.kubelet.hold("c0")
    chart = both.file_of(app(1))
    pipelines = {f"c{number}": arrive(both, tenant, chart, f"c{number}") for number in range(8)}
    assert "number 8 in the queue" in pipelines["c7"].stderr.readline()
    victim = pipelines.pop(f"c{1 + round_number % 7}")
    cut_power(victim), victim.communicate()
    both.kubelet.release()
    list(map(finish, pipelines.values()))
    assert commits(both) == list(pipelines) and both.image().endswith(list(pipelines)[-1])
    assert len(both.api.items(leases_in("apps"))) == (round_number % 7 == 6)  # Nobody came after the last.


def test_a_pipeline_that_was_passed_while_it_slept_does_not_deploy_last(stage, tenant):
    stage.install(app(1))
    stage.kubelet.hold("c0")
    chart = stage.file_of(app(1))
    first, sleeper, last = (arrive(stage, tenant, chart, f"c{number}") for number in range(3))
    frozen = freeze(sleeper.pid)
    stage.kubelet.release()
    finish(first), finish(last)
    send(frozen, signal.SIGCONT)
    assert "lost its place" in finish(sleeper, 4).words
    assert commits(stage) == ["c0", "c2"]
