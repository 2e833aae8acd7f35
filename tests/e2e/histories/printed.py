"""Finds, in a run's report, the commands that a user would paste."""

import shlex

from harness.api import Json
from harness.basics import PROGRAM

CHANGING_VERBS = {"kubectl": {"annotate", "label", "patch", "delete", "scale"}, "helm": {"rollback", "uninstall"},
                  str(PROGRAM): {"apply", "undo", "repair"}}


def commands_in(fix: str) -> list[list[str]]:
    """Those that change something, and need no shell."""
    lines = [shlex.split(line) for line in fix.splitlines() if line.startswith(" ") and line.strip()]
    return [words for words in lines
            if CHANGING_VERBS.get(words[0], set()) & set(words) and not {"|", ">", "--dry-run"} & set(words)]


def commands_to_paste(report: Json) -> list[list[str]]:
    """Each blocker's, or else the error's. A fix may offer several commands of ours, so only the first is taken."""
    fixes = [each.get("fix") for each in report.get("findings", []) if each["severity"] == "blocker"]
    commands = [words for fix in fixes for words in commands_in(fix or "")] \
        or commands_in(report.get("error", {}).get("fix") or "")
    ours = [words for words in commands if words[0] == str(PROGRAM)]
    return [words for words in commands if words not in ours] + ours[:1]


def first_commands(report: Json, subject: str) -> list[list[str]]:
    """The first that a report has for this release."""
    return [words for each in report.get("findings", []) if each["subject"] == subject
            for words in commands_in(each["fix"] or "")][:1]
