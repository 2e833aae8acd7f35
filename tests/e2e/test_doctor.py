"""`doctor`: each check on the control plane, and what must not alarm."""

import base64
import gzip
import json
import re
import time

import pytest
import yaml

from harness import charts, dumps, harvester, troubles
from harness.basics import ROOT, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK, app, crd, deployment, pack, thing
from harness.kubelet import now
from harness.server import Server
from harness.fleet import made_by
from harness.stage import WEBHOOKS
from harness.troubles import APPS, LONG_AGO, unready_since, unschedulable, waiting
from ways import APP_2, INCIDENT, NOW, commands_in, paste

MANAGED_CHARTS = "/apis/management.cattle.io/v3/namespaces/fleet-local/managedcharts"


def examine(stage, *flags, code=2):
    """A scene that is at rest, so that its exit code is known, must look the same in a support bundle."""
    live = stage.ask("doctor", "--detailed-exitcode", *flags, code=code)
    if code is not None:
        saved = stage.ask("doctor", *flags, "--from-dump", dumps.support_bundle(stage))
        unchecked = {each["subject"] for each in saved.json["findings"] if each["id"] == "check-not-run"}
        assert comparable(saved, unchecked) == comparable(live, unchecked)
    return live


def comparable(run, unchecked):
    """Without ages and times, and with less of what an App says less of than Helm's records."""
    findings = [each for each in run.json["findings"] if each["subject"] not in unchecked
                and not (each["id"] == "release-missing" and "targets" in unchecked)
                and each["id"] not in ("check-not-run", "release-file-unreachable")]
    return [(each["id"], each["severity"], each["subject"]) if each["id"].startswith("helm-") else
            re.sub(r"\b(\d+[smhd])+\b|\d{4}-\S+Z", "", said(each)) for each in findings]


def said(finding):
    return " ".join(finding.values())


def as_guest(stage):
    config = stage.plane.config(user={"token": stage.plane.tokens["guest"]})
    return "--kubeconfig", stage.user.write("guest.yaml", config)


def publish_index(stage, *versions):
    """As Rancher keeps it: gzip of JSON, cut into a chain of ConfigMaps."""
    entries = {name: [{"version": version} for version in versions] for name in ("fleet", "fleet-crd")}
    packed = gzip.compress(json.dumps({"entries": entries | {"rancher-webhook": [{"version": WEBHOOK}]}}).encode())
    stage.api.send("DELETE", "/api/v1/namespaces/cattle-system/configmaps")
    for name, part, following in (("index-0", packed[:30], "index-1"), ("index-1", packed[30:], "")):
        stage.api.send("POST", "/api/v1/namespaces/cattle-system/configmaps", {
            "metadata": {"name": name, "annotations": {"catalog.cattle.io/next": following}},
            "binaryData": {"content": base64.b64encode(part).decode()}})
    if stage.api.find("/apis/catalog.cattle.io/v1/clusterrepos") is None:
        stage.define(crd("ClusterRepo", "catalog.cattle.io", "Cluster"))
        stage.api.send("POST", "/apis/catalog.cattle.io/v1/clusterrepos", thing(
            "catalog.cattle.io/v1", "ClusterRepo", "rancher-charts",
            status={"indexConfigMapName": "index-0", "indexConfigMapNamespace": "cattle-system"}))


def add_bundles(stage, **summaries):
    stage.define(crd("Bundle", "fleet.cattle.io", version="v1alpha1"))
    if not stage.api.find("/api/v1/namespaces/fleet-local"):
        stage.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": "fleet-local"}})
    for name, summary in summaries.items():
        stage.api.send("POST", "/apis/fleet.cattle.io/v1alpha1/namespaces/fleet-local/bundles",
                       thing("fleet.cattle.io/v1alpha1", "Bundle", name, status={"summary": summary},
                             spec={"paused": "paused" in name}, metadata={"name": name, "annotations": (
                                 made_by(name.removeprefix("mcc-")) if name.startswith("mcc-") else {})}))


