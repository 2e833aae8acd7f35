"""The hook, and the two ways to install it."""

import json
import os
import re
import tarfile
from datetime import timedelta

import pytest
import yaml

from harness.basics import AS_ROOT, PROGRAM, ROOT, tool, wait_until
from harness.charts import FLEET, FLEET_RC, WEBHOOK, WEBHOOK_RC, app, crd, fleet, rancher_charts, thing
from harness.harvester import UPGRADES, fake_exec, release_file, run_rancher, run_script, serve_at, start_upgrade
from harness.stage import WEBHOOKS
from harness.troubles import dead_webhook
from harness.user import finish
from ways import INCIDENT

OLD = ("v2.10.1", "105.0.2+up0.11.2", "105.0.1+up0.6.2")


def await_line(process, text):
    said = ""
    while text not in said:
        said += (more := os.read(process.stderr.fileno(), 4096).decode())
        assert more, said
    return said


def test_started_before_rancher_has_rolled_out(both, upgrade_server):
    both.install_candidates()
    run_rancher(both, *OLD)
    start_upgrade(both, upgrade_server)
    before = both.snapshot()

    hook = both.user.start("hook")
    await_line(hook, "cannot be reached")
    upgrade_server.files["/harvester-iso/harvester-release.yaml"] = release_file().encode()
    await_line(hook, "Deployment rancher is at v2.10.1")
    assert both.snapshot() == before
    run_rancher(both)

    run = finish(hook)
    assert (both.deployed("fleet")[0], both.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK)
    lines = (run.out + run.err).splitlines()
    assert lines and all(re.match(r"\d{4}-\d\d-\d\dT[\d:]{8}Z ", line) for line in lines)


def test_it_can_be_started_ahead_of_the_upgrade(stage, upgrade_server):
    stage.install_candidates()
    run_rancher(stage, OLD[0], FLEET_RC, WEBHOOK_RC)
    assert "gave up after 1s, waiting for a Harvester upgrade" in stage.run(
        "hook", "--wait-for-upgrade", "1s", code=4).words
    assert "absent.yaml" in stage.run("hook", "--wait-for-upgrade", "1h", "-f", "absent.yaml", code=1).words

    job = list(yaml.safe_load_all(kubectl(stage, "kustomize", ROOT / "manifests/job-ahead").out))[-1]
    hook = stage.user.start(*job["spec"]["template"]["spec"]["containers"][0]["args"], "--settle", "0s")
    await_line(hook, "Waiting for a Harvester upgrade to start")
    start_upgrade(stage, upgrade_server, release_file())
    await_line(hook, "Deployment rancher is at v2.10.1")
    hook.terminate()
    finish(hook, 1)


def test_an_upgrade_that_ends_early_is_no_success(stage, upgrade_server):
    for chart in rancher_charts(*OLD[1:]):
        stage.install(chart)
    run_rancher(stage, *OLD)
    start_upgrade(stage, upgrade_server)
    hook = stage.user.start("hook")
    await_line(hook, "cannot be reached")
    stage.api.send("DELETE", f"{UPGRADES}/hvst-1")
    await_line(hook, "Waiting for a new upgrade")
    hook.terminate()
    finish(hook, 1)


def test_beside_an_upgrade_plan(stage, upgrade_server):
    for chart in rancher_charts(*OLD[1:]):
        stage.install(chart)
    run_rancher(stage, *OLD)
    stage.define(crd("UpgradePlan", "management.harvesterhci.io", "Cluster", "v1beta1"))
    for name, phase in {"earlier": "Succeeded", "hvst-2": "ISODownloading", "later": "Failed"}.items():
        stage.create(thing("management.harvesterhci.io/v1beta1", "UpgradePlan", name, status={"currentPhase": phase}))

    hook = stage.user.start("hook")
    await_line(hook, "there is no Service hvst-2-repo yet")
    upgrade_server.files["/harvester-release.yaml"] = release_file().encode()
    serve_at(stage, upgrade_server, "hvst-2-repo")
    await_line(hook, "Deployment rancher is at v2.10.1, and the release file is for v2.11.0")


def test_a_rewrite_that_dies_after_the_hooks_upgrade_is_mended(stage):
    stage.install_candidates()
    hook = stage.user.start("hook", *INCIDENT, "--stale-after", "6s")
    await_line(hook, "Waiting for Rancher to upgrade rancher-webhook")
    stage.abandon(fleet(FLEET))
    stage.install(rancher_charts(FLEET, WEBHOOK)[2])
    finish(hook)
    assert stage.deployed("fleet") == (FLEET, {})


