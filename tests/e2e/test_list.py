"""`list`, and the CronJob that runs it."""

import json
import socket
import time

import yaml

from harness.basics import ROOT, wait_until
from harness.stage import decode
from harness.teams import OTHER, add_release, statuses_of

WATCH = ROOT / "manifests/watch"


def names(run):
    return [f"{each['namespace']}/{each['name']}" for each in run.json["releases"]]


def test_stuck_releases_come_first_and_their_commands_work(both, tenant):
    add_release(both, "apps", "pending", "deployed", "pending-upgrade")
    add_release(both, "apps", "worse", "deployed", "failed")
    add_release(both, OTHER, "theirs", "pending-install")

    run = tenant.ask("list", "-n", "apps", "--detailed-exitcode", env={"PATH": ""}, code=2)

    fields = ("name", "state", "stuck", "writer", "context")
    assert [tuple(map(each.get, fields)) for each in run.json["releases"]] == [
        ("pending", "pending", True, "unknown", "test"), ("worse", "failed", True, None, "test"),
        ("model", "current", False, None, "test")]
    by_helm = tenant.call("helm", "list", "-n", "apps", "--deployed", "--failed", "--pending", "-o", "json").json
    assert {(each["name"], each["status"], int(each["revision"]), each["chart"]) for each in by_helm} == {
        (each["name"], each["status"], each["revision"], f"{each['chart']}-{each['version']}")
        for each in run.json["releases"]}
    assert run.json["releases"][0]["since"] == \
        both.api.get(both.record_path("pending", 2))["metadata"]["creationTimestamp"]

    rows = tenant.run("list", "-n", "apps", "--stuck", "--stale-after", "0s").out.splitlines()[1:]
    assert [row.split()[6] for row in rows] == ["gone", "-"]
    for row in rows:
        tenant.call("sh", "-c", row.split(maxsplit=7)[7] + " --yes")
    assert [statuses_of(both, "apps", name)[-1] for name in ("pending", "worse")] == ["deployed"] * 2
    assert tenant.run("list", "-n", "apps", "--stuck", "--detailed-exitcode").out == \
        "No release is stuck in namespace apps. For all namespaces, use -A.\n"


def test_the_namespace_is_found_as_helm_finds_it(stage, tenant):
    add_release(stage, OTHER, "theirs", "pending-install")
    variable = {"HELM_NAMESPACE": OTHER}
    assert stage.run("list").out == "There are no releases in namespace default. For all namespaces, use -A.\n"
    assert names(stage.ask("list", env=variable)) == [f"{OTHER}/theirs"]
    assert names(stage.ask("list", "-n", "apps", env=variable)) == ["apps/model"]
    assert names(stage.ask("list", "-A", env=variable)) == [f"{OTHER}/theirs", "apps/model"]
    tenant.set_namespace("apps")
    assert names(tenant.ask("list")) == ["apps/model"]
    assert "-n NAMESPACE in place of -A" in tenant.run("list", "-A", code=1).words

    stage.user.write("dump.json", stage.user.call("kubectl", "get", "secrets", "-A", "-o", "json").out)
    saved = ("list", "--from-dump", "dump.json")
    assert names(stage.ask(*saved, env={"KUBECONFIG": "/nowhere"})) == [f"{OTHER}/theirs", "apps/model"]
    assert names(stage.ask(*saved, "-n", "apps")) == ["apps/model"]


def test_silent_and_forbidden_contexts_are_rows(stage):
    add_release(stage, "apps", "web", "deployed", "failed")
    plane, odd = stage.plane, 'a"b\\c'
    with socket.create_server(("127.0.0.1", 0)) as silent:
        parts = [plane.config(name=odd), plane.config(user={"token": plane.tokens["guest"]}, name="closed"),
                 *(plane.config({"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}, name=f"silent{n}")
                   for n in range(6))]
        stage.user.env["KUBECONFIG"] = str(stage.user.write("many", {
            kind: [part[kind][0] for part in parts] for kind in ("clusters", "users", "contexts")}))
        everywhere = ("list", "-A", "--all-contexts", "--stuck", "--detailed-exitcode", "--request-timeout", "2s")
        start = time.monotonic()
        shown = stage.run(*everywhere, code=1)
        assert time.monotonic() - start < 8
    # A closed port answers at once.
    answer, metrics = stage.ask(*everywhere, code=1).json, stage.run(*everywhere, "-o", "prometheus", code=1).out

    states = {row.split()[0]: row.split()[4] for row in shown.out.splitlines()[1:]}
    assert states == {odd: "failed", "closed": "forbidden"} | {f"silent{n}": "unreachable" for n in range(6)}
    assert "7 of 8 contexts could not be read" in shown.words and "HTTP 403" in shown.words
    assert [each["name"] for each in answer["contexts"] if not each["error"]] == [odd]
    assert {'helm_reconcile_context_up{context="closed"} 0',
            f'helm_reconcile_release_stuck{{context={json.dumps(odd)},namespace="apps",release="web",state="failed"}} 1'
            } <= set(metrics.splitlines())
    stage.user.call("sh", "-c", answer["releases"][0]["next"] + " --yes")
    assert decode(stage.api.get(stage.record_path("web", 3)))["info"]["status"] == "deployed"
    for variable in ("HELM_KUBETOKEN", "HELM_KUBECONTEXT"):
        assert f"{variable} cannot be used" in stage.run(*everywhere, env={variable: "x"}, code=1).words


def test_the_cron_job_fails_exactly_while_a_release_is_stuck(stage):
    stage.user.call("kubectl", "apply", "-k", WATCH)
    try:
        job = stage.api.get("/apis/batch/v1/namespaces/helm-reconcile/cronjobs/helm-reconcile-watch")
        pod = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]
        token = stage.user.call("kubectl", "create", "token", pod["serviceAccountName"], "-n", "helm-reconcile").out
        own = {"KUBECONFIG": stage.user.write("own", stage.plane.config(user={"token": token})), "PATH": ""}
        arguments = pod["containers"][0]["args"]
        wait_until(lambda: stage.run(*arguments, env=own, code=None).code == 0, "the role")
        add_release(stage, OTHER, "web", "deployed", "pending-upgrade")
        assert "web" in stage.run(*arguments, env=own, code=2).out
    finally:
        stage.api.send("DELETE", "/apis/batch/v1/namespaces/helm-reconcile/cronjobs")

    role = yaml.safe_load_all((WATCH / "rbac.yaml").read_text())
    assert {verb for each in role for rule in each.get("rules", []) for verb in rule["verbs"]} == {"get", "list"}
    [rule] = yaml.safe_load((WATCH / "alert.yaml").read_text())["spec"]["groups"][0]["rules"]
    assert rule["expr"].count('{{namespace="{namespace}", cronjob="{name}"}}'.format(**job["metadata"])) == 2
    assert pod["containers"][0]["image"] in (ROOT / "manifests/job/job.yaml").read_text()
