"""Sets up a pair, runs `plan`, and then the plain Helm.

The release is its own twin: Helm gets the very objects that `plan` saw, once it is shown that
`plan` has changed none of them.
"""

import base64
import functools
import gzip
import json
import shutil
import tempfile
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.api import ApiError, Json
from harness.basics import tool, wait_until
from harness.charts import Chart, thing
from harness.control_plane import ControlPlane
from harness.stage import CRDS, decode
from harness.user import Run, User

from .catalogue import DATA_CRD
from .damage import damage
from .inventory import Inventory, Observer, path_of, title
from .pairs import Pair
from .verdict import DISAGREED, Outcome, Plan, Verdict, judge

# A pair spends much of its time waiting for controllers.
PAIRS_AT_ONCE = 4


def versions(inventory: Inventory) -> dict[str, object]:
    """Changes with any write, except a controller's to a status."""
    return {uid: each["metadata"].get("generation") or each["metadata"]["resourceVersion"]
            for uid, each in inventory.items()}


class Trial:
    def __init__(self, plane: ControlPlane, pair: Pair) -> None:
        self.api, self.pair, self.observer = plane.api, pair, Observer(plane.api, pair)
        self.user = User(plane.folder / pair.namespace)
        # Helm lives only for a moment, so collecting its garbage is wasted time.
        self.user.env |= {"KUBECONFIG": str(plane.kubeconfig), "GOGC": "off"}
        self.planner = self.user.write("planner", plane.config(user={"token": plane.tokens["planner"]}))
        self.newest = 2 if pair.history.has_attempt else 1
        self.made_by_attempt: Inventory = {}
        self.helm_said = ""

    def play(self) -> tuple[Verdict, Json]:
        """Returns the plan's JSON too."""
        before = self.set_up()
        chart = self.save(self.pair.new_chart())
        run = self.user.ask("plan", f"--target={self.pair.namespace}/app=3.0.0", "--repo", chart.parent,
                            "--helm", tool(self.pair.helm), "--stale-after", "0s",
                            "--kubeconfig", self.planner, code=None)
        plan = self.read_plan(run, wrote=versions(self.observer.look()) != versions(before))

        self.recover(plan)
        error = self.helm("upgrade", chart)
        after = self.observer.settled()
        gone = {title(each, self.pair.namespace): each for uid, each in before.items() if uid not in after}
        outcome = Outcome(error, set(gone), {title(each, self.pair.namespace) for each in damage(before, after)},
                          self.explain() if error else set())

        self.observer.clear(after)
        shutil.rmtree(self.user.home)
        return judge(self.pair, plan, outcome), run.json

    def set_up(self) -> Inventory:
        pair, history = self.pair, self.pair.history
        for each in [thing("v1", "Namespace", pair.namespace), *pair.objects("before_install")]:
            self.create(each)
        self.make_revision("install", pair.old_chart())
        for each in pair.objects("after_install"):
            self.create(each)
        for each in pair.objects("patches"):
            self.api.send("PATCH", path_of(each, pair.namespace) + "/status" * ("status" in each), each)
        if history.has_attempt:
            installed = self.observer.settled()
            self.make_revision("upgrade", pair.attempted_chart())
            self.renew_hook_namespace()
            self.made_by_attempt = {uid: each for uid, each in self.observer.look().items() if uid not in installed}
        if history.status.startswith("pending"):
            self.set_status(history.status)
        return self.observer.settled()

    def renew_hook_namespace(self) -> None:
        """Without --wait, Helm 4 deletes a hook's Namespace and applies the new one while the old is still going."""
        name = f"hook-namespace{self.pair.tag}"
        if "deletionTimestamp" in (self.api.find(f"/api/v1/namespaces/{name}") or {"metadata": {}})["metadata"]:
            wait_until(lambda: not self.api.find(f"/api/v1/namespaces/{name}"), f"{name} to go")
            self.create(thing("v1", "Namespace", name))

    def make_revision(self, verb: str, chart: Chart) -> None:
        error = self.helm(verb, self.save(chart), "--disable-openapi-validation")
        assert "stopper" in error if self.pair.stoppers(verb) else not error, f"{self.pair}: {verb}: {error}"

    def create(self, obj: Json) -> None:
        path = path_of(obj, self.pair.namespace).rpartition("/")[0]

        def created() -> bool:
            try:
                return bool(self.api.send("POST", path, obj))
            except ApiError as error:
                if error.status != 404:
                    raise
                return False
        wait_until(created, f"{path} to be served")
        if obj["kind"] == "CustomResourceDefinition":
            wait_until(lambda: self.api.find(f"/apis/{obj['spec']['group']}/v1"), "a CRD to be served")

    def set_status(self, status: str) -> None:
        path = f"/api/v1/namespaces/{self.pair.namespace}/secrets/sh.helm.release.v1.app.v{self.newest}"
        record = decode(self.api.get(path))
        record["info"] |= {"status": status, "description": "Preparing upgrade"}
        packed = base64.b64encode(gzip.compress(json.dumps(record).encode()))
        self.api.send("PATCH", path, {"metadata": {"labels": {"status": status}},
                                      "stringData": {"release": packed.decode()}})

    def read_plan(self, run: Run, wrote: bool) -> Plan:
        removed = {name.replace(f" {self.pair.namespace}/", " ")
                   for release in run.json.get("releases", []) for name in release["changes"]["removed"]}
        findings = run.json.get("findings", [])
        return Plan(run.code, {each["id"] for each in findings if each["severity"] == "blocker"}, removed,
                    json.dumps([each for each in findings if each["id"] == "check-not-run"]), wrote)

    def recover(self, plan: Plan) -> None:
        """Does by hand what the plain Helm cannot."""
        if self.pair.history.status.startswith("pending"):
            self.set_status("failed")
        self.remove_leftovers(plan)

    def remove_leftovers(self, plan: Plan) -> None:
        for each in self.made_by_attempt.values():
            annotations = each["metadata"].get("annotations", {})
            # Deleting the other hooks is left to Helm.
            is_ours_to_delete = "meta.helm.sh/release-name" in annotations \
                or annotations.get("helm.sh/hook-delete-policy") == "hook-succeeded"
            if is_ours_to_delete and title(each, self.pair.namespace) in plan.removed:
                self.observer.delete(each)

    def explain(self) -> set[str]:
        return set(self.user.ask("explain", stdin=self.helm_said).findings())

    def save(self, chart: Chart) -> Path:
        path = self.user.home / chart.version / chart.file
        path.parent.mkdir()
        path.write_bytes(chart.archive)
        return path

    def helm(self, verb: str, *arguments: object) -> str:
        """Returns the error, if any."""
        run = self.user.call(tool(self.pair.helm), verb, "app", *arguments, "-n", self.pair.namespace, code=None)
        self.helm_said = run.out + run.err
        return "" if run.code == 0 else run.words.split("Error: ", 1)[-1][:400] or f"exit {run.code}"


def play(plane: ControlPlane, pair: Pair) -> tuple[Pair, Verdict, Json]:
    try:
        return pair, *Trial(plane, pair).play()
    except Exception:  # It fails the run, but the other pairs are still worth their results.
        return pair, Verdict(DISAGREED, traceback.format_exc()), None


def play_all(pairs: list[Pair]) -> Iterator[tuple[Pair, Verdict, Json]]:
    """On a control plane of their own, and in order. Its audit log must show no real write by a plan."""
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-differential-") as folder, \
            ControlPlane(Path(folder), audit=True) as plane, ThreadPoolExecutor(PAIRS_AT_ONCE) as pool:
        plane.api.send("POST", CRDS, DATA_CRD)
        wait_until(lambda: plane.api.find("/apis/longhorn.io/v1"), "the shared CRD to be served")
        yield from pool.map(functools.partial(play, plane), pairs)
        assert plane.dry_writes("planner"), "the audit log does not show the plans"
        assert not (writes := plane.real_writes("planner")), f"a plan made real writes: {writes}"