def test_rancher_has_its_turn(stage):
    for chart in rancher_charts(*OLD[1:]):
        stage.install(chart)
    stage.repository.publish(*(new := rancher_charts(FLEET, WEBHOOK)))
    run_rancher(stage)
    assert "gave up after 1s" in stage.run("hook", "--deadline", "1s", code=4).words
    assert stage.history("fleet") == "1:deployed"

    stage.install(new[0])  # Rancher gets as far as this.
    assert stage.ask("hook", "--grace", "1s").json["changed"] is True
    assert stage.history("fleet-crd") == stage.history("fleet") == "1:superseded 2:deployed"


def stop_helms_records(stage):
    dead_webhook(stage, "secrets", "CREATE")
    wait_until(lambda: stage.run("plan", code=None).code == 3, "the webhook to bind")


def test_a_refusal_does_not_end_it_while_rancher_may_try_again(stage):
    for chart in rancher_charts(*OLD[1:]):
        stage.install(chart)
    stage.repository.publish(*rancher_charts(FLEET, WEBHOOK))
    run_rancher(stage)
    stop_helms_records(stage)
    assert "the end of webhook-no-endpoints" in stage.run("hook", "--grace", "0s", "--deadline", "1s", code=4).words


def test_a_webhook_has_the_grace_to_come_back(stage):
    stage.install_candidates()
    stage.install(rancher_charts(FLEET, WEBHOOK)[2])
    run_rancher(stage)
    stop_helms_records(stage)
    assert "does not answer" in stage.run("hook", "--grace", "1s", code=3).words

    hook = stage.user.start("hook")
    await_line(hook, "Waiting for the end of webhook-no-endpoints")
    stage.api.send("DELETE", f"{WEBHOOKS}/dead")
    finish(hook)
    assert stage.deployed("fleet")[0] == FLEET


def test_a_young_pending_revision_is_waited_out(stage, proxy):
    stage.install_candidates()
    stage.abandon(fleet(FLEET))
    hook = stage.user.start("hook", *INCIDENT, "--stale-after", "10m", "--grace", "0s",
                            "--kubeconfig", proxy.kubeconfig)
    await_line(hook, "Waiting for the pending revision of fleet")
    assert stage.history("fleet") == "1:deployed 2:pending-upgrade"
    proxy.clock_ahead = timedelta(minutes=11)
    finish(hook)
    assert stage.deployed("fleet") == (FLEET, {})


def test_it_never_loops_against_another_writer(stage):
    stage.install_candidates()
    hook = stage.user.start("hook", *INCIDENT)
    await_line(hook, "Waiting for Rancher to upgrade rancher-webhook")
    stage.install(fleet(FLEET_RC))
    assert "has left it again" in finish(hook, 5).words
    assert stage.history("fleet") == "1:superseded 2:superseded 3:deployed"


def test_it_does_not_loop_against_a_writer_that_is_quicker_still(stage):
    stage.install_candidates()
    helm = stage.user.write("undone-at-once", f"""#!/bin/sh
        helm "$@" || exit
        case "$*" in *--no-hooks*) exit ;; esac
        [ "$1 $2" != "upgrade fleet" ] || helm upgrade fleet {fleet(FLEET_RC).file} -n cattle-fleet-system\n""", 0o755)
    assert "has left it again" in stage.run("hook", *INCIDENT, "--helm", helm, code=5).words
    assert stage.history("fleet") == "1:superseded 2:superseded 3:deployed"


def test_it_fails_where_harvesters_wait_would(stage):
    for chart in rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    stage.run("hook", "-f", "-", stdin=release_file())
    wrong_app = release_file().replace("app: 0.7.0", "app: v0.7.0")
    assert "its app version is 0.7.0" in stage.run("hook", "-f", "-", stdin=wrong_app, code=3).words
    run_rancher(stage)
    stage.repository.publish(*rancher_charts(FLEET_RC, WEBHOOK))
    assert "--allow-downgrade" in stage.run("hook", "-f", "-", stdin=release_file(FLEET_RC), code=3).words


def kubectl(stage, *arguments):
    return stage.user.call(tool("kubectl"), *arguments)


