"""A write reaches the API server, and its reply does not come back."""

import pytest

from harness.basics import wait_until
from harness.charts import app
from harness.proxy import calls
from harness.stage import lease_of
from harness.user import finish
from ways import APP_2

each_loss = pytest.mark.parametrize("status", [0, 504], ids=["hung-up", "gateway-timeout"])


@pytest.fixture
def apply(stage, proxy):
    stage.install(app(1))
    stage.repository.publish(app(2))
    return "apply", "--yes", *APP_2, "--kubeconfig", proxy.kubeconfig


@each_loss
def test_a_lease_that_we_made_is_ours(stage, proxy, apply, status):
    rule = proxy.lose_reply(calls("POST", "/leases"), status=status)
    stage.run(*apply)
    assert rule.spoilt == 1 and stage.deployed()[0] == "2.0.0"
    assert stage.api.find(lease_of()) is None


def test_a_lease_that_we_renewed_is_still_ours(stage, proxy, apply):
    rule = proxy.lose_reply(calls("PUT", "/leases/helm-reconcile.app"))
    stage.kubelet.hold("v2.0.0")
    process = stage.user.start(*apply)
    wait_until(lambda: rule.matches > 3, "further renewals")
    stage.kubelet.release()
    finish(process)
    assert rule.spoilt == 1 and stage.deployed()[0] == "2.0.0"


def test_a_lease_that_was_not_made_is_not_held(stage, proxy, apply):
    rule = proxy.fail(calls("POST", "/leases"))
    assert "HTTP 500" in stage.run(*apply, code=1).words
    assert rule.spoilt == 1 and stage.history() == "1:deployed"


@pytest.mark.parametrize("path", ["/secrets", "/configmaps"])
def test_one_failed_dry_run_is_no_refusal(stage, proxy, path):
    stage.install(app(1))
    stage.repository.publish(app(2))
    rule = proxy.fail(lambda call: "dryRun" in call.query and path in call.path)
    stage.run("plan", *APP_2, "--kubeconfig", proxy.kubeconfig)
    assert rule.spoilt == 1
