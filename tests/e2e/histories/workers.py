"""Plays walks side by side. Each worker has its own control plane, since `undo` and `repair` see a whole cluster."""

import contextlib
import multiprocessing
import queue
import signal
import tempfile
import traceback
from collections.abc import Iterator
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Event
from pathlib import Path

from harness.basics import tool
from harness.control_plane import ControlPlane
from harness.proxy import Proxy
from harness.user import User

from .ingredients import GADGETS
from .judge import Problem
from .owned_trial import OwnedTrial
from .site import define
from .trial import Result, Trial
from .walks import Walk


def until_stopped(tasks: "Queue[tuple[int, Walk]]", stop: Event) -> Iterator[tuple[int, Walk]]:
    parent = multiprocessing.parent_process()
    while parent and parent.is_alive() and not stop.is_set():
        with contextlib.suppress(queue.Empty):
            yield tasks.get(timeout=0.2)


def work(tasks: "Queue[tuple[int, Walk]]", results: "Queue[tuple[int, Result]]", stop: Event) -> None:
    # Signals are for the parent. A worker ends between two walks, and its control plane with it.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    results.cancel_join_thread()
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-histories-") as folder, \
            ControlPlane(Path(folder)) as plane, Proxy(plane, Path(folder)) as proxy:
        user = User(Path(folder) / "home")
        # Helm lives only for a moment, so collecting its garbage and starting threads are wasted time.
        user.env |= {"KUBECONFIG": str(plane.kubeconfig), "GOGC": "off", "GOMAXPROCS": "1"}
        (user.home / "bin/kubectl").symlink_to(tool("kubectl"))
        define(plane.api, GADGETS)
        for count, (index, walk) in enumerate(until_stopped(tasks, stop)):
            tag = f"-w{count:05}"
            trial = (OwnedTrial if walk.owner() else Trial)(plane, user, proxy, walk, tag)
            try:
                trial.play()
            except Exception:  # It fails the run, but the other walks are still worth their results.
                trial.result.problems.append(Problem("harness", traceback.format_exc()))
            results.put((index, trial.result))


class Workers:
    def __init__(self, count: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.tasks: Queue[tuple[int, Walk]] = context.Queue()
        self.results: Queue[tuple[int, Result]] = context.Queue()
        self.stop = context.Event()
        self.processes = [context.Process(target=work, args=(self.tasks, self.results, self.stop))
                          for _ in range(count)]

    def __enter__(self) -> "Workers":
        for each in self.processes:
            each.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.tasks.cancel_join_thread()
        self.stop.set()
        for each in self.processes:
            each.join()

    def play_all(self, walks: list[Walk]) -> Iterator[Result]:
        """In order."""
        for task in enumerate(walks):
            self.tasks.put(task)
        done: dict[int, Result] = {}
        for index in range(len(walks)):
            while index not in done:
                try:
                    done.update([self.results.get(timeout=1)])
                except queue.Empty:
                    if not all(each.is_alive() for each in self.processes):
                        raise RuntimeError("a worker has died") from None
            yield done.pop(index)

    def play(self, walk: Walk) -> Result:
        return next(self.play_all([walk]))