def test_the_job_in_its_image_with_its_service_account(stage, upgrade_server):
    user = stage.user
    stage.install_candidates()
    run_rancher(stage)
    start_upgrade(stage, upgrade_server, release_file())
    kubectl(stage, "label", "namespace", "cattle-system", "pod-security.kubernetes.io/warn=restricted")
    applied = kubectl(stage, "apply", "-k", ROOT / "manifests/job")
    kubectl(stage, "label", "namespace", "cattle-system", "pod-security.kubernetes.io/warn-")
    assert applied.err == ""
    pod = stage.api.get("/apis/batch/v1/namespaces/cattle-system/jobs/helm-reconcile")["spec"]["template"]["spec"]
    [container] = pod["containers"]
    assert container["image"].endswith(user.run("--version").out.split()[1])

    user.call(ROOT / "scripts/image", "image.tar", PROGRAM, tool("helm3"), tool("kubectl"))
    user.call("skopeo", "copy", "--insecure-policy", "oci-archive:image.tar", "dir:image")
    manifest = json.loads((user.home / "image/manifest.json").read_text())
    config = json.loads((user.home / "image" / manifest["config"]["digest"][7:]).read_text())["config"]
    with tarfile.open(user.home / "image" / manifest["layers"][0]["digest"][7:]) as layer:
        layer.extractall(root := user.home / "root")
    account = "root/var/run/secrets/kubernetes.io/serviceaccount"
    token = kubectl(stage, "-n", "cattle-system", "create", "token", pod["serviceAccountName"]).out
    user.write(f"{account}/token", token, 0o644)
    user.write(f"{account}/ca.crt", stage.plane.authority.certificate.read_text(), 0o644)

    def in_pod(*command):
        variables = [*config["Env"], *(f"{each['name']}={each['value']}" for each in container["env"]),
                     "KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={stage.plane.port}"]
        mounts = ('mount --bind -o ro "$0" "$0" && mount -t proc proc "$0/proc" && '
                  'mount -t tmpfs tmpfs "$0/tmp" && mount --rbind /dev "$0/dev" && exec "$@"')
        identity = "{runAsUser}:{runAsGroup}".format(**pod["securityContext"])
        return user.call(*AS_ROOT, "unshare", "--mount", "sh", "-c", mounts, root, "env", "-i", *variables,
                         "/usr/sbin/chroot", f"--userspec={identity}", root, *command)

    assert "Client Version" in in_pod("kubectl", "version", "--client").out
    # With no kubelet, `cluster` cannot serve the charts.
    in_pod(*config["Entrypoint"], *container["args"], "--repo", stage.repository.url)
    assert (stage.deployed("fleet")[0], stage.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK)


def test_the_read_only_role_is_enough_for_status(stage, upgrade_server):
    stage.install_candidates()
    run_rancher(stage)
    start_upgrade(stage, upgrade_server, release_file())
    kubectl(stage, "apply", "-f", role := ROOT / "manifests/read-only/role.yaml")
    kubectl(stage, "create", "clusterrolebinding", "guest", "--user=guest",
            "--clusterrole", next(yaml.safe_load_all(role.read_text()))["metadata"]["name"])
    guest = {"HELM_KUBETOKEN": stage.plane.tokens["guest"]}
    wait_until(lambda: stage.run("status", env=guest, code=None).code == 0, "the role to bind")
    assert stage.ask("status", env=guest).json == stage.ask("status").json


@pytest.fixture
def harvester(stage, upgrade_server):
    """Starts Harvester's script with the drop-in. Its output is all on standard error, as in a pod's log."""
    user = stage.user
    stage.install_candidates()
    run_rancher(stage)
    (user.home / "bin/helm-reconcile").symlink_to(PROGRAM)
    user.write("migrations/upgrade_manifests/v1.7.0/pre-hook.sh", "echo 'The earlier pre-hook ran.'\n")
    (user.home / "work").mkdir()
    user.env["MIGRATIONS"] = str(user.home / "migrations")
    for _ in range(2):
        user.call(ROOT / "scripts/harvester/install-pre-hook", "v1.7.0")

    def start(version, flags="", versions=(FLEET, WEBHOOK), **env):
        start_upgrade(stage, upgrade_server, release_file(*versions).replace("v1.5.0", version))
        fake_exec(stage, stage.repository.copy_to(user.home / "catalog"))
        return run_script(stage, version, *versions, HELM_RECONCILE_HOOK_FLAGS=flags, **env)

    yield start
    assert list((user.home / "work").iterdir()) == list((user.home / "tmp").iterdir()) == []


@pytest.mark.parametrize("version, abandoned", [("v1.7.1", "106.0.0+up0.12.0-rc.4"), ("v1.8.0", FLEET)])
def test_the_drop_in_clears_what_harvester_leaves_pending(stage, harvester, version, abandoned):
    stage.abandon(fleet(abandoned))
    stage.user.write("minutes", "60")
    log = finish(harvester(version, "--stale-after 1s --grace 0s")).err
    assert log.count("The earlier pre-hook ran.") == 1 and "Jobs still running: 0" in log
    assert stage.deployed("fleet") == (FLEET, {})


def test_the_drop_in_leaves_a_rollback_to_harvester(stage, harvester, proxy):
    stage.abandon(fleet("106.0.0+up0.12.0-rc.4"))
    proxy.clock_ahead = timedelta(minutes=5)
    script = harvester("v1.8.0", f"--kubeconfig {proxy.kubeconfig} --stale-after 0s")
    await_line(script, "Waiting for Harvester to roll back the pending revision of fleet")
    assert stage.history("fleet") == "1:deployed 2:pending-upgrade"
    assert proxy.log and not any(call.is_write for call in proxy.log)

    stage.user.write("minutes", "6")

    assert "Rollback was a success" in finish(script).err
    assert stage.history("fleet") == "1:superseded 2:pending-upgrade 3:superseded 4:deployed"
    assert stage.deployed("fleet") == (FLEET, {})


