"""The two ways to carry out a plan, and the usual targets."""

import os
import pty
import shutil

import pytest

from harness.basics import ROOT
from harness.user import finish

INCIDENT = ("-f", ROOT / "manifests/targets/harvester-v1.5.0.yaml")
APP_2 = ("--target", "apps/app=2.0.0")
APP_3 = ("--target", "apps/app=3.0.0")
NOW = ("--stale-after", "0s")


def run_script(stage, script, code=0, **options):
    """Under dash, with nothing on the PATH but helm, kubectl and some of coreutils."""
    for program in "cp mkdir mktemp mv rm sha256sum".split():
        if not (link := stage.user.home / "bin" / program).exists():
            link.symlink_to(shutil.which(program))
    path = stage.user.write("fix.sh", script)
    stage.user.call("shellcheck", "--severity=warning", path)
    run = stage.user.call(shutil.which("dash"), path, code=code,
                          env={"PATH": stage.user.home / "bin"} | options)
    assert list((stage.user.home / "tmp").iterdir()) == []
    return run


def by_apply(stage, *arguments):
    stage.run("apply", "--yes", *arguments)


def by_script(stage, *arguments):
    run_script(stage, stage.run("plan", "-o", "script", *arguments).out)


each_way = pytest.mark.parametrize("reconcile", [by_apply, by_script])


def refused(stage, *arguments, command="apply"):
    """The blockers, once it is seen that nothing has changed."""
    before = stage.snapshot()
    run = stage.ask(command, "--yes", *arguments, code=3)
    assert stage.snapshot() == before
    return {each["id"]: each for each in run.json["findings"] if each["severity"] == "blocker"}


def commands_in(finding):
    """Without the `upgrade` that needs the user's own values."""
    return [line for line in finding["fix"].splitlines() if line.startswith(" ") and " upgrade app " not in line]


def paste(stage, finding):
    assert commands_in(finding), finding
    stage.user.call("sh", "-ec", "\n".join(
        line + " --yes" * (line.split()[0].endswith("helm-reconcile")) for line in commands_in(finding)))


def paste_repair(stage, finding):
    """Of the commands that a finding offers, the one that repairs the sample app."""
    lines = [line for line in commands_in(finding) if " repair apps/app" in line]
    assert lines, finding
    stage.user.call("sh", "-ec", lines[0] + " --yes")


class Asking:
    """An `apply` that has made its plan, and waits for the answer."""

    def __init__(self, user, *arguments):
        self.keyboard, self.terminal = pty.openpty()
        self.process = user.start("apply", *arguments, stdin=self.terminal)
        self.asked = ""
        while not self.asked.endswith("[y/N] "):
            self.asked += (more := os.read(self.process.stderr.fileno(), 4096).decode())
            assert more, self.asked

    def answer(self, text="y\n", code=0):
        os.write(self.keyboard, text.encode())
        try:
            return finish(self.process, code)
        finally:
            os.close(self.keyboard), os.close(self.terminal)
