"""What a real kubelet and scheduler report, as `doctor` and `apply` read it."""

from harness.charts import app, claim, deployment, pack
from harness.node import BUSYBOX
from ways import APP_2

TROUBLES = {
    "image-pull": ({"image": "example.test/absent:1"}, {}),
    "crash-loop": ({"command": ["false"]}, {}),
    "container-config": ({"envFrom": [{"secretRef": {"name": "absent"}}]}, {}),
    "probe-failed": ({"readinessProbe": {"tcpSocket": {"port": 81}, "periodSeconds": 1}}, {}),
    "pod-unschedulable": ({"resources": {"requests": {"cpu": "4000"}}}, {}),
    "mount-failed": ({"volumeMounts": [{"name": "data", "mountPath": "/data"}]},
                     {"volumes": [{"name": "data", "configMap": {"name": "absent"}}]}),
    "pvc-unbound": ({}, {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "pvc-unbound"}}]})}


def troubled(trouble):
    made = deployment(trouble, BUSYBOX)
    container, pod = TROUBLES[trouble]
    made["spec"]["template"]["spec"] |= pod
    made["spec"]["template"]["spec"]["containers"][0] |= container
    return made


def test_a_healthy_node(stage):
    stage.install(app(1), "--wait")
    stage.repository.publish(app(2))
    stage.run("apply", "--yes", *APP_2, "--settle", "2s")
    assert stage.deployed()[0] == "2.0.0"
    assert stage.ask("doctor", *APP_2, "--detailed-exitcode").findings() == []


def test_a_failing_apply_and_then_doctor_name_each_trouble(stage):
    stage.install(app(1))
    stage.create(claim("pvc-unbound"))
    stage.repository.publish(app(2, *map(troubled, TROUBLES)))

    def causes(run):
        found = [each for each in run.json["findings"] if each["id"] != "helm-failed"]
        assert all(each["id"] in each["subject"] for each in found), found
        return {each["id"] for each in found}

    assert causes(stage.ask("apply", "--yes", *APP_2, "--timeout", "25s", code=5)) == set(TROUBLES)
    assert stage.history() == "1:deployed 2:failed"
    # On its own, `doctor` gives a probe and a mount some minutes to come right.
    assert causes(stage.ask("doctor")) == set(TROUBLES) - {"probe-failed", "mount-failed"}


def test_a_container_that_crashes_after_helm_has_seen_it_ready(stage):
    stage.install(app(1))
    crashing = deployment("app")
    crashing["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", "sleep 4; exit 1"]
    stage.repository.publish(pack("app", "2.0.0", [crashing]))
    assert stage.ask("apply", "--yes", *APP_2, "--timeout", "8s", code=5).findings("blocker") == ["crash-loop"]
