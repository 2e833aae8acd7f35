"""Runs the program as a user with a home of their own would."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .api import Json
from .basics import PROGRAM, free_port
from .printed import commands_in, findings_in


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self) -> Json:
        return json.loads(self.out)

    @property
    def words(self) -> str:
        """All that it said, without line wrapping and timestamps."""
        unstamped = re.sub(r"(?m)^\d{4}-\S+Z ", "", self.out + self.err)
        return " ".join(unstamped.replace("\n  | ", " ").split())

    def findings(self, severity: str | None = None) -> list[str]:
        return [each["id"] for each in self.json["findings"] if severity in (None, each["severity"])]

    def finding(self, identifier: str) -> Json:
        return next(each for each in self.json["findings"] if each["id"] == identifier)

    def states(self) -> dict[str, str]:
        return {each["name"]: each["state"] for each in self.json["releases"]}

    def actions(self) -> list[str]:
        return [step["action"] for each in self.json["releases"] for step in each["steps"]]


class User:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.started: list[subprocess.Popen[str]] = []
        self.measured_env: dict[str, str] = {}  # Only for the commands that the benchmark times.
        self.printed: set[str] = set()
        self.findings: set[str] = set()
        self.cache = home / ".cache/helm-reconcile/v1"
        (home / "bin").mkdir(parents=True)
        (home / "tmp").mkdir()
        self.env = {
            "HOME": str(home), "PATH": f"{home}/bin:/usr/bin:/bin", "TMPDIR": str(home / "tmp"),
            # A closed port, so that no run can fall back to the public repository.
            "HELM_RECONCILE_REPO": f"http://127.0.0.1:{free_port()}"}

    def write(self, name: str, content: Json, mode: int = 0o600) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        path.chmod(mode)
        return path

    def spawn(self, command: list[Any], env: Json = None, **options: Any) -> subprocess.Popen[str]:
        streams: Json = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE,
                         "stderr": subprocess.PIPE}
        variables = {name: str(value) for name, value in (self.env | (env or {})).items()}
        self.started.append(subprocess.Popen(
            list(map(str, command)), env=variables, cwd=self.home, text=True,
            start_new_session=True, **(streams | options)))
        return self.started[-1]

    def stop_all(self) -> None:
        """What a failed test leaves running would write into the next one's cluster."""
        for process in self.started:
            process.terminate()
            process.wait(timeout=60)

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        return self.spawn([PROGRAM, *arguments], **options)

    def run(self, *arguments: object, code: int | None = 0, stdin: str = "", **options: Any) -> Run:
        run = finish(self.start(*arguments, **options), code, stdin)
        if not {"help", "--help", "-h", "completion"} & set(map(str, arguments)) and arguments:
            self.printed |= {*commands_in(run.out), *commands_in(run.err)}
            self.findings |= findings_in(run.out + run.err)
        return run

    def ask(self, *arguments: object, **options: Any) -> Run:
        """The same, for JSON."""
        return self.run(*arguments, "-o", "json", **options)

    def call(self, *command: object, code: int | None = 0, stdin: str = "", timeout: int = 150,
             **options: Any) -> Run:
        """Runs another program."""
        return finish(self.spawn(list(command), **options), code, stdin, timeout)


def finish(process: subprocess.Popen[str], code: int | None = 0, stdin: str = "",
           timeout: int = 150) -> Run:
    try:
        out, err = process.communicate(stdin if process.stdin else None, timeout=timeout)
    except subprocess.TimeoutExpired:
        process.kill()
        raise
    # Their exit code is also one of ours.
    assert not re.search(r"ERROR: \w+Sanitizer|: runtime error: ", err or ""), err
    assert code in (None, process.returncode), \
        f"{process.args!r} exited {process.returncode}, not {code}:\n{out}\n{err}"
    return Run(process.returncode, out or "", err or "")
