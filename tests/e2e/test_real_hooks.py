"""Released charts whose hook prepares the upgrade, by plain Helm and by `upgrade`, each on a cluster of its own.

No container runs here, so the tests do what each Job's command says."""

import base64
import bz2

import pytest

from differential.previews import PairWithFlags, installed
from harness.basics import PROGRAM, tool


def outcome(pair, helm, program, do_job):
    with installed(pair, helm) as site:
        jobs = []
        site.plane.kubelet.do_job = lambda pod: jobs.append(do_job(site, pod))
        site.user.call(program, "upgrade", pair.name, pair.archive(pair.name, pair.newer), *pair.flags, *pair.then,
                       "-n", site.namespace, timeout=300)
        assert any(jobs), "the hook has not run"
        return site.deployed(pair.name), site.objects(site.kinds())


def kubectl(site, *arguments, stdin=""):
    return site.user.call(tool("kubectl"), *arguments, "-n", site.namespace, stdin=stdin)


def recreate_stateful_set(site, pod):
    return kubectl(site, *pod["spec"]["containers"][0]["command"][1:])


def upgrade_crds(site, pod):
    for volume in pod["spec"].get("volumes", []):
        if volume["name"] == "crds":
            packed = site.api.get(f"/api/v1/namespaces/{site.namespace}/configmaps/{volume['configMap']['name']}")
            crds = bz2.decompress(base64.b64decode(packed["binaryData"]["crds.bz2"])).decode()
            return kubectl(site, *pod["spec"]["containers"][0]["args"][:-1], "-", stdin=crds)
    return None


CHARTS = {
    "tempo-distributed": (
        "1.61.3", "1.61.3", "ingester.persistence.enabled=true",
        "ingester.persistence.size=20Gi,ingester.persistence.enableStatefulSetRecreationForSizeChange=true",
        recreate_stateful_set),
    "kube-prometheus-stack": (
        "75.18.1", "88.5.3",
        "prometheusOperator.admissionWebhooks.failurePolicy=Ignore,nodeExporter.enabled=false,"
        "kubeStateMetrics.enabled=false,grafana.enabled=false",
        "crds.upgradeJob.enabled=true,crds.upgradeJob.forceConflicts=true", upgrade_crds),
}


@pytest.mark.parametrize("chart, helm", [
    ("tempo-distributed", "helm3"), ("tempo-distributed", "helm4"), ("kube-prometheus-stack", "helm4")])
def test_a_hook_prepares_the_upgrade(real_data, chart, helm):
    older, newer, values, more_values, do_job = CHARTS[chart]
    pair = PairWithFlags(real_data / "popular-charts", (chart,), f"{chart}-{older}.tgz", f"{chart}-{newer}.tgz",
                         ("--set", values), ("--set", more_values), "apps")
    version, objects = outcome(pair, helm, "helm", do_job)
    assert version == newer and objects
    assert outcome(pair, helm, PROGRAM, do_job) == (version, objects)
