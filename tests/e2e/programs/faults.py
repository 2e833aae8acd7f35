"""Seeded faults at random moments of `apply`, `undo` and `repair`, for scripts/faults.

Each round runs one command under one fault, and then again until it succeeds. Afterwards each
release must have one deployed revision at the right version, and the values, CRD, custom object and
Fleet's settings must be as they were.
"""

import argparse
import collections
import itertools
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
from harness.proxy import Proxy
from harness.server import Server
from harness.stage import CRDS, LEASES, Stage
from harness.user import Run, User, finish

VALUES = {"whose": "mine", "awkward": {"<<": "0755", "gone": None}}
SETTINGS = {"apiServerURL": "https://rancher.example.test", "apiServerCA": "Q0E="}
FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"
GITREPO = "/apis/example.test/v1/namespaces/apps/gitrepos/precious"
RELEASES = ("fleet-crd", "fleet", "rancher-webhook")
# A rerun starts only once the first run's Helm has ended, so a pending revision is then abandoned.
FLAGS = ("--yes", "--timeout", "20s", "--request-timeout", "3s", "--stale-after", "0s")

Process = subprocess.Popen[str]


def chart_of(release: str, number: int) -> charts.Chart:
    version = f"106.0.0+up0.12.0-rc.{number}"
    webhook = charts.pack("rancher-webhook", version, [
        charts.deployment("rancher-webhook"), charts.config_map(f"only{number}")])
    return [*charts.rancher_charts(version, version)[:2], webhook][RELEASES.index(release)]


