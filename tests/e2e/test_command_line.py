"""Usage errors, the JSON envelope, and the commands that need nothing else."""

import pytest

from harness.basics import PROGRAM
from ways import APP_2


def test_compare(user):
    assert user.run("compare", "106.0.0+up0.12.0-rc.3", "106.0.0+up0.12.0").out == "older\n"
    assert user.ask("compare", "v1.0.0", "1.0.0").json == {
        "format": 1, "a": "v1.0.0", "b": "1.0.0", "order": "same"}


def test_without_a_command_it_prints_help(user):
    assert "Usage: helm-reconcile COMMAND" in user.run().out
    assert user.run("--version").out.startswith("helm-reconcile 0.")


@pytest.mark.parametrize("arguments, complaint", [
    (["stauts"], f"Did you mean `{PROGRAM} status`?"),
    (["plan", "--ofline"], "Did you mean --offline?"),
    (["fetch", "-n", "apps"], "fetch has no flag -n"),
    (["status", "--version"], "status has no flag --version"),
    (["status", "fleet"], "takes only flags"),
    (["compare", "1.0.0"], f"the form is: {PROGRAM} compare A B"),
    (["compare", "1.0.0", "latest"], '"latest" is not a version'),
    (["status", *APP_2, "--kube-context", ""], "the value is empty"),
    (["status", *APP_2, "--timeout", "5"], '--timeout: "5" is not a duration'),
    (["status", *APP_2, "--only", "ap"], "not among the targets"),
    (["status", "--target", "app=1.0.0"], "needs its namespace"),
    (["status", "-f", "-", "--from-list", "-"], "cannot share standard input"),
    (["status", "-f", "absent.yaml"], "cannot read absent.yaml"),
    (["status", "-f", "a.yaml", "-f", "b.yaml"], "--file"),
    (["status", *APP_2, "--kubeconfig", "absent"], "kubeconfig: cannot read"),
    (["cache", "clean"], "Choose list, verify or prune"),
])
def test_a_usage_error_names_its_cause_in_text_and_json(user, arguments, complaint):
    run = user.ask(*arguments, code=1)
    assert complaint in " ".join(run.err.split())
    assert run.json["format"] == 1 and set(run.json["error"]) == {"kind", "message", "fix"}


def test_a_misspelt_key_in_a_targets_file(user):
    user.write("t.yaml", "releases:\n  - name: fleet\n    verison: 1.0.0\n")
    assert user.run("fetch", "-f", "t.yaml", code=1).err == (
        'Error: t.yaml: line 3: unknown key "verison"\nNext: Did you mean "version"?\n')


def test_only_a_plan_is_a_script(user):
    assert "only plan" in user.run("apply", "--yes", *APP_2, "-o", "script", code=1).words


def test_output_that_cannot_be_written_is_an_error(user):
    with open("/dev/full", "w") as full:
        assert "No space left" in user.run("compare", "1", "2", stdout=full, code=1).words


@pytest.mark.parametrize("command", ["status", "doctor"])
def test_chart_flags_are_accepted_and_not_shown_where_no_chart_is_read(user, command):
    text = user.run(command, "--repo", "charts", "--cache-dir", "cache", "--help").out
    assert "--kubeconfig" in text and "--repo" not in text and "--cache-dir" not in text
