"""The same four lines through plain Helm and through `upgrade`, each time on a cluster that has none of the chart."""

import contextlib
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness.api import ApiError, Json
from harness.basics import PROGRAM, wait_until
from harness.charts import thing
from harness.control_plane import ControlPlane, is_dry_run
from harness.printed import findings_in
from harness.stage import CRDS
from harness.tenant import RBAC
from harness.user import Run

from .previews import PairWithFlags
from .released_site import Objects, Site

SAME, BOTH_FAIL, NOISY, DIFFERENT = "same", "both fail", "needless output", "different"
# These tell of something that plain Helm does too, and that a user should know.
TRUE_WARNINGS = {"secret-regenerated", "crd-field-pruned"}
MOST_LINES = 6


class WatchedPlane(ControlPlane):
    """It logs all that planner, who runs plain Helm, asks for, and what the others create."""

    AUDIT_POLICY = ControlPlane.AUDIT_POLICY | {"rules": [
        {"level": "Metadata", "users": ["planner"]},
        {"level": "Metadata", "users": ["rival", "guest"], "verbs": ["create", "patch"]}]}


@dataclass
class Result:
    line: str
    verdict: str
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.line}: {self.verdict}: {self.remark}"


@dataclass
class Ending:
    run: Run
    history: list[tuple[int, str, Json]]
    objects: Objects


def lines_of(pair: PairWithFlags) -> dict[str, list[object]]:
    older, newer = ([pair.name, pair.archive(pair.name, each), *pair.flags] for each in (pair.older, pair.newer))
    return {"install": ["--install", *older], "upgrade": newer, "again": newer, "values": [*newer, *pair.then]}


def play(site: Site, pair: PairWithFlags, program: object, account: str, waits: bool) -> dict[str, Ending]:
    """It ends with the first line that fails."""
    kubeconfig = site.user.write(account, site.plane.config(user={"token": site.plane.tokens[account]}))
    endings = {}
    for name, line in lines_of(pair).items():
        run = site.user.call(program, "upgrade", *line, "-n", site.namespace, *["--wait", "--timeout=2m"] * waits,
                             env={"KUBECONFIG": kubeconfig}, code=None, timeout=600)
        site.await_crds()
        history = [(each["version"], each["info"]["status"], each.get("config")) for each in site.records()]
        endings[name] = Ending(run, history, site.objects(site.kinds()))
        if run.code != 0:
            break
    return endings


def requests_since(site: Site, start: int) -> list[Json]:
    return [each for each in site.plane.audit_events()[start:]
            if "objectRef" in each and not is_dry_run(each["requestURI"])]


def remove_all_made(site: Site, requests: list[Json]) -> None:
    """The last first, since a webhook without its server would refuse the other deletions."""
    made = [each for each in reversed(requests)
            if each["responseStatus"]["code"] == 201 and "name" in each["objectRef"]]
    for each in made:
        path = each["requestURI"].partition("?")[0]
        with contextlib.suppress(ApiError):
            site.api.send("DELETE", path + f"/{each['objectRef']['name']}" * (each["verb"] == "create") +
                          "?propagationPolicy=Background")
    inside = f"/api/v1/namespaces/{site.namespace}"
    wait_until(lambda: not site.api.items(f"{inside}/pods") and not site.api.items(CRDS), "the chart to go")
    site.api.send("DELETE", claims := f"{inside}/persistentvolumeclaims")
    for name in site.api.names(claims):  # No controller takes a chart's own finalizer off here.
        site.api.send("PATCH", f"{claims}/{name}", {"metadata": {"finalizers": None}})


def grant_only(site: Site, requests: list[Json]) -> None:
    """Gives guest the rights that these requests have used, each in its namespace."""
    rights = {(about.get("namespace", "") if about["resource"] != "namespaces" else "", about.get("apiGroup", ""),
               about["resource"], each["verb"]) for each in requests for about in [each["objectRef"]]}
    # The server checks these too: an apply that makes an object, and a role that has more than its maker.
    rights |= {(*right[:3], "create") for right in rights if right[3] == "patch"}
    if any(right[1] == RBAC.partition("/")[0] for right in rights):
        rights |= {("", RBAC.partition("/")[0], kind, verb) for kind in ("roles", "clusterroles")
                   for verb in ("bind", "escalate")}
    for namespace in {right[0] for right in rights}:
        kind, place = ("Role", f"/namespaces/{namespace}") if namespace else ("ClusterRole", "")
        rules = [{"apiGroups": [group], "resources": [resource], "verbs": [verb]}
                 for where, group, resource, verb in sorted(rights) if where == namespace]
        for each in (thing(RBAC, kind, "least", rules=rules),
                     thing(RBAC, f"{kind}Binding", "least", subjects=[{"kind": "User", "name": "guest"}],
                           roleRef={"kind": kind, "name": "least"})):
            path = f"/apis/{RBAC}{place}/{each['kind'].lower()}s"
            site.api.send(*(("PUT", f"{path}/least") if site.api.find(f"{path}/least") else ("POST", path)), each)


def judge(plain: Ending, ours: Ending, may_lack_lease: bool) -> tuple[str, str]:
    if plain.run.code != 0 and ours.run.code != 0:
        return BOTH_FAIL, plain.run.words[-300:]
    if (plain.run.code, plain.history) != (ours.run.code, ours.history):
        return DIFFERENT, f"Helm exits {plain.run.code}, and we exit {ours.run.code}\n{plain.run.err}{ours.run.err}"
    if unlike := [key[1] for key in plain.objects | ours.objects if plain.objects.get(key) != ours.objects.get(key)]:
        return DIFFERENT, ", ".join(unlike)
    told = findings_in(ours.run.err)
    lines = [line for line in ours.run.err.splitlines() if line and not re.match(r"Warning: .*\]$|  ", line)] \
        if told else ours.run.err.splitlines()
    is_lease = may_lack_lease and ours.run.err.count("[permission-denied]") == 1 and "Leases" in ours.run.err
    if told - TRUE_WARNINGS - ({"permission-denied"} if is_lease else set()) or \
            len(lines) - len(plain.run.err.splitlines()) > MOST_LINES:
        return NOISY, "\n" + ours.run.err
    return SAME, ", ".join(told & TRUE_WARNINGS)


def compare(pair: PairWithFlags, helm: str, waits: list[bool]) -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-drop-in-") as folder, \
            WatchedPlane(Path(folder), audit=True) as plane:
        site = Site(plane, pair, helm)
        site.api.send("POST", "/api/v1/namespaces", {"metadata": {"name": site.namespace}})
        plane.kubelet.follow("/api/v1/persistentvolumeclaims", lambda claim: site.api.send(
            "PATCH", f"/api/v1/namespaces/{site.namespace}/persistentvolumeclaims/{claim['metadata']['name']}/status",
            {"status": {"phase": "Bound"}}))

        def play_and_clear(program: object, account: str, wait: bool) -> tuple[dict[str, Ending], list[Json]]:
            start = len(plane.audit_events())
            endings = play(site, pair, program, account, wait)
            remove_all_made(site, requests := requests_since(site, start))
            return endings, requests

        for wait in waits:
            plain, requests = play_and_clear("helm", "planner", wait)
            grant_only(site, requests)
            for rights, account in {"administrator": "rival", "least rights": "guest"}.items():
                ours, _ = play_and_clear(PROGRAM, account, wait)
                results += [Result(f"{name}{', --wait' * wait}, {rights}",
                                   *judge(plain[name], ours[name], may_lack_lease=account == "guest"))
                            for name in plain if name in ours]
    return results