def add_managed_chart(stage, name, **fields):
    stage.define(crd("ManagedChart", "management.cattle.io", version="v3"))
    stage.api.send("POST", MANAGED_CHARTS, thing("management.cattle.io/v3", "ManagedChart", name, **fields))


def test_a_healthy_cluster_gives_no_finding_to_the_read_only_role(stage):
    for chart in charts.rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    harvester.run_rancher(stage)
    harvester.be_harvester(stage, "v1.5.0")
    publish_index(stage, FLEET)
    add_bundles(stage, **{"mcc-ready": {"ready": 1}}, starting={"waitApplied": 1})
    add_managed_chart(stage, "ready")
    stage.define(crd("Cluster", "fleet.cattle.io", version="v1alpha1"))
    stage.define(crd("Addon", "harvesterhci.io", version="v1beta1"))
    troubles.service(stage, "served", ready=True)
    stage.api.send("POST", WEBHOOKS, troubles.webhook("served"))
    stage.api.send("POST", WEBHOOKS, troubles.webhook("optional", policy="Ignore"))
    troubles.storage_class(stage, "lazy", volumeBindingMode="WaitForFirstConsumer")
    troubles.claim(stage, "unused", storageClassName="lazy")
    troubles.volume(stage, "root", nfs={"server": "fd00::1", "path": "/"})
    troubles.pod(stage, "starting", waiting("ContainerCreating"), warning="FailedMount: failed to sync secret cache")
    troubles.pod(stage, "evicted", {"phase": "Failed", "reason": "Evicted"} | {
        "conditions": unready_since(LONG_AGO)["conditions"]})
    done = {"terminated": {"exitCode": 1}}
    troubles.pod(stage, "operation", unready_since(LONG_AGO) | waiting("", state=done), restartPolicy="Never")
    troubles.pod(stage, "retrying", waiting("CrashLoopBackOff"), restartPolicy="OnFailure")
    paused = unready_since(LONG_AGO)
    paused["conditions"].append({"type": "kubevirt.io/virtual-machine-unpaused", "status": "False"})
    troubles.pod(stage, "vm", paused)
    troubles.pod(stage, "probing", unready_since(now()), warning="Unhealthy: not yet")
    stage.create(*yaml.safe_load_all((ROOT / "manifests/read-only/role.yaml").read_text()), thing(
        "rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "guest", subjects=[{"kind": "User", "name": "guest"}],
        roleRef={"kind": "ClusterRole", "name": "helm-reconcile-read-only"}), namespace="harvester-system")
    flags = ("-f", stage.user.write("release.yaml", harvester.release_file()), *as_guest(stage))

    run = wait_until(lambda: (r := examine(stage, *flags, code=None)).findings() == [] and r, "no finding")
    assert run.code == 0 and {check["ran"] for check in run.json["checks"]} == {True}
    shown = stage.run("doctor", "-v", *flags)
    assert "Nothing was found that blocks an upgrade." in shown.out
    assert {line.split()[0] for line in shown.err.splitlines()} == {"GET"}


