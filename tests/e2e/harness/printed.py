"""The commands and findings that a run prints, and whether the programs and the manual know them."""

import json
import re
import shlex
from typing import TYPE_CHECKING

from .api import Json
from .basics import PROGRAM, ROOT, tool
from .server import Server

if TYPE_CHECKING:
    from .user import User

COMMAND = re.compile(r"(?m)^(?:\d{4}-\S+Z )?(?: {2,}|Next: )((?:\S*/)?(?:helm-reconcile|kubectl|helm) .*)$")
FINDING = re.compile(r"(?m)^(?:Blocker|Warning|Note): (?:.*\n +)?[^\[\n]*\[([a-z-]+)\]$")
REFUSED = re.compile(r"unknown (shorthand )?(flag|command)|invalid argument|requires .*argument|accepts .*arg|"
                     r"flag needs|must specify|required|unable to parse|-h' for help|--help' for usage")
# Commands that differ only in their names are tried once.
shapes_tried: set[tuple[str, ...]] = set()


def findings_in(text: str) -> set[str]:
    """Their ids, in a text or a JSON report."""
    return {*re.findall(r'"id": "([^"]+)",\s+"severity"', text), *re.findall(FINDING, text)}


def documented_findings() -> set[str]:
    table = (ROOT / "docs/output.md").read_text().partition("## Findings")[2]
    return set(re.findall(r"`([^`]+)`", " ".join(re.findall(r"(?m)^\| ([^|]+)", table))))


def fixes_in(value: Json) -> list[str]:
    if isinstance(value, dict):
        own = [value["fix"]] if isinstance(value.get("fix"), str) else []
        return own + fixes_in(list(value.values()))
    return [fix for each in value for fix in fixes_in(each)] if isinstance(value, list) else []


def commands_in(text: str) -> list[str]:
    """In a text or a JSON report."""
    try:
        text = "\n".join(fixes_in(json.loads(text)))
    except ValueError:
        pass
    # Prose that is wrapped may start with such a word too, but it is a sentence.
    return [] if text.startswith("#!") else [
        line for line in COMMAND.findall(text) if not re.search(r"[a-z`][.,:]( |$)", re.sub("'[^']*'", "", line))]


def split_pipeline(line: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for word in shlex.split(line):
        if word == ">":
            break
        commands.append([]) if word == "|" else commands[-1].append(word)
    return commands


def without_cluster(words: list[str]) -> list[str]:
    flags = ("--kubeconfig", "--context", "--kube-context", "--kube-apiserver", "--kube-ca-file",
             "--kube-tls-server-name", "--kube-as-user")
    return [word for before, word in zip(["", *words], words) if before not in flags and not word.startswith(flags)]


def why_refused(user: "User", words: list[str]) -> str:
    """Runs it against a server that lets nobody in. A program that takes its arguments gets as far as that."""
    # A closed port would be tried again and again, for seconds.
    with Server() as server:
        server.intercept = lambda request: request.answer(401)
        return usage_error(user, words, server.url)


def usage_error(user: "User", words: list[str], server: str) -> str:
    nowhere = user.write("nowhere", {
        "apiVersion": "v1", "kind": "Config", "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": server}}]})
    env = {"KUBECONFIG": nowhere}
    name = words[0].rpartition("/")[2]
    if name in ("kubectl", "helm") and words[1] != "reconcile":
        run = user.call(tool("kubectl" if name == "kubectl" else "helm4"), *words[1:], code=None, env=env)
        return run.err if REFUSED.search(run.err) else ""
    words = words[2:] if name == "helm" else words[1:]
    words += ["--deadline", "0s"] * (words[0] == "hook" and "--deadline" not in words)
    error = json.loads(user.call(PROGRAM, *words, "-o", "json", code=None, env=env).out).get("error", {})
    return str(error["message"]) if error.get("kind") == "usage" else ""


def assert_accepted(user: "User", lines: set[str]) -> None:
    for words in [without_cluster(words) for line in sorted(lines) for words in split_pipeline(line)]:
        shape = tuple(word.partition("=")[0] if re.fullmatch(r"-.*|[a-z]+", word) else "" for word in words)
        if words[0].endswith(("helm", "kubectl", "helm-reconcile")) and shape not in shapes_tried:
            assert not (error := why_refused(user, words)), f"{shlex.join(words)} was printed, and gives: {error}"
            shapes_tried.add(shape)