def children_of(process: Process) -> list[int]:
    tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Trial:
    def __init__(self, stage: Stage, proxy: Proxy, chance: random.Random) -> None:
        self.stage, self.proxy, self.chance = stage, proxy, chance
        self.values = stage.user.write("values.json", json.dumps(VALUES) + "\n")
        for release in RELEASES:
            stage.install(chart_of(release, 0), "-f", self.values)
        stage.await_crd("gitrepos.example.test")
        stage.create(charts.thing("example.test/v1", "GitRepo", "precious"))
        config = yaml.safe_load(stage.api.get(FLEET_CONFIG)["data"]["config"]) | SETTINGS
        stage.api.send("PATCH", FLEET_CONFIG, {"data": {"config": yaml.dump(config)}})
        self.identities = self.precious()
        self.numbers = itertools.count(1)
        self.wanted = dict.fromkeys(RELEASES, 0)
        self.before_apply = self.wanted
        self.arguments: list[str] = []
        self.orphans: list[int] = []
        self.usual_seconds: dict[str, float] = {}
        self.usual_requests: dict[str, int] = {}

    def precious(self) -> list[str]:
        return [self.stage.api.get(path)["metadata"]["uid"]
                for path in (GITREPO, f"{CRDS}/gitrepos.example.test")]

    # Each of these prepares a round, and returns the command's own arguments.

    def apply(self) -> list[str]:
        chosen = self.chance.choice([RELEASES, RELEASES[:2], RELEASES[2:], RELEASES[2:]])
        self.before_apply, self.wanted = self.wanted, self.wanted | dict.fromkeys(chosen, next(self.numbers))
        published = [chart_of(release, self.wanted[release]) for release in chosen]
        self.stage.repository.publish(*published)
        return [f"--target={chart.name}={chart.version}" for chart in published]

    def undo(self) -> list[str]:
        self.wanted = self.before_apply
        return []

    def repair(self) -> list[str]:
        number, strategy = next(self.numbers), self.chance.choice(["rollback", "finish"])
        chart = chart_of("rancher-webhook", number)
        helm = self.stage.begin("upgrade", chart.name, f"rc.{number}", self.stage.file_of(chart), "-f", self.values,
                                "--history-max", "0")
        wait_until(lambda: set(self.stage.config_maps("cattle-system")) == {f"only{number}"}, "Helm's writes")
        helm.kill(), helm.communicate()
        self.stage.kubelet.release()
        if strategy == "finish":
            self.wanted = self.wanted | {chart.name: number}
        return [chart.name, "--strategy", strategy]

    # The faults.

    def start(self, *more: object) -> Process:
        return self.stage.user.start(*self.arguments, *FLAGS, *more)

    def at_a_random_moment(self) -> Process:
        process = self.start()
        time.sleep(self.chance.uniform(0, self.usual_seconds[self.arguments[0]]))
        return process

    def no_fault(self) -> Process:
        self.proxy.log.clear()
        began, process = time.monotonic(), self.start("--kubeconfig", self.proxy.kubeconfig)
        process.wait()
        self.usual_seconds[self.arguments[0]] = time.monotonic() - began
        self.usual_requests[self.arguments[0]] = len(self.proxy.log)
        return process

    def kill_9(self) -> Process:
        process = self.at_a_random_moment()
        process.send_signal(signal.SIGSTOP)
        self.orphans = children_of(process)
        process.kill()
        return process

    def kill_9_with_helm(self) -> Process:
        process = self.kill_9()
        for child in filter(is_running, self.orphans):
            os.kill(child, signal.SIGKILL)
        return process

    def hang_up(self) -> Process:
        process = self.at_a_random_moment()
        process.send_signal(signal.SIGHUP)
        for stream in filter(None, (process.stdout, process.stderr)):
            stream.close()
        process.stdout = process.stderr = None
        return process

    def interrupt(self) -> Process:
        process = self.at_a_random_moment()
        process.send_signal(signal.SIGINT)
        return process

    def failed_request(self) -> Process:
        self.proxy.fail(lambda call: True, self.chance.randint(1, self.usual_requests[self.arguments[0]]))
        return self.start("--kubeconfig", self.proxy.kubeconfig)

    def lost_reply(self) -> Process:
        self.proxy.lose_reply(lambda call: True, self.chance.randint(1, self.usual_requests[self.arguments[0]]))
        return self.start("--kubeconfig", self.proxy.kubeconfig)

    def api_outage(self) -> Process:
        process, plane = self.at_a_random_moment(), self.stage.plane
        plane.kill("kube-apiserver")
        time.sleep(self.chance.uniform(0, 3))
        plane.start_api_server()
        # The old controllers could take over a minute to watch again.
        plane.kill("kube-controller-manager")
        plane.start_controllers()
        return process

    def cut_download(self) -> Process:
        cuts, server = iter(range(self.chance.randint(1, 6), 0, -1)), self.stage.repository
        server.intercept = lambda request: next(cuts, 0) and request.cut_off(
            server.files[request.path.replace("%2B", "+")])
        return self.start()

    def competing_upgrade(self) -> Process:
        # Here a pending revision may be the rival's own, and alive.
        process = self.stage.user.start(*self.arguments, *FLAGS[:-2])
        time.sleep(self.chance.uniform(0, self.usual_seconds["apply"]))
        # Not fleet: a rival's upgrade empties Fleet's settings, whether the tool runs or not.
        release = self.chance.choice([name for name in RELEASES[::2] if self.wanted[name] != self.before_apply[name]])
        chart = chart_of(release, self.chance.choice([self.wanted, self.before_apply])[release])
        self.stage.helm("upgrade", release, self.stage.file_of(chart), "-f", self.values, "--history-max", "0",
                        code=None)
        return process

    def play(self, command: str, fault: str) -> tuple[int, int]:
        """Returns the exit status under the fault, and the number of reruns that it took."""
        self.arguments = [command, *getattr(self, command)()]
        runs = [finish(getattr(self, fault)(), code=None)]
        self.proxy.rules.clear()
        if command == "apply" and fault in ("hang_up", "interrupt"):
            for release in RELEASES:
                assert "pending" not in self.stage.records(release)[-1]["info"]["status"], runs
        wait_until(lambda: not any(map(is_running, self.orphans)), "the first run's Helm to end", 120)
        deadline = time.monotonic() + 180
        # A run that says it is done must be right, so it gets no second try.
        while runs[-1].code != 0 or (fault == "competing_upgrade" and len(runs) == 1):
            # `repair` rightly refuses when the request that failed was one for discovery.
            is_refused = runs[-1].code == 3 and "[apiservice-unavailable]" not in runs[-1].err
            assert not is_refused and time.monotonic() < deadline, transcript(runs)
            time.sleep(min(len(runs) - 1, 2))
            # Instead of waiting for a dead holder's Lease to expire.
            self.stage.api.send("DELETE", f"{LEASES}?fieldSelector=metadata.name=helm-reconcile")
            runs.append(finish(self.start(), code=None))
        try:
            self.check()
        except AssertionError as error:
            raise AssertionError(f"{error}\n{transcript(runs)}") from error
        return runs[0].code, len(runs) - 1

    def check(self) -> None:
        stage = self.stage
        for release, number in self.wanted.items():
            assert stage.deployed(release) == (chart_of(release, number).version, VALUES), stage.history(release)
        assert self.precious() == self.identities
        assert set(stage.config_maps("cattle-system")) == {f"only{self.wanted['rancher-webhook']}"}
        config = yaml.safe_load(stage.api.get(FLEET_CONFIG)["data"]["config"])
        assert config == SETTINGS | {"agent": f"v0.12.0-rc.{self.wanted['fleet']}"}, config
        assert stage.image("rancher-webhook", "cattle-system").endswith(f"rc.{self.wanted['rancher-webhook']}")

    def forget_old_revisions(self) -> None:
        """Or each round would be slower than the last."""
        for release in RELEASES:
            for record in self.stage.records(release)[:-1]:
                self.stage.api.send("DELETE", self.stage.record_path(release, record["version"]))
        self.stage.api.send("DELETE", f"{LEASES}?fieldSelector=metadata.name=helm-reconcile")
        self.stage.user.started.clear()


