"""These tests run on a real node, which scripts/test-node prepares."""

import pytest

from harness.basics import tool, wait_until
from harness.charts import FLEET, WEBHOOK, rancher_charts
from harness.harvester import CATALOG
from harness.node import Node
from harness.server import Server
from harness.stage import CRDS, Stage


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    """It has the sample charts' images, and a Rancher image with the final charts in its catalog."""
    with Node(tmp_path_factory.mktemp("node")) as started, Server() as catalog:
        started.provide("example.test/app:v1.0.0", "example.test/app:v2.0.0",
                        "example.test/fleet:v0.12.0-rc.3", "example.test/fleet:v0.12.0",
                        "example.test/rancher-webhook:v0.7.0-rc.9", "example.test/rancher-webhook:v0.7.0")
        root = started.new_root("rancher")
        catalog.publish(*rancher_charts(FLEET, WEBHOOK))
        catalog.copy_to(root / CATALOG[1:])
        started.load(started.pack("example.test/rancher:v2.11.0", root))
        yield started


@pytest.fixture
def stage(node, repository, user):
    made = Stage(node, repository, user, "helm3")
    yield made
    user.stop_all()
    for name in node.api.names(CRDS):
        node.api.send("DELETE", f"{CRDS}/{name}")
    user.call(tool("kubectl"), "delete", "deployments,replicasets,jobs,pods,services,secrets,configmaps,pvc,events",
              "--all-namespaces", "--force", "--wait=false",
              "--field-selector=metadata.namespace!=default,metadata.namespace!=kube-system,"
              "metadata.name!=kube-root-ca.crt")
    wait_until(lambda: not node.api.items("/api/v1/pods") and not node.api.items(CRDS), "an empty cluster")
