"""Seeded faults at random moments of `apply`, `undo`, `repair` and `upgrade`, for scripts/faults.

Each round runs one command under one fault, and then again until it succeeds. Afterwards each
release must have one deployed revision at the right version, and the values, CRD, custom object and
Fleet's settings must be as they were. The audit log must show no write by a Helm whose run did not
hold the release's Lease. No wait is shortened, except for the plain Helm that `repair` follows.
"""

import argparse
import collections
import concurrent.futures
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import yaml

from harness import charts
from harness.basics import wait_until
from harness.cable import Cable
from harness.control_plane import ControlPlane
from harness.fencing import writes_of_helms
from harness.processes import cut_power, freeze, is_running, send
from harness.proxy import Proxy
from harness.server import Server
from harness.stage import CRDS, Stage
from harness.user import Run, User, finish

VALUES = {"whose": "mine", "awkward": {"<<": "0755", "gone": None}}
SETTINGS = {"apiServerURL": "https://rancher.example.test", "apiServerCA": "Q0E="}
FLEET_CONFIG = "/api/v1/namespaces/cattle-fleet-system/configmaps/fleet-controller"
GITREPO = "/apis/example.test/v1/namespaces/apps/gitrepos/precious"
RELEASES = ("fleet-crd", "fleet", "rancher-webhook")
# Longer than a Lease lasts.
LONG_PAUSE = 20

Process = subprocess.Popen[str]


def chart_of(release: str, number: int) -> charts.Chart:
    version = f"106.0.0+up0.12.0-rc.{number}"
    webhook = charts.pack("rancher-webhook", version, [
        charts.deployment("rancher-webhook"), charts.config_map(f"only{number}")])
    return [*charts.rancher_charts(version, version)[:2], webhook][RELEASES.index(release)]