def transcript(runs: list[Run]) -> str:
    return "\n".join(f"--- exit {run.code}\n{run.out}{run.err}" for run in runs)


# How often each is drawn. An outage is rare, since the API server takes long to start.
FAULTS = {"kill_9": 6, "kill_9_with_helm": 6, "hang_up": 3, "interrupt": 4, "failed_request": 8, "lost_reply": 8,
          "api_outage": 1}
FAULTS_OF_APPLY = FAULTS | {"cut_download": 2, "competing_upgrade": 4}


def play_rounds(trial: Trial, helm: str, rounds: int) -> None:
    endings: collections.Counter[tuple[str, str, int]] = collections.Counter()
    for command in ("apply", "undo", "repair"):
        trial.play(command, "no_fault")
    command, fault = "repair", ""
    for number in range(1, rounds + 1):
        # After a rival's upgrade, `undo` rightly leaves the release alone.
        follows = {"apply": "repair" if fault == "competing_upgrade" else "undo", "undo": "repair", "repair": "apply"}
        if (command := follows[command]) != "undo":
            trial.forget_old_revisions()
        weights = FAULTS_OF_APPLY if command == "apply" else FAULTS
        fault = trial.chance.choices(list(weights), list(weights.values()))[0]
        print(f"{helm} round {number}: {command}, {fault}", end="", flush=True)
        code, reruns = trial.play(command, fault)
        endings[command, fault, code] += 1
        print(f", exit {code}, {reruns} reruns", flush=True)
    for (command, fault, code), count in sorted(endings.items()):
        print(f"  {command}, {fault}, exit {code}: {count}")
    print(f"{helm}: all {rounds} rounds converged, with nothing lost", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("--rounds", type=int, default=60, help="for each Helm")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--helm", choices=["helm3", "helm4"], action="append")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for helm in options.helm or ["helm3", "helm4"]:
        with tempfile.TemporaryDirectory(prefix="helm-reconcile-faults-") as folder, \
                ControlPlane(Path(folder)) as plane, Server() as repository, Proxy(plane, Path(folder)) as proxy:
            stage = Stage(plane, repository, User(Path(folder) / "home"), helm)
            stage.user.env["GOGC"] = "off"  # Helm lives only for a moment.
            play_rounds(Trial(stage, proxy, random.Random(f"{options.seed} {helm}")), helm, options.rounds)


if __name__ == "__main__":
    main()
