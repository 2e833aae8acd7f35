"""A process and all that it has started."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path


def children_of(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        return [int(child) for task in Path(f"/proc/{pid}/task").glob("*/children")
                for child in task.read_text().split()]
    return []


def helm_of(process: subprocess.Popen[str]) -> int:
    [keeper] = children_of(process.pid)
    [helm] = children_of(keeper)
    return helm


def send(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze(pid: int) -> list[int]:
    """Stops them all, so that none can start another."""
    send([pid], signal.SIGSTOP)
    return [pid, *(each for child in children_of(pid) for each in freeze(child))]


def cut_power(process: subprocess.Popen[str]) -> None:
    if process.poll() is None:
        send(freeze(process.pid), signal.SIGKILL)


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