class Trial:
    def __init__(self, stage: Stage, proxy: Proxy, cable: Cable, chance: random.Random) -> None:
        self.stage, self.proxy, self.cable, self.chance = stage, proxy, cable, chance
        self.rivals: list[Run] = []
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
        self.usual_writes: dict[str, int] = {}

    def precious(self) -> list[str]:
        return [self.stage.api.get(path)["metadata"]["uid"]
                for path in (GITREPO, f"{CRDS}/gitrepos.example.test")]

    # Each of these prepares a round, and returns the command's own arguments.

    def apply(self) -> list[str]:
        chosen = self.chance.choice([RELEASES, RELEASES[:2], RELEASES[2:], RELEASES[2:]])
        self.before_apply, self.wanted = self.wanted, self.wanted | dict.fromkeys(chosen, next(self.numbers))
        published = [chart_of(release, self.wanted[release]) for release in chosen]
        self.stage.repository.publish(*published)
        return ["--yes", *(f"--target={chart.name}={chart.version}" for chart in published)]

    def undo(self) -> list[str]:
        self.wanted = self.before_apply
        return ["--yes"]

    def upgrade(self) -> list[str]:
        self.wanted = self.wanted | {"rancher-webhook": next(self.numbers)}
        chart = chart_of("rancher-webhook", self.wanted["rancher-webhook"])
        return [chart.name, str(self.stage.file_of(chart)), "-n", "cattle-system", "-f", str(self.values), "--wait"]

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
        return [chart.name, "--strategy", strategy, "--yes", "--stale-after", "0s"]

    # The faults.

    def start(self, through: str = "", user: str = "planner") -> Process:
        """The run under a fault is the planner's, and the runs beside and after it are the rival's."""
        config = self.stage.plane.config_through(through or self.stage.plane.server, user)
        return self.stage.user.start(*self.arguments, "--kubeconfig", self.stage.user.write(user, config))

    def at_a_random_moment(self, through: str = "") -> Process:
        """Mostly just after one of its real writes, since little can go wrong before those."""
        with open(self.stage.plane.folder / "audit.log") as log:
            log.seek(0, os.SEEK_END)
            process = self.start(through)
            if self.chance.random() < 0.2:
                time.sleep(self.chance.uniform(0, self.usual_seconds[self.arguments[0]]))
                return process
            writes = self.chance.randint(1, self.chance.choice([5, 5, self.usual_writes[self.arguments[0]]]))
            while writes and process.poll() is None:
                if not (line := log.readline()):
                    time.sleep(0.002)
                writes -= '"username":"planner"' in line and "dryRun=" not in line and "reviews" not in line
        return process

    def beside_a_rival(self, end_the_fault: Callable[[], object]) -> None:
        """The fault ends at about the moment when the rival can take the Lease."""
        rival = self.start(user="rival")
        time.sleep(self.chance.uniform(LONG_PAUSE - 7, LONG_PAUSE))
        end_the_fault()
        self.rivals.append(finish(rival, code=None))

    def no_fault(self) -> Process:
        self.proxy.log.clear()
        began, process = time.monotonic(), self.start(self.proxy.url)
        process.wait()
        self.usual_seconds[self.arguments[0]] = time.monotonic() - began
        self.usual_requests[self.arguments[0]] = len(self.proxy.log)
        self.usual_writes[self.arguments[0]] = sum(
            call.is_write and "reviews" not in call.path for call in self.proxy.log)
        return process

    def kill_9(self) -> Process:
        process = self.at_a_random_moment()
        self.orphans = freeze(process.pid)[1:]
        process.kill()
        send(self.orphans, signal.SIGCONT)
        return process

    def power_cut(self) -> Process:
        cut_power(process := self.at_a_random_moment())
        return process

    def stopped_process(self) -> Process:
        """The program, its keeper, its Helm, or all three."""
        process = self.at_a_random_moment()
        frozen = freeze(process.pid) if process.poll() is None else []
        if frozen and self.chance.random() < 0.4:
            send(self.chance.sample(frozen, len(frozen) - 1), signal.SIGCONT)
        self.beside_a_rival(lambda: send(frozen, signal.SIGCONT))
        return process

    def late_network(self) -> Process:
        process = self.at_a_random_moment(self.cable.url)
        self.cable.pull()
        self.beside_a_rival(self.cable.plug_in)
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
        return self.start(self.proxy.url)

    def lost_reply(self) -> Process:
        self.proxy.lose_reply(lambda call: True, self.chance.randint(1, self.usual_requests[self.arguments[0]]))
        return self.start(self.proxy.url)

    def api_outage(self) -> Process:
        process, plane = self.at_a_random_moment(), self.stage.plane
        plane.kill("kube-apiserver")
        time.sleep(60)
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
        process = self.at_a_random_moment()
        # Not fleet: a rival's upgrade empties Fleet's settings, whether the tool runs or not.
        release = self.chance.choice([name for name in RELEASES[::2] if self.wanted[name] != self.before_apply[name]])
        chart = chart_of(release, self.chance.choice([self.wanted, self.before_apply])[release])
        self.stage.helm("upgrade", release, self.stage.file_of(chart), "-f", self.values, "--history-max", "0",
                        code=None)
        return process

    def play(self, command: str, fault: str) -> tuple[int, int]:
        """Returns the exit status under the fault, and the number of reruns that it took."""
        self.arguments, self.rivals = [command, *getattr(self, command)()], []
        runs = [finish(getattr(self, fault)(), code=None, timeout=600)]
        self.proxy.rules.clear()
        if command in ("apply", "upgrade") and fault in ("hang_up", "interrupt"):
            for release in RELEASES:
                assert "pending" not in self.stage.records(release)[-1]["info"]["status"], runs
        deadline = time.monotonic() + 180
        # A run that says it is done must be right, so it gets no second try.
        while runs[-1].code != 0 or (fault == "competing_upgrade" and len(runs) == 1):
            # `repair` rightly refuses when the request that failed was one for discovery.
            is_refused = runs[-1].code == 3 and "[apiservice-unavailable]" not in runs[-1].err
            assert not is_refused and time.monotonic() < deadline, transcript(self.rivals + runs)
            time.sleep(min(len(runs) - 1, 2))
            runs.append(finish(self.start(user="rival"), code=None))
        wait_until(lambda: not any(map(is_running, self.orphans)), "the first run's Helm to end")
        try:
            self.check()
        except AssertionError as error:
            raise AssertionError(f"{error}\n{transcript(self.rivals + runs)}") from error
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
        self.stage.user.started.clear()


