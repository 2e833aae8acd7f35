"""The program beside its peers, for scripts/bench. A missed goal is printed, and is no failure."""

import contextlib
import itertools
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import yaml

from differential.released import ReleasedPair, read_pairs
from differential.released_site import Site, open_site
from harness import charts, harvester
from harness.basics import PROGRAM, REAL_DATA, ROOT, tool
from harness.control_plane import ControlPlane
from harness.crowd import Crowd
from harness.far_away import FarAway
from harness.large_bundle import write_large_bundle
from harness.measure import Command, Cost, measure, own_peak, run_once
from harness.processes import cut_power
from harness.server import Request, Server
from harness.stage import Stage, namespace_of
from harness.user import User

RELEASES = ("fleet-crd", "fleet", "rancher-webhook")
REAL_CANDIDATES = ("104.0.0+up0.10.0-rc.21", "104.0.0+up0.10.0-rc.21", "104.0.0+up0.5.0-rc14")
HAS_REAL_DATA = (REAL_DATA / "rancher-charts").is_dir()
BUNDLE_SIZE = 200_000_000
ROUND_TRIP = 0.05
RUNS = int(os.environ.get("HELM_RECONCILE_BENCH_RUNS", 3))  # Of what takes seconds.
LOG_SIZE = 100_000_000
ENDLESS_WAIT = (b"2030-01-02T03:04:05.678Z Current version: 1.5.0, Current state: Modified, Current generation: 6\n"
                b"2030-01-02T03:04:10.678Z Sleep for 5 seconds to retry\n")

BY_HAND = """set -e
reconcile() {
  helm pull "$1" --version "$3" --repo "$0"
  helm get values "$1" -n "$2" -o yaml >values.yaml
  helm upgrade "$1" "./$1-$3.tgz" -n "$2" -f values.yaml --wait
}
"""


def at_least(what: str, figure: float, goal: float) -> None:
    print(f"    {what}: {figure:.2f} (goal: {goal} or more){'' if figure >= goal else '  MISSED'}")


def at_most(what: str, figure: float, goal: float) -> None:
    print(f"    {what}: {figure:.2f} (goal: {goal} or less){'' if figure <= goal else '  MISSED'}")


@contextlib.contextmanager
def far_away(plane: ControlPlane, user: User) -> Iterator[None]:
    """For the commands that are measured. What prepares them stays near."""
    with FarAway(plane.port, ROUND_TRIP) as relay:
        user.measured_env = {"KUBECONFIG": str(user.write("far", plane.config_through(relay.url)))}
        try:
            yield
        finally:
            user.measured_env = {}
            relay.shutdown()


def time_upgrades(site: Site, helm: str) -> None:
    pair, user = site.pair, site.user
    print(f"{pair.name}, from {pair.older} to {pair.newer}, {helm}, with --no-hooks; load {os.getloadavg()[0]:.1f}")
    for chart in pair.charts[:-1]:
        user.call("helm", *site.upgrade_line(chart))
    site.await_crds()
    line = [*site.upgrade_line(pair.name), "--no-hooks"]

    def go_back() -> None:
        if site.deployed(pair.name) != pair.older:
            site.helm("rollback", pair.name, "--no-hooks", "--history-max", 2, *site.conflict_flags(pair.name))

    commands = {"upgrade": [PROGRAM, *line], "helm upgrade": ["helm", *line]}
    ours, helms = measure(user, commands, RUNS, go_back, with_memory=False).values()
    at_most("upgrade / helm upgrade", ours.seconds / helms.seconds, 1.8)
    print(f"  {ROUND_TRIP * 1000:.0f} ms away")
    with far_away(site.plane, user):
        dry, ours, helms = measure(user, {"upgrade --dry-run": [PROGRAM, *line, "--dry-run"]} | commands, RUNS, go_back,
                                   with_memory=False).values()
    at_most("upgrade / helm upgrade", ours.seconds / helms.seconds, 0.75 if helm == "helm3" else 1)
    at_most("upgrade --dry-run / helm upgrade", dry.seconds / helms.seconds, 0.4)