def test_each_trouble_of_a_pod(stage):
    killed = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
    troubles.pod(stage, "a", waiting("ErrImagePull"), warning="Failed: https://me:hunter2@example.test says \x1b[2J")
    troubles.pod(stage, "b", waiting("CrashLoopBackOff", lastState=killed))
    troubles.pod(stage, "c", waiting("CreateContainerConfigError"))
    troubles.pod(stage, "d", unschedulable("0/3 nodes are available: 3 Insufficient cpu"))
    creating = unready_since(LONG_AGO) | {"phase": "Pending"}
    troubles.pod(stage, "e1", creating, warning='FailedMount: configmap "conf" not found')
    troubles.pod(stage, "e2", creating, warning="FailedCreatePodSandBox: no network")
    troubles.pod(stage, "f", unready_since(LONG_AGO), warning="Unhealthy: Readiness probe failed")
    troubles.pod(stage, "g", unready_since(LONG_AGO))
    troubles.warn(stage, "Pod", "g", "Unhealthy: about an earlier pod of this name", uid="another")
    run = examine(stage)
    assert run.findings() == ["image-pull", "crash-loop", "container-config", "pod-unschedulable", "mount-failed",
                              "sandbox-failed", "probe-failed", "pod-not-ready"]
    assert "kubectl -n apps logs b -c main --previous" in run.finding("crash-loop")["fix"]
    assert "out of memory" in run.finding("crash-loop")["message"]
    assert "example.test says" in run.finding("image-pull")["evidence"]
    assert "hunter2" not in run.out and "\x1b" not in run.finding("image-pull")["evidence"]


def test_a_namespace_that_does_not_go_away(stage):
    with troubles.terminating_namespace(stage, "leaving"):
        [finding] = examine(stage).json["findings"]
        assert (finding["id"], finding["subject"]) == ("namespace-terminating", "namespace leaving")
        assert "example.test/hold" in finding["evidence"]
        [command] = commands_in(finding)
        assert "held" in stage.user.call("sh", "-ec", command).out


def test_a_stateful_sets_bad_pod_blocks_its_rollback(stage):
    def with_db(number):
        return pack("app", f"{number}.0.0", [thing("apps/v1", "StatefulSet", "db", spec={
            "selector": {"matchLabels": {"app": "db"}}, "template": charts.pod_template("db", charts.IMAGE)})])

    stage.install(with_db(1), "--wait")
    stage.abandon(with_db(2))
    assert "pod-blocks-rollout" not in stage.ask("doctor").findings()

    failed = stage.ask("repair", "app", "--yes", *NOW, "--timeout", "3s", code=5).finding("pod-blocks-rollout")
    assert commands_in(failed) == commands_in(examine(stage).finding("pod-blocks-rollout"))
    paste(stage, failed)
    stage.user.call("kubectl", "-n", "apps", "rollout", "status", "statefulset/db", "--timeout=30s")
    stage.run("repair", "app", "--yes", *NOW)
    assert stage.deployed()[0] == "1.0.0"


def test_a_dead_node_stands_for_its_pods_and_an_upgrade_may_reboot_it(stage, upgrade_server):
    minutes_ago = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 600))
    stage.api.send("POST", "/api/v1/nodes", thing("v1", "Node", "third", status={"conditions": [
        {"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown", "lastTransitionTime": minutes_ago}]}))
    troubles.pod(stage, "web", unready_since(minutes_ago), nodeName="third", terminationGracePeriodSeconds=0)
    assert examine(stage).findings() == ["node-not-ready"]

    harvester.start_upgrade(stage, upgrade_server, harvester.release_file())
    stage.api.send("PATCH", f"{harvester.UPGRADES}/hvst-1", {
        "metadata": {"labels": {"harvesterhci.io/upgradeState": "UpgradingNodes"}}})
    assert set(examine(stage).findings()) == {"release-missing", "upgrade-phase"}


def test_replicas_are_told_once_and_the_clusters_own_pods_block(stage):
    stage.kubelet.hold(":gone")
    for namespace in ("apps", "cattle-system"):
        stage.create(deployment("web", "example.test/web:gone", replicas=3), namespace=namespace)
    wait_until(lambda: sum("containerStatuses" in pod["status"] for pod in stage.api.items("/api/v1/pods")) == 6,
               "six stuck pods")
    findings = examine(stage).json["findings"]
    assert [(each["id"], each["severity"], each["subject"].split("/")[0]) for each in findings] == [
        ("image-pull", "blocker", "cattle-system"), ("image-pull", "warning", "apps")]


