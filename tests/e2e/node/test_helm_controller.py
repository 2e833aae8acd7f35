"""A Job like helm-controller's, whose container really crashes."""

from harness.basics import wait_until
from harness.helm_controller import JOB, HelmController, job, shipped
from harness.node import BUSYBOX
from ways import NOW


def test_a_crashing_job_is_held_for_the_repair_and_then_gets_a_new_pod(stage):
    controller = HelmController(stage.plane, stage.user)  # Only for its HelmChart: it is given no turn.
    stage.install(shipped(1), "--wait")
    stage.abandon(shipped(2))
    crashing = job(BUSYBOX)
    crashing["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", "exit 1"]
    controller.create(JOB, crashing)

    def backs_off():
        """After two restarts the pause is long enough for the run to find no container running."""
        pod = controller.live_pod()
        return pod and any(
            each["restartCount"] >= 2 and each["state"].get("waiting", {}).get("reason") == "CrashLoopBackOff"
            for each in pod["status"].get("containerStatuses", [])) and pod

    old = wait_until(backs_off, "CrashLoopBackOff", seconds=120)
    assert stage.api.get(JOB)["status"]["active"] == 1

    run = stage.ask("repair", "--yes", *NOW, "--settle", "0s")

    assert {"hold-job", "resume-job"} <= set(run.actions()) and stage.deployed()[0] == "1.0.0"
    assert not stage.api.get(JOB)["spec"]["suspend"]
    assert wait_until(controller.live_pod, "a new pod")["metadata"]["uid"] != old["metadata"]["uid"]