class Bench:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.user, self.repository = stage, stage.user, stage.repository
        if HAS_REAL_DATA:
            self.repository.folder = REAL_DATA / "rancher-charts"
            self.targets = REAL_DATA / "targets/harvester-release-104.yaml"
            self.candidates = [REAL_DATA / f"rancher-charts-history/{name}-{version}.tgz"
                               for name, version in zip(RELEASES, REAL_CANDIDATES)]
        else:
            self.repository.publish(*charts.rancher_charts(charts.FLEET, charts.WEBHOOK))
            self.targets = ROOT / "manifests/targets/harvester-v1.5.0.yaml"
            self.candidates = list(map(stage.file_of, charts.rancher_charts(charts.FLEET_RC, charts.WEBHOOK_RC)))
        self.versions = {each["name"]: each["target"] for each in
                         stage.ask("status", "-f", self.targets).json["releases"]}
        self.make_stuck()
        stage.run("apply", "--yes", "-f", self.targets)

    def ours(self, command: str, *flags: object) -> Command:
        return [PROGRAM, command, "-f", self.targets, "--repo", self.repository.url, *flags]

    def from_afar(self, command: Command, runs: int) -> tuple[Cost, Cost]:
        """Beside `helm list`."""
        print(f"  With {ROUND_TRIP * 1000:.0f} ms more for each round trip")
        with far_away(self.stage.plane, self.user):
            ours, helms = measure(self.user, {
                "status": command, "helm list -A": ["helm", "list", "-A", "--max", 1000]}, runs).values()
        return ours, helms

    def empty_caches(self) -> None:
        shutil.rmtree(self.user.home / ".cache", ignore_errors=True)

    def make_stuck(self) -> None:
        for name, archive in zip(RELEASES, self.candidates):
            self.stage.helm("upgrade --install", name, archive, "--wait", "--history-max", 2)
        self.empty_caches()

    def curl_reading_as(self, command: Command) -> Command:
        """One curl, on one connection, with the very requests that `command` makes."""
        plane = self.stage.plane

        def forward(request: Request) -> bool:
            with plane.api.open("GET", request.path) as response:
                return request.answer(response.status, response.read())

        with Server() as recorder:
            recorder.intercept = forward
            self.user.call(*command, env={"HELM_KUBEAPISERVER": recorder.url})
        words: Command = []
        for request in recorder.requests:
            words += ["--next", "--cacert", plane.authority.certificate, "--oauth2-bearer", plane.api.token,
                      "--header", f"Accept: {request.headers['Accept']}", plane.server + request.path]
        return ["curl", *words[1:]]

    def status(self) -> None:
        self.user.write("helmfile.yaml", yaml.dump({"releases": [
            {"name": name, "namespace": namespace_of(name), "chart": f"rancher/{name}"} for name in RELEASES]}))
        print("Three releases behind their targets")
        self.make_stuck()
        self.status_beside({})
        self.user.call(*self.ours("apply", "--yes", "--settle", "0s"))

        print("Three releases at their targets")
        cost = self.status_beside({
            "apply, nothing to do": self.ours("apply", "--yes", "--helm", "/no/helm/is/needed"),
            "helmfile status": [tool("helmfile"), "status"]})
        at_least("helmfile status / status", cost["helmfile status"].seconds / cost["status"].seconds, 10)
        at_most("apply / status", cost["apply, nothing to do"].seconds / cost["status"].seconds, 1.25)
        ours, helms = self.from_afar(self.ours("status"), runs=11)
        at_least("helm list / status", helms.seconds / ours.seconds, 1)

    def status_beside(self, others: dict[str, Command]) -> dict[str, Cost]:
        curl = self.curl_reading_as(self.ours("status"))
        self.repository.requests.clear()
        cost = measure(self.user, {"status": self.ours("status"), "curl, the same reads": curl,
                                   "helm list -A": ["helm", "list", "-A"]} | others, runs=31)
        at_most("status / curl", cost["status"].seconds / cost["curl, the same reads"].seconds, 1.15)
        at_most("status, MiB", cost["status"].mebibytes, 25)
        at_most("requests to the repository", len(self.repository.requests), 0)
        return cost

    def fetch(self) -> None:
        index = self.repository.content("/index.yaml") or b""
        head, entries, tail = re.fullmatch(rb"(?s)(.*?entries:\n)((?: [^\n]*\n|\n)*)(.*)", index).groups()
        copies = b"".join(re.sub(rb"(?m)^  (\w\S*):$", rb"  copy%d-\1:" % n, entries) for n in range(9))
        for times, text in {1: index, 10: head + copies + entries + tail}.items():
            print(f"An empty cache, and an index of {len(text) / 1e6:.1f} MB")
            self.repository.intercept = lambda request: request.path == "/index.yaml" and request.answer(200, text)
            cost = measure(self.user, {
                "fetch, three charts": self.ours("fetch"),
                "helm pull --repo, one chart": ["helm", "pull", "fleet", "--version", self.versions["fleet"],
                                                "--repo", self.repository.url],
            }, runs=21 if times == 1 else 3, before_each=self.empty_caches)
            ours = cost["fetch, three charts"]
            at_least("helm pull / fetch", cost["helm pull --repo, one chart"].seconds / ours.seconds, 4)
            at_most("fetch, MiB", ours.mebibytes, 25)
        self.repository.intercept = lambda request: False

    def apply(self) -> None:
        print("From the release candidates to the final builds, with an empty cache, "
              f"{ROUND_TRIP * 1000:.0f} ms away")
        by_hand = BY_HAND + "".join(f"reconcile {name} {namespace_of(name)} {self.versions[name]}\n"
                                    for name in RELEASES)
        with far_away(self.stage.plane, self.user):
            cost = measure(self.user, {
                "apply": self.ours("apply", "--yes", "--settle", "0s"),
                "pull, get values, upgrade --wait": ["sh", "-c", by_hand, self.repository.url],
            }, RUNS, self.make_stuck, with_memory=False)
        at_most("apply / by hand", cost["apply"].seconds / cost["pull, get values, upgrade --wait"].seconds, 1)

    def upgrade(self) -> None:
        if not (folder := REAL_DATA / "real-charts").is_dir():
            print("NOT RUN: the upgrades of real charts need the real data")
            return
        names = os.environ.get("HELM_RECONCILE_BENCH_CHARTS", "fleet rke2-cilium rancher-monitoring").split()
        fleet = ReleasedPair(REAL_DATA / "rancher-charts-history", ("fleet-crd", "fleet"), REAL_CANDIDATES[1],
                             "104.1.0+up0.10.4-rc.4")
        for pair, helm in itertools.product([fleet, *read_pairs(folder)], ("helm3", "helm4")):
            if pair.name in names:
                with open_site(pair, helm) as site:
                    time_upgrades(site, helm)

    def objects(self) -> None:
        seconds = {}
        for count in (200, 2000):
            print(f"{count} changed objects, at 1,024 open files")
            name = f"objects{count}"
            old, new, third = (charts.pack(name, f"{version}.0.0", ["---\n".join(
                yaml.dump(charts.config_map(f"{name}-{number}", version=str(version))) for number in range(count))])
                for version in (1, 2, 3))
            self.stage.install(old)
            began = time.perf_counter()
            peak = own_peak(self.user, ["prlimit", "--nofile=1024", PROGRAM, "upgrade", name, self.stage.file_of(new),
                                        "-n", "apps"])
            seconds[count] = time.perf_counter() - began
            helms = run_once(self.user, ["helm", "upgrade", name, self.stage.file_of(third), "-n", "apps"])
            print(f"  upgrade: {seconds[count]:.1f} s, helm upgrade: {helms:.1f} s")
            at_most("the program and its keeper, MiB", peak, 100)
            self.stage.helm("uninstall", name)
        at_most("2,000 / 200", seconds[2000] / seconds[200], 12)

    def reading(self) -> None:
        print(f"Commands that change nothing, {ROUND_TRIP * 1000:.0f} ms away")
        where = ("-n", namespace_of("fleet"))
        with far_away(self.stage.plane, self.user):
            measure(self.user, {
                "status": self.ours("status"), "plan, nothing to do": self.ours("plan"),
                "list -A": [PROGRAM, "list", "-A"], "doctor": [PROGRAM, "doctor"],
                "unlock, nothing to do": [PROGRAM, "unlock", "fleet", *where],
                "repair, nothing to do": [PROGRAM, "repair", "--dry-run"],
                "undo --dry-run": [PROGRAM, "undo", "--dry-run"],
                "helm status": ["helm", "status", "fleet", *where], "helm list -A": ["helm", "list", "-A"]}, runs=RUNS)

    def diff(self) -> None:
        def chart(name: str, version: str, count: int) -> charts.Chart:
            return charts.pack(name, version, [
                charts.config_map(f"{name}-{number}", version=version, value=f"{{{{ .Values.key{number} }}}}")
                for number in range(count)])

        for count, runs in ((200, 5), (2000, 1)):
            print(f"{count} changed objects, and as many values to mask")
            name = f"many{count}"
            values = self.user.write("values.yaml", {f"key{number}": f"secret-{number}" for number in range(count)})
            self.stage.install(chart(name, "1.0.0", count), "-f", values)
            plan = [PROGRAM, "plan", "--repo", self.stage.file_of(chart(name, "2.0.0", count)).parent,
                    f"--target=apps/{name}=2.0.0"]
            without, with_diff = measure(self.user, {"plan": plan, "plan --diff": [*plan, "--diff"]}, runs).values()
            at_most("plan --diff / plan", with_diff.seconds / without.seconds, 1.25)
            self.stage.helm("uninstall", name)

    def repair(self) -> None:
        print(f"A pending fleet, whose Helm Rancher ran and is dead, {ROUND_TRIP * 1000:.0f} ms away")
        stage = self.stage
        good = stage.records("fleet")[-1]["version"]
        harvester.start_operation(stage)

        def abandon() -> None:
            stage.helm("upgrade", "fleet", self.candidates[1], "--wait", "--history-max", 0)
            newest = stage.records("fleet")[-1]
            stage.forge_status("fleet", newest["version"] - 1, "deployed")
            stage.forge_status("fleet", newest["version"], "pending-upgrade")
            version = newest["chart"]["metadata"]["version"]
            harvester.name_operation(stage, ("fleet", version))
            harvester.end_operation(stage)

        with far_away(stage.plane, self.user):
            cost = measure(self.user, {
                "repair": [PROGRAM, "repair", "fleet", "--yes", "--settle", "0s"],
                "helm rollback --wait": ["helm", "rollback", "fleet", good, "--wait", "--history-max", 0,
                                         "-n", namespace_of("fleet")]}, RUNS, abandon, with_memory=False)
        at_most("repair / helm rollback", cost["repair"].seconds / cost["helm rollback --wait"].seconds, 1)
        stage.api.send("DELETE", harvester.OPERATION_POD)

    def pipeline(self) -> None:
        print("A pipeline's commands, on fleet")
        stage, where = self.stage, ("-n", namespace_of("fleet"))
        cost = measure(self.user, {"unlock": [PROGRAM, "unlock", "fleet", *where],
                                   "helm status": ["helm", "status", "fleet", *where]}, runs=31)
        at_least("helm status / unlock", cost["helm status"].seconds / cost["unlock"].seconds, 2)
        line = ["upgrade", "fleet", self.candidates[1], "--no-hooks", *where]
        stage.kubelet.hold("killed")
        killed = self.user.start(*line, "--wait", "--set", "image.tag=killed")
        stage.await_stuck_pod("killed")
        cut_power(killed), killed.communicate()
        at_most("a deployment after a killed pipeline, seconds",
                run_once(self.user, [PROGRAM, *line, "--reset-values"]), 25)

    def failures(self) -> None:
        print("200 failed revisions of fleet-crd")
        stage = self.stage
        record = stage.records("fleet-crd")[-1]
        numbers = range(record["version"] + 1, record["version"] + 201)
        for number in numbers:
            # No two are alike, which is the worst case.
            crowd = Crowd(stage.api, record | {"manifest": f"{record['manifest']}\n# {number}\n"})
            crowd.send("POST", f"/{record['namespace']}/secrets",
                       crowd.secret(record["namespace"], "fleet-crd", number, "failed"))
        measure(self.user, {
            "plan, with its Helm": self.ours("plan"),
            "helm upgrade --dry-run=server": ["helm", "upgrade", "fleet-crd", self.candidates[0], "--dry-run=server",
                                              "-n", namespace_of("fleet-crd")]}, runs=3)
        at_most("plan without its Helm, MiB", own_peak(self.user, self.ours("plan")), 100)
        for number in numbers:
            stage.api.send("DELETE", stage.record_path("fleet-crd", number))

    def scale(self) -> None:
        crowd = Crowd(self.stage.api, self.stage.records("fleet")[-1])
        costs = []
        for count in (30, 300):
            crowd.grow_to(count)
            print(f"{count} more releases of 10 revisions, and {count * 10} pods")
            costs.append(measure(self.user, {
                "status": self.ours("status"),
                "status, all as targets": [PROGRAM, "status", "-f", self.user.write("all.yaml", crowd.targets())],
                "doctor": [PROGRAM, "doctor"],
                "list -A": [PROGRAM, "list", "-A"],
                "helm list -A": ["helm", "list", "-A", "--max", 1000]}, runs=5))
        small, large = costs
        for name in ("status", "status, all as targets"):
            at_least(f"helm list / {name}", large["helm list -A"].seconds / large[name].seconds, 6)
        at_least("helm list / list -A", large["helm list -A"].seconds / large["list -A"].seconds, 5)
        at_most("list -A, MiB", large["list -A"].mebibytes, 40)
        at_most("doctor, seconds", large["doctor"].seconds, 2)
        at_most("doctor, MiB", large["doctor"].mebibytes, 100)
        for name in ("status", "status, all as targets", "doctor"):
            at_most(f"{name}, 300 / 30", large[name].seconds / small[name].seconds, 10)
        at_most("seconds", self.from_afar([PROGRAM, "status", "-f", "all.yaml"], runs=3)[0].seconds, 3)

    def contexts(self) -> None:
        print(f"20 contexts, each {ROUND_TRIP * 1000:.0f} ms away")
        plane = self.stage.plane
        with FarAway(plane.port, ROUND_TRIP) as relay:
            parts = [plane.config({"server": relay.url, "certificate-authority": str(plane.authority.certificate)},
                                  name=f"far{number}") for number in range(20)]
            config = {kind: [part[kind][0] for part in parts] for kind in ("clusters", "users", "contexts")}
            command = [PROGRAM, "list", "-A", "--kubeconfig", self.user.write("many", config)]
            twenty, one = measure(self.user, {
                "list --all-contexts": [*command, "--all-contexts"],
                "list, one context": [*command, "--kube-context", "far0"]}, runs=11).values()
            relay.shutdown()
        at_most("20 contexts / one", twenty.seconds / one.seconds, 1.5)

    def explain(self) -> None:
        print(f"Logs of {LOG_SIZE // 10**6} MB")
        texts = {"one endless wait": ENDLESS_WAIT}
        if HAS_REAL_DATA:
            texts["the real logs"] = b"\n".join(log.read_bytes() for log in sorted(REAL_DATA.glob("logs/*")))
            texts["the real logs, one line"] = texts["the real logs"].replace(b"\n", b" ")
        costs = {}
        for name, text in texts.items():
            costs[name] = cost = self.explain_repeated(name, text)
            at_most("seconds", cost.seconds, 3)
            at_most("MiB", cost.mebibytes, 64)
        print("The worst case: each line shows another cause")
        samples = yaml.safe_load((ROOT / "tests/reconcile/explain/log_samples.yaml").read_text())
        cost = self.explain_repeated("every sample", "\n".join(
            each["log"] for sample in samples.values() for each in sample["fires"]).encode())
        if HAS_REAL_DATA:
            at_most("the worst case / the real logs", cost.seconds / costs["the real logs"].seconds, 4)

    def dump(self) -> None:
        print(f"Support bundles of {BUNDLE_SIZE // 10**6} MB unpacked, and of ten times that")
        for times in (1, 10):
            write_large_bundle(self.user.home / f"{times}.zip", BUNDLE_SIZE * times)
        small, large = measure(self.user, {f"doctor --from-dump, {times} x": [
            PROGRAM, "doctor", "--from-dump", f"{times}.zip"] for times in (1, 10)}, runs=3).values()
        at_most("CPU seconds", small.cpu_seconds, 5)
        at_most("MiB", small.mebibytes, 100)
        at_most("CPU seconds, 10 x / 1 x", large.cpu_seconds / small.cpu_seconds, 10)

    def explain_repeated(self, name: str, text: bytes) -> Cost:
        (self.user.home / "large.log").write_bytes(text * (LOG_SIZE // len(text) + 1))
        [cost] = measure(self.user, {f"explain, {name}": [PROGRAM, "explain", "large.log"]}, runs=3).values()
        return cost


def main() -> None:
    # The last leaves a crowd behind.
    parts = ["status", "fetch", "reading", "apply", "upgrade", "objects", "diff", "repair", "pipeline", "failures",
             "explain", "dump", "contexts", "scale"]
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"Error: no such part: {', '.join(unknown)}. There are: {', '.join(parts)}")
    print(f"{PROGRAM}, beside Helm 3, on {'real' if HAS_REAL_DATA else 'sample'} data", flush=True)
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-bench-") as folder, \
            ControlPlane(Path(folder)) as plane, Server() as repository:
        bench = Bench(Stage(plane, repository, User(Path(folder) / "home"), "helm3"))
        for part in parts:
            if part in (sys.argv[1:] or parts):
                getattr(bench, part)()


if __name__ == "__main__":
    main()