@pytest.mark.parametrize("route", ["inline", "claim", "csi"])
def test_an_nfs_server_that_holds_a_path(stage, route):
    source = {"nfs": {"server": "192.0.2.7:/", "path": "/srv/data"}} if route != "csi" else {
        "csi": {"driver": "nfs.csi.k8s.io", "volumeHandle": "a", "volumeAttributes": {"server": "192.0.2.7:/"}}}
    volumes = [{"name": "data"} | source]
    if route != "inline":
        troubles.volume(stage, "share", **source)
        volumes = troubles.claim(stage, "data", "Bound", volumeName="share")
    troubles.pod(stage, "web", waiting("ContainerCreating"), volumes, "FailedMount: access denied by server")
    [finding] = examine(stage).json["findings"]
    assert finding["id"] == "nfs-malformed-server" and "Set the server to 192.0.2.7. " in finding["fix"]
    assert ("recreate" in finding["fix"]) == (route != "inline") and "access denied" in finding["evidence"]


def test_an_unbound_claim_is_the_cause_and_its_pod_is_not(stage):
    troubles.storage_class(stage, "disk")
    pending = unschedulable("0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims")
    for name, spec in {"a": {}, "b": {"storageClassName": "gone"}, "c": {"storageClassName": "disk"},
                       "young": {"storageClassName": "disk"}}.items():
        troubles.pod(stage, name, pending, troubles.claim(stage, name, **spec))
    troubles.warn(stage, "PersistentVolumeClaim", "c", "ProvisioningFailed: the pool is full")
    troubles.pod(stage, "d", pending, [{"name": "data", "persistentVolumeClaim": {"claimName": "d"}}])
    run = examine(stage)
    assert run.findings() == ["pvc-unbound"] * 4
    for finding, words in zip(run.json["findings"], ["none was the default", "gone, does not exist", "the pool is full",
                                                     "needs this claim"]):
        assert words in said(finding)


def test_an_api_service_is_followed_to_its_pods_event(stage):
    troubles.service(stage, "metrics")
    troubles.pod(stage, "metrics", waiting("ContainerCreating"))
    troubles.api_service(stage, "metrics")
    assert examine(stage, code=0).findings("note") == ["apiservice-unavailable"]

    stage.api.send("PATCH", f"{APPS}/pods/metrics/status", {"status": waiting("ImagePullBackOff")})
    troubles.warn(stage, "Pod", "metrics", "Failed: manifest unknown")
    cause, effect = examine(stage).json["findings"]
    assert (cause["id"], effect["id"]) == ("image-pull", "apiservice-unavailable")
    assert "manifest unknown" in cause["evidence"] and "see image-pull of apps/metrics" in effect["evidence"]
    assert "delete" not in effect["fix"]


def test_a_webhook_is_followed_to_the_end(stage):
    stage.api.send("POST", WEBHOOKS, troubles.webhook("guard"))
    [finding] = examine(stage).json["findings"]
    assert (finding["id"], finding["severity"]) == ("webhook-no-endpoints", "blocker")
    assert "does not exist" in finding["evidence"] and "delete validatingwebhookconfiguration guard" in finding["fix"]

    troubles.service(stage, "guard")
    stage.create(deployment("guard", "example.test/guard", replicas=0))
    assert "kubectl -n apps scale deployment guard" in examine(stage).finding("webhook-no-endpoints")["fix"]

    stage.api.send("DELETE", "/apis/apps/v1/namespaces/apps/deployments/guard")
    troubles.pod(stage, "guard", waiting("CrashLoopBackOff"))
    assert examine(stage).findings("blocker") == ["crash-loop", "webhook-no-endpoints"]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_pods_that_the_api_server_refuses(stage, kind):
    stage.create(deployment("web", template=charts.pod_template(
        "web", "example.test/web", priorityClassName="absent")) | {"kind": kind})
    run = wait_until(lambda: (r := examine(stage, code=None)).findings() and r, "the controller")
    assert run.findings() == ["pod-not-created"] and "absent" in run.finding("pod-not-created")["evidence"]