def transcript(runs: list[Run]) -> str:
    return "\n".join(f"--- exit {run.code}\n{run.out}{run.err}" for run in runs)


# How often each is drawn.
FAULTS = {"kill_9": 5, "power_cut": 5, "hang_up": 2, "interrupt": 4, "failed_request": 6, "lost_reply": 6,
          "stopped_process": 6, "late_network": 6, "api_outage": 2}
FAULTS_OF_APPLY = FAULTS | {"cut_download": 2, "competing_upgrade": 4}
COMMANDS = ("apply", "undo", "repair", "upgrade")
Tally = collections.Counter[str]


def play_rounds(trial: Trial, name: str, rounds: int) -> Tally:
    tally = Tally()
    for command in COMMANDS:
        trial.play(command, "no_fault")
    command, fault = COMMANDS[-1], ""
    for number in range(1, rounds + 1):
        # After a plain Helm's upgrade, `undo` rightly leaves the release alone.
        command = COMMANDS[(COMMANDS.index(command) + 1 + (fault == "competing_upgrade")) % len(COMMANDS)]
        if command != "undo":
            trial.forget_old_revisions()
        weights = FAULTS_OF_APPLY if command == "apply" else FAULTS
        fault = trial.chance.choices(list(weights), list(weights.values()))[0]
        try:
            code, reruns = trial.play(command, fault)
        except Exception:
            print(f"{name}, round {number}: {command}, {fault}: FAILED", flush=True)
            raise
        tally.update(["rounds", f"{fault}: exit {code}"])
        print(f"{name}, round {number}: {command}, {fault}, exit {code}, {reruns} reruns", flush=True)
    held, late = writes_of_helms(trial.stage.plane.audit_events(), {"planner", "rival"})
    assert held and not late, late
    return tally + Tally({"writes by Helm, each under its own run's Lease": len(held)})


def play_on_a_new_cluster(helm: str, seed: int, rounds: int) -> Tally:
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-faults-") as folder, \
            ControlPlane(Path(folder), audit=True) as plane, Server() as repository, \
            Proxy(plane, Path(folder)) as proxy, Cable(plane.port) as cable:
        stage = Stage(plane, repository, User(Path(folder) / "home"), helm)
        stage.user.env["GOGC"] = "off"  # Helm lives only for a moment.
        return play_rounds(Trial(stage, proxy, cable, random.Random(f"{seed} {helm}")), f"{helm}, seed {seed}", rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help="for each Helm and seed")
    parser.add_argument("--seed", type=int, action="append", help="repeatable; all run side by side")
    parser.add_argument("--helm", choices=["helm3", "helm4"], action="append")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    series = list(itertools.product(options.helm or ["helm3", "helm4"], options.seed or [1], [options.rounds]))
    with concurrent.futures.ProcessPoolExecutor(len(series)) as pool:
        results = [pool.submit(play_on_a_new_cluster, *each) for each in series]
    for result in results:
        if error := result.exception():
            print("".join(traceback.format_exception(error)))
    tally = sum((result.result() for result in results if not result.exception()), Tally())
    for what, count in sorted(tally.items()):
        print(f"{count:7}  {what}")
    sys.exit(any(result.exception() for result in results))


if __name__ == "__main__":
    main()
