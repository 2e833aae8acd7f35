"""Wall time and peak memory of commands, for the benchmark."""

import contextlib
import re
import resource
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .basics import PROGRAM
from .processes import children_of
from .user import User

Command = list[object]


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    cpu_seconds: float  # Other work on the machine changes it little.

    def __str__(self) -> str:
        memory = f" {self.mebibytes:6.1f} MiB" if self.mebibytes else ""
        return f"{self.seconds * 1000:8.1f} ms {self.cpu_seconds * 1000:8.1f} ms of CPU{memory}"


def run_once(user: User, command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), env=user.env | user.measured_env, cwd=user.home,
                          stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{command} exited {done.returncode}: {done.stderr.decode()}")
    return seconds


def peak_of(pid: int) -> int | None:
    """In KiB. Zero for another program, and nothing once it has ended."""
    with contextlib.suppress(OSError):
        if found := re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * Path(f"/proc/{pid}/exe").samefile(PROGRAM)
    return None


def own_peak(user: User, command: Command) -> float:
    """In MiB, with its keeper and without its Helm, which GNU time would count."""
    peaks: dict[int, int] = {}
    with subprocess.Popen(list(map(str, command)), env=user.env, cwd=user.home, stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            # A child that has not yet started its program shows its parent's memory, so the last look counts.
            peaks |= {pid: peak for pid in (process.pid, *children_of(process.pid))
                      if (peak := peak_of(pid)) is not None}
            time.sleep(0.01)
    if process.returncode != 0:
        raise RuntimeError(f"{command} exited {process.returncode}")
    return sum(peaks.values()) / 1024


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(user: User, commands: dict[str, Command], runs: int,
            before_each: Callable[[], object] = lambda: None, with_memory: bool = True) -> dict[str, Cost]:
    """The commands take turns, so that a noisy moment costs each the same. Times are medians."""
    peaks, times, cpu = dict.fromkeys(commands, 0.0), dict[str, list[float]](), dict[str, list[float]]()
    for name, command in commands.items() if with_memory else ():
        before_each()
        # A child of ours would start with our own peak as its own. This run also warms the caches.
        run_once(user, ["/usr/bin/time", "--format=%M", "--output=peak", *command])
        peaks[name] = int((user.home / "peak").read_text()) / 1024
    for _ in range(runs):
        for name, command in commands.items():
            before_each()
            before = cpu_of_children()
            times.setdefault(name, []).append(run_once(user, command))
            cpu.setdefault(name, []).append(cpu_of_children() - before)
    costs = {name: Cost(statistics.median(times[name]), peaks[name], statistics.median(cpu[name])) for name in commands}
    for name, cost in costs.items():
        print(f"  {name:34}{cost}", flush=True)
    return costs