def test_a_pasted_fix_acts_on_the_cluster_that_was_examined(stage):
    stage.api.send("POST", WEBHOOKS, troubles.webhook("guard"))
    config = stage.user.write("a config", stage.plane.config(name="there") | {"current-context": "elsewhere"})
    run = examine(stage, "--kubeconfig", config, "--kube-context", "there")
    stage.user.call("sh", "-c", run.finding("webhook-no-endpoints")["fix"].splitlines()[-1], env={"KUBECONFIG": config})
    assert examine(stage, code=0).findings() == []


def test_a_failed_hook_and_the_release_that_it_failed(stage):
    hook = charts.hook_job("migrate", "pre-upgrade", "example.test/migrate:1")
    hook["spec"]["backoffLimit"] = 0
    hook["spec"]["template"]["metadata"]["labels"]["unattended"] = "yes"
    stage.install(app(1))
    helm = stage.user.spawn(["helm", "upgrade", "app", stage.file_of(app(2, hook)), "-n", "apps"])
    [pod] = wait_until(lambda: stage.api.names(f"{APPS}/pods?labelSelector=app=migrate"), "the hook's pod")
    stage.api.send("PATCH", f"{APPS}/pods/{pod}/status", {"status": {"phase": "Failed"} | waiting(
        "", state={"terminated": {"exitCode": 3, "reason": "Error"}})})
    helm.communicate(timeout=60)
    run = examine(stage)
    assert run.findings() == ["crash-loop", "hook-failed", "helm-failed"]
    assert "status 3" in run.finding("crash-loop")["evidence"]


def test_a_failed_apply_names_a_hanging_hook_as_doctor_does(stage):
    hook = charts.hook_job("migrate", "pre-upgrade", "example.test/migrate:gone")
    stage.install(app(1))
    stage.repository.publish(app(2, hook))
    stage.kubelet.hold(":gone")
    run = stage.ask("apply", "--yes", *APP_2, "--timeout", "3s", code=5)
    assert run.findings()[-2:] == ["image-pull", "hook-failed"]
    assert "kubectl -n apps logs job/migrate" in run.finding("hook-failed")["fix"]