def test_a_restarted_job_finishes_the_work(stage, harvester):
    stage.user.write("new-rancher", "")
    log = finish(harvester("v1.8.0")).err
    assert "wait helm release" not in log and log.endswith("The upgrade is done.\n")
    assert [stage.deployed(name)[0] for name in ("fleet-crd", "fleet", "rancher-webhook")] == [FLEET, FLEET, WEBHOOK]


def test_the_hook_outlasts_a_rollback_of_harvesters_that_fails(stage, harvester):
    stage.abandon(fleet("106.0.0+up0.12.0-rc.4"))
    # As Harvester's controller does. Helm 4's rollback then conflicts with it.
    stage.api.send("PATCH", "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller",
                   {"data": {"config": "apiServerURL: https://rancher.example.test"}})
    stage.user.write("minutes", "6")
    # Longer than the hook has once the waits have passed.
    slow = stage.helm_that('[ "$2" != fleet ] || { sleep 6; : >~/slept; }')

    log = finish(harvester("v1.8.0", f"--helm {slow}"), code=1).err

    assert "conflict" in log and "The upgrade is done" not in log and (stage.user.home / "slept").exists()
    assert [stage.deployed(name)[0] for name in ("fleet-crd", "fleet", "rancher-webhook")] == [FLEET, FLEET, WEBHOOK]
    assert finish(run_script(stage, "v1.8.0")).err.endswith("The upgrade is done.\n")


def test_a_job_that_is_deleted_stops_its_hook(stage, harvester):
    stage.abandon(fleet(FLEET))
    script = harvester("v1.8.0")
    await_line(script, "Waiting for the pending revision of fleet")
    script.terminate()
    assert "stopped by a signal" in finish(script, 143, timeout=20).err


def test_the_drop_in_is_installed_only_for_versions_that_harvester_can_have(user):
    install = ROOT / "scripts/harvester/install-pre-hook"
    user.env["MIGRATIONS"] = str(folder := user.home / "migrations")
    for wrong in "1.7.1", "v1.7", "v1.7.0,1.7.1", "../v1.7.0", "*", "", " ,":
        assert "v1.7." in user.call(install, wrong, code=1).err
    assert not folder.exists()
    user.call(install, "v1.7.0, v1.7.1", "v1.8.0-rc2 master-1a2b3c4-head")
    assert {each.parent.name for each in folder.glob("*/*/pre-hook.sh")} == {
        "v1.7.0", "v1.7.1", "v1.8.0-rc2", "master-1a2b3c4-head"}


def test_the_way_out_when_the_iso_names_a_candidate(stage, harvester):
    for chart in rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    stage.repository.publish(*rancher_charts(FLEET_RC, WEBHOOK_RC))
    script = harvester("v1.8.0", versions=(FLEET_RC, WEBHOOK_RC))
    log = await_line(script, "Error: ")
    way_out, way_back = re.search(r"let it continue.*?(helm-reconcile apply[^\n]*).*?(helm-reconcile apply[^\n]*)",
                                  log, re.S).groups()

    stage.user.call(*way_out.split(), "--yes")
    assert finish(script).err.endswith("The upgrade is done.\n")

    stage.api.send("DELETE", f"{UPGRADES}/hvst-1")
    stage.user.call(*way_back.split(), "--yes")
    assert (stage.deployed("fleet")[0], stage.deployed("rancher-webhook")[0]) == (FLEET, WEBHOOK)


def test_harvester_goes_on_when_the_drop_in_fails(stage, harvester):
    script = harvester("v1.8.0", "--no-such-flag")
    await_line(script, "hook has no flag --no-such-flag")
    for chart in rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    assert finish(script).err.endswith("The upgrade is done.\n")


def test_the_drop_in_runs_doctor_for_a_slow_managed_chart(stage, harvester):
    for chart in rancher_charts(FLEET, WEBHOOK):
        stage.install(chart)
    stage.install(app(1))
    stage.abandon(app(2))
    before = stage.snapshot()
    stuck = stage.user.write("harvester-is-stuck", "")
    script = harvester("v1.8.0", HELM_RECONCILE_DOCTOR_AFTER=2)
    log = await_line(script, "Next: ")
    stuck.unlink()
    finish(script)
    assert "fleet-local/harvester is not ready" in log and "harvester-crd is not ready" not in log
    assert "apps/app [helm-pending]" in log and stage.snapshot() == before
