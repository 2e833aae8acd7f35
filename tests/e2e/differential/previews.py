"""Previews the upgrade of each pair of released charts, and prints what the guards say.

    cd tests/e2e && python3 -m differential.previews FOLDER... [--helm helm3] [--only CHART]

A folder has the archives and a PAIRS.tsv. This exits 1 if one of the guards of data blocks.
"""

import argparse
import contextlib
import csv
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.api import Json
from harness.control_plane import ControlPlane

from .catalogue import DATA_LOSS, HELMS
from .released import ReleasedPair, read_pairs
from .released_site import Site, open_site


@dataclass(frozen=True)
class PairWithFlags(ReleasedPair):
    """`older` and `newer` are the names of archives."""

    flags: tuple[str, ...]
    # A change of values, to try after the upgrade.
    then: tuple[str, ...]
    own_namespace: str

    def archive(self, chart: str, version: str) -> Path:
        return self.folder / version

    def namespace(self) -> str:
        return self.own_namespace


def pairs_in(folder: Path) -> list[ReleasedPair]:
    with open(folder / "PAIRS.tsv", encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    if "flags" not in rows[0]:
        return read_pairs(folder)
    return [PairWithFlags(folder.resolve(), (row["chart"],), row["older"], row["newer"],
                          tuple(shlex.split(row["flags"])), tuple(shlex.split(row["then"])),
                          [*re.findall(r"needs the namespace (\S+)", row["note"]), "apps"][0]) for row in rows]


@contextlib.contextmanager
def installed(pair: ReleasedPair, helm: str) -> Iterator[Site]:
    if not isinstance(pair, PairWithFlags):
        with open_site(pair, helm) as site:
            yield site
        return
    with tempfile.TemporaryDirectory(prefix="helm-reconcile-previews-") as folder, ControlPlane(Path(folder)) as plane:
        site = Site(plane, pair, helm)
        site.helm("install", "--create-namespace", pair.name, pair.archive(pair.name, pair.older), *pair.flags)
        site.await_crds()
        yield site


def bind_claims(site: Site) -> None:
    """No volume is provisioned here, and a claim that is pending holds no data."""
    path = f"/api/v1/namespaces/{site.namespace}/persistentvolumeclaims"
    for name in site.api.names(path):
        site.api.send("PATCH", f"{path}/{name}/status", {"status": {"phase": "Bound"}})


def findings_for(site: Site, line: list[object]) -> list[Json]:
    run = site.user.ask(*line, "--dry-run", "--diff", code=None)
    assert run.code in (0, 3) and run.json["releases"][0]["steps"], run.words
    return list(run.json["findings"])


def preview(pair: ReleasedPair, helm: str) -> list[Json]:
    """The findings for the upgrade of each chart, and then for a change of values."""
    findings = []
    with installed(pair, helm) as site:
        for chart in pair.charts:
            line = [*site.upgrade_line(chart), *getattr(pair, "flags", ())]
            bind_claims(site)
            findings += findings_for(site, line)
            if isinstance(pair, PairWithFlags) or chart != pair.name:
                site.user.call("helm", *line)
                site.await_crds()
        if isinstance(pair, PairWithFlags):
            findings += findings_for(site, [*line, *pair.then])
    return findings


def data_blockers(findings: list[Json]) -> list[Json]:
    return [each for each in findings if each["severity"] == "blocker" and each["id"] in DATA_LOSS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--helm", choices=HELMS, default="helm3")
    parser.add_argument("--only", action="append", metavar="CHART")
    options = parser.parse_args()
    failed = False
    for pair in [each for folder in options.folders for each in pairs_in(folder)]:
        if pair.name not in (options.only or [pair.name]):
            continue
        try:
            findings = preview(pair, options.helm)
        except AssertionError as error:  # The other pairs are still worth their results.
            print(f"{pair.name}: not tried: {error}", flush=True)
            failed = True
            continue
        print(f"{pair.name}: {'BLOCKED' if data_blockers(findings) else 'passed'}")
        for each in findings:
            print(f"  {each['severity']} {each['id']}: {each['message']} {each['evidence']}"[:400])
        sys.stdout.flush()
        failed = failed or bool(data_blockers(findings))
    sys.exit(failed)


if __name__ == "__main__":
    main()