def test_a_pending_release_in_any_namespace(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    assert "helm-pending" in examine(stage).findings("note")
    stage.install(charts.pack("other", "1.0.0", []))
    assert "but another release is pending" in stage.run("status", "--target", "apps/other=1.0.0").out
    assert examine(stage, *NOW).findings("warning") == ["image-pull", "helm-pending"]
    run = examine(stage, *APP_2, *NOW)
    assert run.findings().count("helm-pending") == 1
    assert "apply --target apps/app=2.0.0" in run.finding("helm-pending")["fix"]


def test_an_uninstall_that_has_not_ended(stage):
    stage.install(app(1))
    stage.forge_status("app", 1, "uninstalling")
    assert examine(stage).findings("warning") == ["helm-uninstalling"]


def test_one_chart_that_ranchers_index_lacks_holds_up_the_others(stage):
    for chart in charts.rancher_charts("105.0.0+up0.11.0", "105.0.0+up0.6.0"):
        stage.install(chart)
    harvester.run_rancher(stage)
    publish_index(stage, FLEET_RC)
    assert stage.ask("status").findings() == ["rancher-index-stale"] * 2


def test_hidden_prereleases_and_ranchers_index(stage):
    stage.install_candidates()
    stage.install(charts.pack("app", "1.0.0+up2.0.0-rc1", []))
    run = examine(stage)
    assert run.findings("warning") == ["hidden-prerelease"] * 3 and run.findings("note") == ["hidden-prerelease"]

    publish_index(stage, FLEET_RC)
    harvester.set_setting(stage, "server-version", value="v2.10.1")
    assert "rancher-index-stale" not in examine(stage, *INCIDENT).findings()
    harvester.set_setting(stage, "server-version", value="v2.11.0")
    run = examine(stage, *INCIDENT)
    assert run.findings("blocker") == ["rancher-index-stale"] * 2 + ["rancher-skip-prerelease"] * 3
    stage.user.call("sh", "-c", run.finding("rancher-index-stale")["fix"].splitlines()[-1])
    assert stage.api.get("/apis/catalog.cattle.io/v1/clusterrepos/rancher-charts")["spec"]["forceUpdate"] <= now()

    publish_index(stage, FLEET_RC, FLEET)
    assert "rancher-index-stale" not in examine(stage, *INCIDENT).findings()
    stage.api.send("DELETE", "/api/v1/namespaces/cattle-system/configmaps/index-1")
    assert "breaks at index-1" in examine(stage, *INCIDENT).finding("check-not-run")["evidence"]


def test_fleet_bundles(stage):
    patch = json.dumps({"data": {"tls.crt": "hunter2"}})
    changed = {"bundleState": "Modified", "modifiedStatus": [{"kind": "Secret", "name": "tls", "patch": patch}]}
    unready = {"bundleState": "NotReady", "nonReadyStatus": [{"kind": "Deployment", "name": "web"}]}
    add_bundles(stage, a={"modified": 1, "nonReadyResources": [changed]},
                b={"errApplied": 1, "nonReadyResources": [{"bundleState": "ErrApplied", "message": "no such kind"}]},
                c={"desiredReady": 1, "nonReadyResources": [unready]},
                **{"mcc-paused": {}})
    assert [(each["id"], each["evidence"]) for each in examine(stage).json["findings"]] == [
        ("bundle-error", "no such kind"), ("bundle-modified", "Secret tls differs in data.tls.crt"),
        ("bundle-not-ready", "Deployment web is not ready"), ("bundle-not-ready", "")]


def test_the_commands_for_a_drifted_bundle_work_when_pasted(stage):
    drift = {"apiVersion": "v1", "kind": "ConfigMap", "name": "it's", "patch": '{"data":{"a/b":"1"}}'}
    add_bundles(stage, **{"mcc-web": {"modified": 1, "nonReadyResources": [{"modifiedStatus": [drift]}]}})
    add_managed_chart(stage, "web", spec={"chart": "web"})
    for line in examine(stage).finding("bundle-modified")["fix"].splitlines():
        if line.startswith("  kubectl"):
            stage.user.call("sh", "-c", line)
    assert stage.api.items("/apis/fleet.cattle.io/v1alpha1/bundles")[0]["spec"]["forceSyncGeneration"] == 1
    assert stage.api.get(f"{MANAGED_CHARTS}/web")["spec"] == {"chart": "web", "diff": {"comparePatches": [
        {"apiVersion": "v1", "kind": "ConfigMap", "name": "it's", "jsonPointers": ["/data/a~1b"]}]}}


def test_a_budget_that_holds_a_drain_is_the_one_that_the_api_server_obeys(stage, upgrade_server):
    stage.api.send("POST", "/api/v1/nodes", thing("v1", "Node", "third", spec={"unschedulable": True}, status={
        "conditions": [{"type": "Ready", "status": "True"}]}))
    running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    for name in ("vm", "free"):
        troubles.pod(stage, name, running, nodeName="third", terminationGracePeriodSeconds=0)
    budget = "/apis/policy/v1/namespaces/apps/poddisruptionbudgets"
    stage.api.send("POST", budget, {"metadata": {"name": "keep"}, "spec": {
        "minAvailable": 1, "selector": {"matchLabels": {"app": "vm"}}}})
    stage.api.send("PATCH", f"{budget}/keep/status", {"status": {
        "observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1, "disruptionsAllowed": 0}})
    harvester.start_upgrade(stage, upgrade_server, harvester.release_file())
    stage.api.send("PATCH", f"{harvester.UPGRADES}/hvst-1", {
        "metadata": {"labels": {"harvesterhci.io/upgradeState": "UpgradingNodes"}},
        "status": {"nodeStatuses": {"third": {"state": "Pre-drained"}}}})
    run = examine(stage)
    assert run.findings().count("drain-blocked") == 1 and "third" in run.finding("upgrade-phase")["evidence"]
    assert "budget apps/keep forbids the eviction of pod apps/vm" in run.finding("drain-blocked")["message"]
    for name, status in {"vm": 429, "free": 201}.items():
        with stage.api.open("POST", f"{APPS}/pods/{name}/eviction?dryRun=All", thing(
                "policy/v1", "Eviction", name)) as reply:
            assert reply.status == status


def test_the_upgrade_path(stage, upgrade_server):
    for chart in charts.rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    text = harvester.release_file() + "minUpgradableVersion: v1.4.2\n"
    harvester.be_harvester(stage, "v1.4.2-rc1")
    run = examine(stage, "-f", stage.user.write("release.yaml", text))
    assert [each["fix"] for each in run.json["findings"]] == ["Upgrade to v1.4.2 first."] * 2

    harvester.start_upgrade(stage, upgrade_server, text)
    stage.api.send("PATCH", f"{harvester.UPGRADES}/hvst-1", {"status": {"previousVersion": "v1.5.0"}})
    assert examine(stage, code=0).findings() == ["upgrade-phase"]

    stage.api.send("PATCH", f"{harvester.UPGRADES}/hvst-1", {
        "metadata": {"labels": {"harvesterhci.io/upgradeState": "Failed"}},
        "status": {"previousVersion": "v1.6.0", "repoInfo": yaml.dump({"release": yaml.safe_load(text)}),
                   "nodeStatuses": {"first": {"state": "Failed", "reason": "BackoffLimitExceeded"}}}})
    assert [each["evidence"] for each in examine(stage).json["findings"]] == [
        "Harvester's words: downgrading is prohibited", "node first: BackoffLimitExceeded"]


def test_what_cannot_be_checked_is_said_and_the_rest_goes_on(stage):
    troubles.pod(stage, "web", waiting("ErrImagePull"))
    assert "add -n NAMESPACE" in stage.run("doctor", *as_guest(stage), code=1).words

    rbac = "rbac.authorization.k8s.io/v1"
    rule = {"apiGroups": ["*"], "resources": ["pods", "apiservices"], "verbs": ["list"]}
    stage.create(thing(rbac, "ClusterRole", "pods", rules=[rule]),
                 thing(rbac, "ClusterRoleBinding", "pods", subjects=[{"kind": "User", "name": "guest"}],
                       roleRef={"kind": "ClusterRole", "name": "pods"}))
    troubles.api_service(stage, "metrics")
    run = wait_until(lambda: (r := examine(stage, *as_guest(stage), code=None)).code == 2 and r, "the role")
    assert run.findings("warning") == ["image-pull", "apiservice-unavailable"]
    assert "delete" not in run.finding("apiservice-unavailable")["fix"]
    assert "for lack of permission" in run.finding("check-not-run")["message"]
    assert [check["name"] for check in run.json["checks"] if check["ran"]] == [
        "upgrade", "pods", "api-services", "api-versions", "logs"]
    assert "Not run: fleet-bundles: the cluster has no Fleet API" in stage.run("doctor", "-v").out


def test_no_cluster_and_bad_targets_are_errors(stage):
    with Server() as stranger:
        assert "Kubernetes API server" in stage.run("doctor", env={"HELM_KUBEAPISERVER": stranger.url}, code=1).words
    assert "credentials" in stage.run("doctor", env={"HELM_KUBETOKEN": "wrong"}, code=1).words
    assert "absent.yaml" in stage.run("doctor", "-f", "absent.yaml", code=1).words
