"""Seeded faults at random moments of an `apply`, each followed by reruns, for scripts/faults.

Every round moves three releases to a new version. Afterwards each must have one deployed revision
at that version, and the values, CRD, custom object and Fleet's settings must be as they were.
"""

import argparse
import collections
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

from harness import charts
from harness.basics import wait_until
from harness.control_plane import ControlPlane
from harness.server import Server
from harness.stage import CRDS, LEASES, Stage
from harness.user import User, finish

VALUES = {"whose": "mine", "awkward": {"<<": "0755", "gone": None}}
SETTINGS = {"apiServerURL": "https://rancher.example.test", "apiServerCA": "Q0E="}
FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"
GITREPO = "/apis/example.test/v1/namespaces/apps/gitrepos/precious"
# Short, so that a round takes seconds. Helm's timeout, twice over, still ends before it is stale.
PATIENCE = ("--timeout", "8s", "--stale-after", "20s", "--request-timeout", "3s")


def charts_of(number: int) -> list[charts.Chart]:
    version = f"106.0.0+up0.12.0-rc.{number}"
    webhook = charts.pack("rancher-webhook", version, [
        charts.deployment("rancher-webhook"), charts.config_map(f"only{number}")])
    return [*charts.rancher_charts(version, version)[:2], webhook]


def children_of(process: subprocess.Popen[str]) -> list[int]:
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


class Trial:
    def __init__(self, stage: Stage, chance: random.Random) -> None:
        self.stage, self.chance = stage, chance
        self.values = stage.user.write("values.json", json.dumps(VALUES) + "\n")
        for chart in charts_of(0):
            stage.install(chart, "-f", self.values)
        stage.await_crd("gitrepos.example.test")
        stage.create(charts.thing("example.test/v1", "GitRepo", "precious"))
        self.write_settings()
        self.identities = self.precious()
        self.number = 0
        self.usual_seconds = 3.0

    def write_settings(self) -> None:
        config = yaml.safe_load(self.stage.api.get(FLEET_CONFIG)["data"]["config"]) | SETTINGS
        self.stage.api.send("PATCH", FLEET_CONFIG, {"data": {"config": yaml.dump(config)}})

    def precious(self) -> list[str]:
        return [self.stage.api.get(path)["metadata"]["uid"]
                for path in (GITREPO, f"{CRDS}/gitrepos.example.test")]

    def start(self) -> subprocess.Popen[str]:
        targets = [f"--target={chart.name}={chart.version}" for chart in charts_of(self.number)]
        return self.stage.user.start("apply", "--yes", *targets, *PATIENCE)

    def at_a_random_moment(self) -> subprocess.Popen[str]:
        process = self.start()
        time.sleep(self.chance.uniform(0, self.usual_seconds))
        return process

    def no_fault(self) -> subprocess.Popen[str]:
        began, process = time.monotonic(), self.start()
        process.wait()
        self.usual_seconds = time.monotonic() - began
        return process

    def kill_9(self) -> subprocess.Popen[str]:
        process = self.at_a_random_moment()
        process.kill()
        return process

    def kill_9_with_helm(self) -> subprocess.Popen[str]:
        process = self.at_a_random_moment()
        process.send_signal(signal.SIGSTOP)
        for child in children_of(process):
            os.kill(child, signal.SIGKILL)
        process.kill()
        return process

    def hang_up(self) -> subprocess.Popen[str]:
        process = self.at_a_random_moment()
        process.send_signal(signal.SIGHUP)
        for stream in filter(None, (process.stdout, process.stderr)):
            stream.close()
        process.stdout = process.stderr = None
        return process

    def interrupt(self) -> subprocess.Popen[str]:
        process = self.at_a_random_moment()
        process.send_signal(signal.SIGINT)
        return process

    def api_outage(self) -> subprocess.Popen[str]:
        process, plane = self.at_a_random_moment(), self.stage.plane
        plane.kill("kube-apiserver")
        time.sleep(self.chance.uniform(0, 3))
        plane.start_api_server()
        return process

    def cut_download(self) -> subprocess.Popen[str]:
        cuts, server = iter(range(self.chance.randint(1, 12), 0, -1)), self.stage.repository
        server.intercept = lambda request: next(cuts, 0) and request.cut_off(
            server.files[request.path.replace("%2B", "+")])
        return self.start()

    def competing_upgrade(self) -> subprocess.Popen[str]:
        process = self.at_a_random_moment()
        # Not fleet: a rival's upgrade empties Fleet's settings, whether the tool runs or not.
        chart = charts_of(self.number - self.chance.randint(0, 1))[self.chance.choice([0, 2])]
        self.stage.helm("upgrade", chart.name, self.stage.file_of(chart), "-f", self.values,
                        "--history-max", "0", code=None)
        return process

    def play(self, fault: str) -> tuple[int, int]:
        """Returns the exit status under the fault, and the number of reruns that it took."""
        self.number += 1
        self.stage.repository.publish(*charts_of(self.number))
        first = finish(getattr(self, fault)(), code=None)
        if fault in ("hang_up", "interrupt"):
            for chart in charts_of(self.number):
                assert "pending" not in self.stage.records(chart.name)[-1]["info"]["status"], first
        reruns, deadline = 1, time.monotonic() + 180
        while (run := finish(self.start(), code=None)).code != 0:
            assert run.code != 3 and time.monotonic() < deadline, run.out + run.err
            reruns += 1
            time.sleep(2)
        self.check()
        # Or a dead holder's Lease would turn the next round away before its fault.
        wait_until(self.is_unlocked, "the Lease to expire")
        return first.code, reruns

    def is_unlocked(self) -> bool:
        lease = self.stage.api.find(f"{LEASES}/helm-reconcile")
        expired = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() - 16))
        return not lease or bool(lease["spec"]["renewTime"] < expired)

    def check(self) -> None:
        stage = self.stage
        for chart in charts_of(self.number):
            assert stage.deployed(chart.name) == (chart.version, VALUES), stage.history(chart.name)
        assert self.precious() == self.identities
        assert set(stage.config_maps("cattle-system")) == {f"only{self.number}"}
        config = yaml.safe_load(stage.api.get(FLEET_CONFIG)["data"]["config"])
        assert config == SETTINGS | {"agent": f"v0.12.0-rc.{self.number}"}, config
        assert stage.image("rancher-webhook", "cattle-system").endswith(f"rc.{self.number}")


FAULTS = ["kill_9", "kill_9_with_helm", "hang_up", "interrupt", "api_outage", "cut_download",
          "competing_upgrade"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("--rounds", type=int, default=56, help="for each Helm")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--helm", choices=["helm3", "helm4"], action="append")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for helm in options.helm or ["helm3", "helm4"]:
        endings: collections.Counter[tuple[str, int]] = collections.Counter()
        with tempfile.TemporaryDirectory(prefix="helm-reconcile-faults-") as folder, \
                ControlPlane(Path(folder)) as plane, Server() as repository:
            stage = Stage(plane, repository, User(Path(folder) / "home"), helm)
            trial = Trial(stage, random.Random(f"{options.seed} {helm}"))
            trial.play("no_fault")
            for number in range(options.rounds):
                fault = FAULTS[number % len(FAULTS)]
                code, reruns = trial.play(fault)
                endings[fault, code] += 1
                print(f"{helm} round {number + 1}: {fault}, exit {code}, {reruns} reruns", flush=True)
        for (fault, code), count in sorted(endings.items()):
            print(f"  {fault}, exit {code}: {count}")
        print(f"{helm}: all {options.rounds} rounds converged, with nothing lost", flush=True)


if __name__ == "__main__":
    main()
