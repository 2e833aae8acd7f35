"""Where things are, and small helpers."""

import os
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("HELM_RECONCILE_UNDER_TEST") or ROOT / "build/helm-reconcile").resolve()
REAL_DATA = Path(os.environ.get("HELM_RECONCILE_TEST_DATA", "/nonexistent")).resolve()
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]

T = TypeVar("T")


def tool(name: str) -> Path:
    path = ROOT / ".tools/bin" / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run scripts/install-tools")
    return path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], T], what: str, seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return result
