"""`--from-dump`. Each scene of test_doctor.py is also examined as a support bundle, there."""

import shutil
import time
import zipfile

import yaml

from harness import charts, dumps, harvester, troubles
from harness.basics import tool
from harness.charts import FLEET, WEBHOOK, app
from harness.troubles import waiting
from ways import APP_2, NOW

# So that any use of a cluster fails.
NO_CLUSTER = {"env": {"KUBECONFIG": "/no/such/file"}}


def causes(run):
    return [(each["id"], each["subject"]) for each in run.json["findings"] if each["id"] != "check-not-run"]


def test_the_real_bundle_has_two_unready_bundles(user, real_data, tmp_path):
    archive = real_data / "support-bundle/supportbundle.zip"
    zipfile.ZipFile(archive).extractall(tmp_path / "unpacked")
    for dump in (archive, tmp_path / "unpacked"):
        run = user.ask("doctor", "--from-dump", dump)
        assert causes(run) == [("bundle-modified", "fleet-local/mcc-harvester"),
                               ("bundle-not-ready", "fleet-local/mcc-rancher-monitoring")]
        assert "ConfigMap longhorn-system/longhorn-storageclass is missing" in run.out and "LS0t" not in run.out
        assert run.json["cluster"].endswith("as of 2022-03-22T23:49:32Z")
    run = user.ask("status", "--from-dump", archive)
    assert run.states() == {"rancher-webhook": "current"} and "release-missing" not in run.findings()


def test_a_stuck_upgrade_is_told_from_the_jobs_log_and_the_apps(stage, upgrade_server):
    stage.install_candidates()
    harvester.set_setting(stage, "fleet-version", value="", default="1.0.0")
    harvester.set_setting(stage, "server-version", value="v2.11.0")
    harvester.start_upgrade(stage, upgrade_server)
    pod = charts.unattended_pod("hvst-1-apply-manifests-a")
    pod["metadata"]["labels"] |= {"job-name": "hvst-1-apply-manifests", "harvesterhci.io/upgrade": "hvst-1"}
    stage.create(pod, namespace="harvester-system")
    stage.api.send("PATCH", "/api/v1/namespaces/harvester-system/pods/hvst-1-apply-manifests-a/status", {
        "status": {"phase": "Running"}})

    run = stage.ask("status", "--from-dump", dumps.support_bundle(stage), **NO_CLUSTER)
    assert {each["target"] for each in run.json["releases"]} == {"1.0.0"}
    assert "release-file-unreachable" in run.findings()

    harvester.set_setting(stage, "fleet-version", value=FLEET)
    log = f"{harvester.release_file()}wait helm release cattle-fleet-system fleet fleet-{FLEET} 0.12.0 deployed"
    bundle = dumps.support_bundle(stage, {
        "logs/harvester-system/hvst-1-apply-manifests-a/apply.log": dumps.log_file(log)})
    run = stage.ask("status", "--from-dump", bundle, "--detailed-exitcode", code=2, **NO_CLUSTER)
    assert {each["name"]: each["target"] for each in run.json["releases"]} == {
        "fleet-crd": FLEET, "fleet": FLEET, "rancher-webhook": WEBHOOK}
    assert stage.run("status", "--from-dump", bundle, **NO_CLUSTER).out.endswith("helm-reconcile apply\n")
    run = stage.ask("doctor", "--from-dump", bundle, **NO_CLUSTER)
    assert {"rancher-skip-prerelease", "harvester-wait-helm-release", "upgrade-phase"} <= set(run.findings())
    assert "permission" not in run.out


def test_ranchers_failed_operation_is_explained_without_its_token(stage):
    harvester.start_operation(stage)
    harvester.report_operation(stage, ended="helm")
    harvester.name_operation(stage, ("fleet", FLEET), token="hunter2")
    log = dumps.log_file('Error: UPGRADE FAILED: "fleet" has no deployed releases')
    run = stage.ask("doctor", "--from-dump", dumps.support_bundle(stage, {
        "logs/cattle-system/helm-operation-x/helm.log": log}), **NO_CLUSTER)
    assert run.findings("warning") == ["helm-no-deployed"] and "hunter2" not in run.out


def test_a_value_that_an_operations_log_quotes_is_masked(stage):
    stage.install(charts.fleet("105.0.0+up0.11.0"), "--set", "db=S3cr3tPassw0rd")
    time.sleep(1)
    harvester.start_operation(stage)
    harvester.report_operation(stage, ended="helm")
    harvester.name_operation(stage, ("fleet", FLEET))
    log = dumps.log_file('Error: UPGRADE FAILED: cannot patch "a" with kind Pod: Pod "a" is invalid: '
                         'spec.hostname: Invalid value: "S3cr3tPassw0rd": not a label')
    (folder := stage.user.home / "sent").mkdir()
    shutil.move(dumps.support_bundle(stage, {"logs/cattle-system/helm-operation-x/helm.log": log}), folder)
    stage.user.call("sh", "-c", "kubectl get secrets -A -l owner=helm -o yaml >sent/records.yaml")
    run = stage.ask("doctor", "--from-dump", folder, **NO_CLUSTER)
    assert 'Invalid value: "***"' in run.finding("write-rejected")["evidence"] and "S3cr3t" not in run.out


