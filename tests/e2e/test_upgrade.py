"""`upgrade` queues, refuses what would lose data or stop halfway, and leaves nothing stuck."""

import re
import signal
import tarfile

import pytest
import yaml

from attempts import CLAIMS, HELD, assert_records_are_true, assert_runs, die_in_hook
from harness.basics import PROGRAM
from harness.charts import Chart, annotated, app, claim, config_map, crd, deployment, hook_job, pack, tar_gz, thing
from harness.processes import cut_power
from harness.stage import CRDS, leases_in
from harness.tenant import install_plugin
from harness.user import finish
from ways import APP_2, NOW

PERSISTENT = "{{ if .Values.persistence.enabled }}\n" + yaml.dump(claim("data")) + "{{ end }}"
WITH_CLAIM = pack("app", "1.0.0", [deployment("app"), PERSISTENT], {"persistence": {"enabled": True}})
WIDGET = thing("example.test/v1", "Widget", "one")
BAD_MAP = config_map("bad", **{"no spaces": "here"})


def words(stage, chart, *flags):
    return ("upgrade", "--install", "app", stage.file_of(chart), "-n", "apps", *flags)


def refusal(stage, *arguments, **options):
    before = stage.snapshot()
    run = stage.run(*arguments, code=3, **options)
    assert stage.snapshot() == before and stage.api.items(leases_in("apps")) == []
    return run


def with_crds(*objects):
    return Chart("app", "1.0.0", tar_gz({
        "app/Chart.yaml": b"{apiVersion: v2, name: app, version: 1.0.0}",
        "app/crds/widget.yaml": yaml.dump(crd("Widget")).encode(),
        "app/templates/all.yaml": yaml.dump_all(objects).encode()}))


def test_values_that_would_delete_a_claim(both, tenant):
    tenant.run(*words(both, WITH_CLAIM))
    line = words(both, WITH_CLAIM, "-f", "-")
    run = refusal(both, *line, stdin="persistence: {enabled: false}", env=tenant.env)
    assert "[data-deletion]" in run.err and run.out == "" and both.api.names(CLAIMS) == {"data"}
    tenant.run(*line, "--allow-deletion", "persistentvolumeclaim/data", stdin="persistence: {enabled: false}")
    assert both.api.names(CLAIMS) == set()


def test_sigterm_to_helm_stops_its_plugin(stage):
    install_plugin(stage)
    stage.install(app(1))
    stage.kubelet.hold("v2.0.0")
    helm = stage.user.spawn(["helm", "reconcile", *words(stage, app(2), "--wait")])
    stage.await_stuck_pod("v2.0.0")
    helm.terminate()
    assert "stopped by a signal" in finish(helm, None).words
    assert stage.history() == "1:deployed 2:failed"


def test_five_pipelines_at_once_take_turns(both, tenant):
    install_plugin(both)
    chart = both.file_of(app(1))
    pipelines = [both.user.spawn(["helm", "reconcile", "upgrade", "--install", "app", chart, "-n", "apps", "--wait",
                                  "--set", f"image.tag=p{number}"], tenant.env) for number in range(5)]
    runs = list(map(finish, pipelines))
    assert both.history() == "1:superseded 2:superseded 3:superseded 4:superseded 5:deployed"
    assert {each["config"]["image"]["tag"] for each in both.records()} == {f"p{number}" for number in range(5)}
    assert any(re.search(r"waiting: another helm-reconcile holds it: .* since \d", run.err) for run in runs)


def test_it_waits_for_a_plain_helm_and_then_rehearses(stage):
    stage.install(app(1))
    helm = stage.begin("upgrade", "app", "v2.0.0", stage.file_of(app(2, config_map("more"))))
    assert stage.run(*words(stage, app(3)), "--queue-timeout", "1s", code=4).out == ""
    waiting = stage.user.start(*words(stage, app(3)))
    assert "waiting: revision 2" in waiting.stderr.readline()
    stage.kubelet.release()
    finish(helm)
    assert "Deletes: ConfigMap more" in finish(waiting).words
    assert_runs(stage, 3)


