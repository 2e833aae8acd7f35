"""Pairs of released charts, from a folder with their archives and a PAIRS.tsv."""

import csv
import tarfile
from dataclasses import dataclass
from pathlib import Path

import yaml


@dataclass(frozen=True)
class ReleasedPair:
    folder: Path
    # In the order of upgrade. Each is also the name of its release.
    charts: tuple[str, ...]
    older: str
    newer: str

    @property
    def name(self) -> str:
        return self.charts[-1]

    def archive(self, chart: str, version: str) -> Path:
        return self.folder / f"{chart}-{version}.tgz"

    def annotations(self, chart: str, version: str) -> dict[str, str]:
        with tarfile.open(self.archive(chart, version)) as archive:
            member = min((each for each in archive if each.name.endswith("/Chart.yaml")),
                         key=lambda each: len(each.name))
            return yaml.safe_load(archive.extractfile(member)).get("annotations") or {}

    def namespace(self) -> str:
        """Where Rancher or RKE2 would put it."""
        return self.annotations(self.name, self.older).get("catalog.cattle.io/namespace", "kube-system")


def read_pairs(folder: Path) -> list[ReleasedPair]:
    with open(folder / "PAIRS.tsv", encoding="utf-8-sig", newline="") as table:
        pairs = [ReleasedPair(folder.resolve(), tuple(map(str.strip, row["charts"].split(","))),
                              row["older"].strip(), row["newer"].strip())
                 for row in csv.DictReader(table, delimiter="\t")]
    for path in [pair.archive(chart, version) for pair in pairs for chart in pair.charts
                 for version in (pair.older, pair.newer)]:
        if not path.is_file():
            raise FileNotFoundError(f"PAIRS.tsv names {path.name}, which is not in {folder}")
    return pairs