def test_helms_records_beside_a_bundle_are_read_exactly(stage):
    stage.install(app(1))
    stage.abandon(app(2), gently=True)
    (folder := stage.user.home / "sent").mkdir()
    shutil.move(dumps.support_bundle(stage), folder)
    run = stage.ask("status", *APP_2, "--from-dump", folder, **NO_CLUSTER)
    assert run.states() == {"app": "failed"}
    # An App hides the earlier revisions, so nothing may be said of them.
    assert run.findings("blocker") == ["helm-failed"]
    assert run.finding("helm-failed")["message"].endswith("has failed, and some of its changes may still be active.")

    [advice] = [each["fix"] for each in run.json["findings"] if each["subject"] == "history"]
    stage.user.call("sh", "-c", f"cd sent && {advice.splitlines()[-1]}")
    live, saved = (stage.ask("status", *APP_2, *NOW, *flags) for flags in ((), ("--from-dump", folder)))
    assert saved.json["releases"] == live.json["releases"] and causes(saved) == causes(live)
    assert saved.finding("helm-failed") == live.finding("helm-failed")


def test_records_alone_do_not_tell_how_long_a_release_is_pending(stage):
    stage.install(app(1))
    stage.abandon(app(2))
    saved = stage.user.call(tool("kubectl"), "-n", "apps", "get", "secrets", "-o", "json").out
    finding = stage.ask("doctor", "--from-dump", "-", stdin=saved, **NO_CLUSTER).finding("helm-pending")
    assert "has been pending-upgrade." in finding["message"] and "against the cluster" in finding["fix"]


def test_what_kubectl_saves(stage):
    claim = troubles.claim(stage, "data", "Bound")
    troubles.pod(stage, "web", waiting("ErrImagePull"))
    troubles.pod(stage, "db", waiting("ContainerCreating"), claim)
    troubles.claim(stage, "other", "Bound")
    stage.user.call(tool("kubectl"), "cluster-info", "dump", "--namespaces=apps", "--output-directory=info")
    printed = stage.user.call(tool("kubectl"), "cluster-info", "dump", "--namespaces=apps").out
    assert "==== START logs" in printed
    joined = "".join(stage.user.call(tool("kubectl"), "-n", "apps", "get", name, "-o", "json").out
                     for name in ("pvc/other", "pods"))
    dumped = {"info": "", stage.user.write("info.txt", printed): "", stage.user.write("joined.json", joined): ""}
    for form in ("yaml", "json"):
        text = stage.user.call(tool("kubectl"), "-n", "apps", "get", "pod/web", "pod/db", "pvc/other", "-o", form).out
        dumped[stage.user.write(f"saved.{form}", text)] = ""
    dumped["-"] = yaml.dump_all(yaml.safe_load(text)["items"])
    for dump, stdin in dumped.items():
        run = stage.ask("doctor", "--from-dump", dump, stdin=stdin, **NO_CLUSTER)
        assert causes(run) == [("image-pull", "apps/web")], dump
        assert not next(each for each in run.json["checks"] if each["name"] == "claims")["ran"]
    assert "no record" in stage.run("status", *APP_2, "--from-dump", "info", code=1).words


def test_a_bundle_that_macos_has_zipped_again(stage):
    troubles.pod(stage, "web", waiting("ErrImagePull"))
    with zipfile.ZipFile(bundle := dumps.support_bundle(stage), "a") as archive:
        for path in archive.namelist():
            folder, _, name = path.rpartition("/")
            archive.writestr(f"__MACOSX/{folder}/._{name}", b"\0\5\26\7\0\2\0\0Mac OS X")
    run = stage.ask("doctor", "--from-dump", bundle, **NO_CLUSTER)
    assert causes(run) == [("image-pull", "apps/web")] and "MACOSX" not in run.out


def test_what_is_no_dump_is_refused(user):
    with zipfile.ZipFile(whole := user.home / "whole.zip", "w") as archive:
        archive.writestr("logs/a.log", "text" * 100)
    (user.home / "cut.zip").write_bytes(whole.read_bytes()[:200])
    user.write("table.txt", "NAME  READY\nweb   0/1\n")
    for name, words in {"whole.zip": "are for `explain`", "table.txt": "are for `explain`", "cut.zip": "cut short",
                        "absent.zip": "absent.zip"}.items():
        assert words in user.run("doctor", "--from-dump", name, code=1).words
    assert "--from-list" in user.run("status", "--from-dump", "whole.zip", "--from-list", "table.txt", code=1).words