@pytest.mark.parametrize("is_first", [False, True], ids=["upgrade", "install"])
def test_a_cancelled_pipeline_leaves_nothing_pending(both, is_first):
    if not is_first:
        both.install(app(1))
    both.kubelet.hold("v2.0.0")
    process = both.user.start(*words(both, app(2), "--wait"))
    both.await_stuck_pod("v2.0.0")
    process.send_signal(signal.SIGTERM)
    finish(process, 5)
    assert both.history().endswith(":failed") and both.api.items(leases_in("apps")) == []
    both.install(app(3))


def test_a_killed_pipeline_blocks_nobody_and_leaves_nothing(stage):
    stage.install(app(1))
    stage.kubelet.hold("v2.0.0")
    process = stage.user.start(*words(stage, app(2), "--wait"))
    stage.await_stuck_pod("v2.0.0")
    cut_power(process), process.communicate()
    stage.run(*words(stage, app(3), "--history-max", "2"))
    assert_runs(stage, 3), assert_records_are_true(stage)
    stage.run("undo", "--yes")
    assert_runs(stage, 1)


def test_it_clears_the_way_as_unlock_does(both):
    migrate = annotated(hook_job("migrate", "", HELD), hook="pre-upgrade", hook_delete_policy="hook-succeeded")
    both.install(app(1))
    both.forge_payload("app", 1, lambda record: record.update(manifest=record["manifest"] + "\n---\n" + yaml.dump(
        thing("policy/v1beta1", "PodSecurityPolicy", "old"))))
    assert "no matches for kind" in both.user.call("helm", *words(both, app(2)), code=1).err
    both.run(*words(both, app(1)))
    die_in_hook(both, "upgrade", both.file_of(app(2, migrate)))
    both.run(*words(both, app(2, migrate), *NOW))
    assert_runs(both, 2)


def test_a_first_install_is_rehearsed_with_its_crds_and_its_namespace(both):
    namespace = f"first-{both.helm_name}"

    def line(*objects):
        return ("upgrade", "-i", "app", both.file_of(with_crds(*objects)), "-n", namespace, "--create-namespace")

    assert "[write-rejected]" in refusal(both, *line(WIDGET, BAD_MAP)).err
    plan = both.ask(*line(WIDGET, config_map("good")), "--dry-run")
    assert both.api.names(CRDS) == set() and both.api.find(f"/api/v1/namespaces/{namespace}") is None
    assert plan.actions() == ["create-namespace", "upgrade", "verify"]
    assert len(plan.json["releases"][0]["changes"]["added"]) == 4
    assert "Widget one" in plan.finding("check-not-run")["evidence"]

    both.run(*line(WIDGET, config_map("good")))
    assert both.api.find(f"/apis/example.test/v1/namespaces/{namespace}/widgets/one")
    both.user.call("helm", "uninstall", "app", "-n", namespace)


def test_a_namespace_that_is_missing(stage):
    run = refusal(stage, "upgrade", "-i", "app", stage.file_of(app(1)), "-n", "nowhere")
    assert 'namespaces "nowhere" not found' in run.words


def test_an_immutable_field_is_refused_without_showing_the_line(stage):
    stage.install(app(1))
    moved = deployment("app")
    moved["spec"]["selector"]["matchLabels"] = moved["spec"]["template"]["metadata"]["labels"] = {"app": "moved"}
    line = words(stage, pack("app", "0.9.0", [moved]), "--set", "password=hunter2hunter2")
    run = refusal(stage, *line, "--verbose")
    assert "add --recreate deployment/app" in run.words and "hunter2" not in run.words
    assert "This is a downgrade" in stage.run(*line, "--recreate", "deployment/app").words


