"""Brings a move's fault about, at the proxy."""

import subprocess

from harness.basics import wait_until
from harness.processes import cut_power
from harness.proxy import Call


class Trap:
    def __init__(self, fault: str, process: subprocess.Popen[str]) -> None:
        self.kind, _, self.place = fault.partition("@")
        self.process = process
        self.passed: list[Call] = []
        self.sprung = False

    @property
    def has_killed(self) -> bool:
        return self.sprung and self.kind == "kill"

    def refuses(self, call: Call) -> bool:
        # How often a Lease is written depends on the clock.
        if not call.is_write or "/leases" in call.path or call.path.endswith(("reviews", "/events")):
            return False
        if self.has_killed:
            return True
        if not (self.is_last(call) if self.kind == "kill" else makes_hook(call, self.place)):
            self.passed.append(call)
            return False
        self.sprung = True
        if self.has_killed:
            cut_power(self.process)
        return True

    def is_last(self, call: Call) -> bool:
        if self.place == "success":
            return is_record(call) and b"superseded" in call.body
        if self.place != "end":
            return len(self.passed) + 1 == int(self.place)
        return is_record(call) and any(each.from_helm and not is_record(each) and not is_hook(each, "pre")
                                       for each in self.passed)

    def drain(self) -> None:
        """A write that was under way still arrives."""
        wait_until(lambda: all(call.status for call in self.passed), "the last writes")


def is_record(call: Call) -> bool:
    return "/sh.helm.release." in call.path or (
        call.path.endswith(("/secrets", "/configmaps")) and b"sh.helm.release." in call.body)


def is_hook(call: Call, when: str) -> bool:
    name = f"{when}-hook-"
    return f"/configmaps/{name}" in call.path or (call.path.endswith("/configmaps") and name.encode() in call.body)


def makes_hook(call: Call, when: str) -> bool:
    return call.method != "DELETE" and is_hook(call, when)
