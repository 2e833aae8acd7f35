"""The Job, the drop-in and Rancher's own pods, in containers that really run."""

import base64
import re
import shutil
import subprocess

import pytest

from harness.basics import PROGRAM, ROOT, tool, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK, fleet, pod_template, thing
from harness.harvester import OPERATION_POD, UPGRADE_SCRIPT, announce_upgrade, name_operation, release_file, run_rancher
from harness.node import BUSYBOX, SHARED, add_libraries, add_program
from harness.user import finish
from ways import INCIDENT

JOB_IMAGE = re.search("image: (.*)", (ROOT / "manifests/job/job.yaml").read_text())[1]


def kubectl(stage, *arguments, **options):
    return stage.user.call(tool("kubectl"), *arguments, **options).out


def wait_for(stage, namespace, name, condition):
    kubectl(stage, "-n", namespace, "wait", name, f"--for={condition}", "--timeout=2m")


def follow_the_manual(stage, words):
    """Starts the block of commands in docs/harvester.md that has these words."""
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs/harvester.md").read_text(), re.S)
    [commands] = [block for block in blocks if words in block]
    return stage.user.spawn(["sh", "-ec", f"cd {ROOT}\n{commands}"])


def pod(name, app, image, command, **spec):
    made = thing("v1", "Pod", name) | pod_template(app, image, **spec)
    made["metadata"]["name"] = name
    made["spec"]["containers"][0]["command"] = command
    return made


def make_administrator(stage, namespace):
    kubectl(stage, "create", "clusterrolebinding", stage.user.home.parent.name.replace("_", "-"),
            "--clusterrole=cluster-admin", f"--serviceaccount={namespace}:default")


@pytest.fixture(scope="module")
def job_image(node):
    subprocess.run([ROOT / "scripts/image", archive := SHARED / "job.tar", PROGRAM, tool("helm3"), tool("kubectl")],
                   check=True)
    node.load(archive)


@pytest.fixture
def stuck_upgrade(stage):
    """Nothing translates ClusterIPs here, so only the API server's proxy reaches its release file."""
    stage.install_candidates()
    announce_upgrade(stage)
    serve = 'mkdir /tmp/harvester-iso; echo "$0" >/tmp/harvester-iso/harvester-release.yaml; httpd -f -h /tmp'
    stage.create(pod("repo", "repo", BUSYBOX, ["sh", "-c", serve, release_file()], terminationGracePeriodSeconds=0),
                 thing("v1", "Service", "upgrade-repo-hvst-1", spec={
                     "selector": {"app": "repo"}, "ports": [{"port": 80}]}), namespace="harvester-system")
    run_rancher(stage)


def test_the_job_beside_a_rancher_pod_that_crashes(stage, job_image, stuck_upgrade):
    stage.create(pod("crashing", "rancher", "example.test/rancher:v2.11.0", ["false"]), namespace="cattle-system")
    wait_for(stage, "cattle-system", "pod/crashing", "jsonpath={.status.phase}=Running")

    log = finish(follow_the_manual(stage, "kubectl apply -k")).words

    assert "Targets: Harvester v1.5.0's release file, upgrade hvst-1" in log
    wait_for(stage, "cattle-system", "job/helm-reconcile", "condition=Complete")
    assert (stage.deployed("fleet")[0], stage.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK)
    finish(follow_the_manual(stage, "kubectl delete -k"))


def test_aborting_the_job_leaves_nothing_pending(stage, job_image, stuck_upgrade):
    stage.helm("upgrade", "fleet", stage.file_of(fleet(FLEET_RC)), "--set", "image.repository=example.test/absent")
    kubectl(stage, "apply", "-k", ROOT / "manifests/job")
    wait_until(lambda: any(each["spec"]["containers"][0]["image"] == "example.test/absent:v0.12.0"
                           for each in stage.api.items("/api/v1/pods")), "Helm to wait")

    finish(follow_the_manual(stage, "kubectl delete -k"))

    # Over a failed revision Rancher would drop the values, so the run goes back.
    assert stage.history("fleet") == "1:superseded 2:superseded 3:failed 4:deployed"
    assert stage.deployed("fleet") == (FLEET_RC, {"image": {"repository": "example.test/absent"}})
    assert "helm-reconcile" not in stage.api.names("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings")