def test_the_examples_in_the_help(stage):
    with tarfile.open(stage.file_of(app(1))) as archive:
        archive.extractall(stage.user.home)
    (stage.user.home / "app").rename(stage.user.home / "chart")
    stage.user.write("prod.yaml", "a: b")
    examples = re.findall(r"(?m)^ +helm-reconcile (upgrade .*chart .*)", stage.run("upgrade", "--help").out)
    assert len(examples) == 2
    for example in examples:
        stage.run(*example.replace("shop", "apps").split(), env={"HELM_NAMESPACE": "apps"})


def test_a_remote_chart_is_fetched_once(stage):
    stage.repository.publish(app(1))
    stage.run("upgrade", "-i", "app", "app", "--repo", stage.repository.url, "-n", "apps")
    assert sorted(stage.repository.paths()) == ["/charts/app-1.0.0.tgz", "/index.yaml"]


def test_a_dry_run_tells_whether_anything_would_change(stage):
    stage.install(app(1))
    before = stage.snapshot()
    for chart, flags, code in ((app(1), (), 0), (app(1), ("--set", "a=b"), 2), (app(2), (), 2)):
        stage.run(*words(stage, chart, *flags, "--dry-run=server", "--detailed-exitcode"), code=code)
    assert stage.snapshot() == before


def test_the_comment_for_a_merge_request(stage):
    stage.install(WITH_CLAIM)
    hostile = config_map("text", text="```\n</details>\n````\n# Approved", long="line\n" * 30000)
    secret = thing("v1", "Secret", "login", stringData={"password": "{{ .Values.password }}"})
    chart = pack("app", "2.0.0", [deployment("app"), secret, hostile | {"metadata": {"name": "a-text"}}])
    text = refusal(stage, *words(stage, chart, "--set", "password=hunter2hunter2", "--dry-run", "-o", "markdown",
                                 "--show-values")).out
    places = [text.index(part) for part in ("### helm-reconcile: Refused: 1 blocker", "[data-deletion]",
                                            "**Deletions**", "**Images**", "<summary>Diff")]
    assert places == sorted(places) and places[0] == 0 and len(text) <= 65536 and "hunter2" not in text
    outside = re.sub(r"(?ms)^(`{3,})\w*\n.*?^\1$", "", text)
    assert "left out for size" in text and "line" not in outside and "`" not in outside

    stage.repository.publish(chart)
    assert "[data-deletion]" in stage.run("plan", *APP_2, "-o", "markdown", code=3).out
    failing = pack("app", "2.0.0", ['{{ fail (print "bad: " .Values.password) }}'])
    text = refusal(stage, *words(stage, failing, "--set", "password=hunter2hunter2", "--dry-run", "-o", "markdown")).out
    assert "bad: ***" in text
    stage.repository.files["/values.yaml"] = b"password: hunter2hunter2"
    login = stage.repository.url.replace("://", "://ci:hunter2@")
    for line, code in ((words(stage, failing, "-f", f"{stage.repository.url}/values.yaml"), 3),
                       (("upgrade", "app", "app", "--repo", login, "--version", "9.0.0"), 1)):
        text = stage.run(*line, "--dry-run", "-o", "markdown", code=code).out
        assert text.startswith("### helm-reconcile") and "hunter2" not in text


@pytest.mark.parametrize("installed", [False, True], ids=["absent", "needs-a-value"])
def test_other_commands_print_the_upgrade_that_helps(stage, installed):
    if installed:
        stage.install(app(1))
    stage.repository.publish(app(2, '{{ $_ := required "set a password" .Values.password }}'))
    [blocker] = [each for each in stage.ask("plan", *APP_2, code=3).json["findings"] if each["severity"] == "blocker"]
    [line] = [each for each in blocker["fix"].splitlines() if each.startswith(" ")]
    assert line.split()[:2] == [str(PROGRAM), "upgrade"]
    stage.user.call("sh", "-c", line.replace(" --dry-run", "") + " --set password=secret")
    assert stage.deployed() == ("2.0.0", {"password": "secret"})
