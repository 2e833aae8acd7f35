"""Reads a program's public interface from the program itself: its flags and its JSON fields."""

import re

from .api import Json
from .basics import ROOT
from .charts import app
from .harvester import run_rancher
from .stage import Stage
from .user import User


def flags_of(user: User) -> dict[str, list[str]]:
    commands = re.findall(r"(?m)^  ([a-z]+)  ", user.run("--help").out)
    return {command: [flag for line in re.findall(r"(?m)^  (-[-\w]+(?:, --[-\w]+)?)",
                                                  user.run(command, "--help").out)
                      for flag in line.split(", ")] for command in commands}


def fields_in(value: Json, path: str = "") -> set[str]:
    """As in ".releases[].name: str"."""
    if isinstance(value, dict):
        return {field for key, each in value.items() for field in fields_in(each, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}: list"} | {field for each in value for field in fields_in(each, path + "[]")}
    return {f"{path}: {type(value).__name__}"}


def json_fields_of(stage: Stage) -> dict[str, list[str]]:
    """Takes the incident through every command."""
    stage.install_candidates()
    run_rancher(stage)
    targets = ("-f", ROOT / "manifests/targets/harvester-v1.5.0.yaml")
    log = stage.user.write("log", "Error: another operation (install/upgrade/rollback) is in progress")
    runs: dict[str, tuple[object, ...]] = {
        "status": targets, "doctor": targets, "plan": (*targets, "--diff"), "apply": (*targets, "--yes"),
        "hook": targets, "undo": ("--yes",), "explain": (log,), "fetch": targets,
        "bundle": (*targets, "charts.tar"), "cache list": (), "cache verify": (), "cache prune": ("--all",),
        "versions": ("fleet",), "compare": ("1.0.0", "2.0.0"), "completion": ("bash",)}
    answers = {command: stage.ask(*command.split(), *rest).json for command, rest in runs.items()}
    stage.install(app(1))
    stage.abandon(app(2))
    answers["doctor, a pending release"] = stage.ask("doctor", *targets).json
    answers["repair"] = stage.ask("repair", "app", "--yes", "--stale-after", "0s", "--settle", "0s").json
    answers["an error"] = stage.ask("compare", "1.0.0", "latest", code=1).json
    return {command: sorted(fields_in(answer)) for command, answer in answers.items()}