def test_the_drop_in_built_by_its_dockerfile(stage, node, stuck_upgrade):
    root = node.new_root("harvester-upgrade")
    for name, program in {"bash": shutil.which("bash"), "jq": shutil.which("jq"), "helm": tool("helm3"),
                          "kubectl": tool("kubectl"), "upgrade_manifests.sh": UPGRADE_SCRIPT}.items():
        add_program(root, program, name)
    (root / "usr/bin/env").symlink_to("/bin/busybox")
    add_libraries(root, PROGRAM)  # The packaged program needs none.
    stage.user.call(ROOT / "scripts/packaging/assemble", package := SHARED / "package", PROGRAM)
    base, image = "docker.io/rancher/harvester-upgrade:v1.8.0", "example.test/drop-in:1"
    buildah = ("buildah", "--storage-driver=overlay")
    node.call(*buildah, "tag", node.call(*buildah, "pull", "-q", f"oci-archive:{node.pack(base, root)}").strip(), base)
    node.call(*buildah, "build", "--isolation=chroot", "--pull-never", "-t", image,
              "-f", package / "manifests/upgrade-image/Dockerfile", "--build-arg=FROM_VERSION=v1.7.0",
              "--build-arg=TO_VERSION=v1.8.0", "--build-arg=HOOK_FLAGS=--grace 1m --verbose", package)
    node.call(*buildah, "push", image, f"docker-archive:{SHARED}/drop-in.tar:{image}")
    node.load(SHARED / "drop-in.tar")

    make_administrator(stage, "harvester-system")
    job = pod("apply-manifests", "apply", image, ["upgrade_manifests.sh"], restartPolicy="Never")
    job["spec"]["containers"][0]["env"] = [
        {"name": name, "value": value} for name, value in
        {"HARVESTER": "v1.8.0", "FLEET": FLEET, "WEBHOOK": WEBHOOK}.items()]
    stage.create(job, namespace="harvester-system")
    wait_for(stage, "harvester-system", "pod/apply-manifests", "condition=Ready")
    log = kubectl(stage, "-n", "harvester-system", "logs", "-f", "apply-manifests")

    assert "helm upgrade fleet-crd" in log and log.endswith("The upgrade is done.\n"), log
    assert (stage.deployed("fleet")[0], stage.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK)


def test_a_rancher_operation_whose_helm_is_killed(stage, node, job_image):
    stage.install_candidates()
    make_administrator(stage, "cattle-system")
    chart = fleet(FLEET)
    stage.create(thing("v1", "Secret", "chart", data={"fleet.tgz": base64.b64encode(chart.archive).decode()}),
                 namespace="cattle-system")
    operation = pod("helm-operation-x", "helm", JOB_IMAGE, [
        "helm", "upgrade", "fleet", "/chart/fleet.tgz", "-n", "cattle-fleet-system", "--wait",
        "--set", "image.tag=absent"], restartPolicy="Never")
    operation["spec"]["volumes"] = [{"name": "chart", "secret": {"secretName": "chart"}}]
    operation["spec"]["containers"][0]["volumeMounts"] = [{"name": "chart", "mountPath": "/chart"}]
    operation["spec"]["containers"].append({"name": "proxy", "image": BUSYBOX})
    stage.create(operation, namespace="cattle-system")
    name_operation(stage, ("fleet", FLEET))
    stage.await_stuck_pod(":absent")
    apply = ("apply", "--yes", *INCIDENT, "--only", "fleet", "--settle", "0s")

    assert "helm-operation-x" in stage.run(*apply, "--stale-after", "0s", code=4).words

    def helm_container():
        return stage.api.get(OPERATION_POD)["status"]["containerStatuses"][0]

    node.call("ctr", "-n", "k8s.io", "tasks", "kill", "--signal=KILL",
              helm_container()["containerID"].removeprefix("containerd://"))
    wait_until(lambda: "terminated" in helm_container()["state"], "the kubelet to report it")
    assert stage.api.get(OPERATION_POD)["status"]["phase"] == "Running"
    assert stage.history("fleet") == "1:deployed 2:pending-upgrade"

    stage.run(*apply)  # With no wait: the pod proves that its Helm is dead.
    assert stage.deployed("fleet") == (FLEET, {})
